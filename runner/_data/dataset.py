"""The Dataset: a table as numbers, with its schema and a fingerprint of its content."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from runner._data import summary
from runner._data.row_info import RowInfo
from runner._data.schema import Schema
from runner._io.cells.raw_column import RawColumn
from runner._threads import in_threads

_HASHED_CELLS = 1 << 17  # in a block. Runs store fingerprints, so this may never change


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    features: np.ndarray  # float64 (rows, features); NaN is missing, categories are codes
    target: np.ndarray  # class codes, or float64
    schema: Schema
    source_rows: np.ndarray  # each row's position among its file's data rows
    row_info: RowInfo = field(default_factory=RowInfo)
    holdout_start: int | None = None  # split=holdout: the first row of the second file
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # lines for `describe` on what was asked for or worked out
    # Where a file is read otherwise than release 1.0.0 read it, for `reproduce` to tell.
    revised: tuple[str, ...] = ()
    unused: tuple[RawColumn, ...] = ()  # the `sampled_rows` of columns that are no features
    frame: pd.DataFrame | None = None  # the rows under `schema.frame_columns`
    fingerprint: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "fingerprint", _fingerprint(self))

    @cached_property
    def frame_digest(self) -> str:
        """Of the raw frame, which may have columns that the fingerprint does not cover."""
        assert self.frame is not None
        cells = pd.util.hash_pandas_object(self.frame.astype(str), index=False).to_numpy()
        return hashlib.sha256(repr(self.schema.frame_columns).encode() + cells.data).hexdigest()

    def inputs(self, encoding: str) -> Any:
        """What a Preprocessor of this encoding transforms."""
        return self.frame if encoding == "frame" else self.features

    def without(self, columns: Collection[str | int]) -> "Dataset":
        """The same rows, less the input columns of these names."""
        kept = [feature.column not in columns for feature in self.schema.features]
        inputs = [name not in columns for name in self.schema.input_columns]
        schema = replace(
            self.schema,
            inputs=tuple(compress(self.schema.inputs, inputs)),
            features=tuple(compress(self.schema.features, kept)),
            usual=self.schema.usual and self.schema.usual.of([*inputs, True]),
            frame_columns=tuple(c for c in self.schema.frame_columns if c.name not in columns),
        )
        names = [column.written for column in schema.frame_columns]
        frame = None if self.frame is None else self.frame[names]
        return replace(
            self, features=self.features.compress(kept, axis=1), schema=schema, frame=frame
        )

    def describe(self) -> list[str]:
        """What was understood, in a few short lines."""
        return [*summary.describe(self.name, self.schema, self.features, self.target), *self.notes]

    def column_summary(self) -> list[dict[str, Any]]:
        """For each input column used: `name`, `kind`, `missing` (a count) and `summary`."""
        return summary.summarize_columns(self.schema, self.features)


def _fingerprint(dataset: Dataset) -> str:
    """Hash what can affect a result, and nothing about how or where the table was saved."""
    schema = dataset.schema
    arrays = (dataset.features, dataset.target, dataset.row_info.groups, dataset.row_info.times)
    outline = [
        [schema.target, schema.task, schema.classes, schema.positive],
        [[feature.name, feature.kind, feature.categories] for feature in schema.features],
        [None if array is None else array.shape for array in arrays],
        dataset.holdout_start,
    ]
    digest = hashlib.sha256(json.dumps(outline).encode("ascii"))
    flat = [array.reshape(-1) for array in arrays if array is not None]
    blocks = [
        cells[at : at + _HASHED_CELLS]
        for cells in flat
        for at in range(0, len(cells), _HASHED_CELLS)
    ]
    digest.update(b"".join(in_threads(_block_digest, blocks)))
    return digest.hexdigest()


def _block_digest(cells: np.ndarray) -> bytes:
    # Zero and NaN each have several bit patterns.
    block = cells + 0.0
    block[np.isnan(block)] = np.nan
    return hashlib.sha256(block.astype("<f8", copy=False).data).digest()
