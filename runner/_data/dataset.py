"""The Dataset: a table as numbers, with its schema and a fingerprint of its content."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from runner._data import summary
from runner._data.row_info import RowInfo
from runner._data.schema import Schema
from runner._notices import Notice
from runner._threads import in_threads

_HASHED_CELLS = 1 << 17  # in a block. Runs store fingerprints, so this may never change


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that a trained model reads of some rows."""

    features: np.ndarray  # float64 (rows, features); NaN is missing, categories are codes
    texts: Mapping[str, Any] = field(default_factory=dict)  # by column, a sparse row for each code
    frame: pd.DataFrame | None = None  # the rows under `schema.frame_columns`
    exposure: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: np.ndarray) -> "Inputs":
        """The same for these rows."""
        frame = None if self.frame is None else self.frame.take(rows)
        exposure = None if self.exposure is None else self.exposure[rows]
        return Inputs(self.features.take(rows, axis=0), self.texts, frame, exposure)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table as numbers: its features and target, and the Schema that says what they mean."""

    name: str
    features: np.ndarray  # as in Inputs
    target: np.ndarray  # class codes, or float64
    schema: Schema
    source_rows: np.ndarray  # each row's position among its file's data rows
    row_info: RowInfo = field(default_factory=RowInfo)
    texts: Mapping[str, Any] = field(default_factory=dict)
    frame: pd.DataFrame | None = None
    holdout_start: int | None = None  # split=holdout: the first row of the second file
    dates: np.ndarray | None = None  # split=time by dates: the seconds of each of its times
    warnings: tuple[Notice, ...] = ()
    notes: tuple[str, ...] = ()  # lines for `describe` on what was asked for or worked out
    # Encoders that were slow to learn, which the Candidates on one Split share.
    learned: dict[object, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def frame_digest(self) -> str:
        """Of the raw frame, which may have columns that the fingerprint does not cover."""
        assert self.frame is not None
        cells = pd.util.hash_pandas_object(self.frame.astype(str), index=False).to_numpy()
        return hashlib.sha256(repr(self.schema.frame_columns).encode() + cells.data).hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """A digest of what can affect a result, and of nothing about how the table was saved."""
        return _fingerprint(self)

    @property
    def inputs(self) -> Inputs:
        """What a trained model reads of all its rows."""
        return Inputs(self.features, self.texts, self.frame, self.row_info.exposure)

    def without(self, columns: Collection[str | int]) -> "Dataset":
        """The same rows, less the input columns of these names."""
        kept = [feature.column not in columns for feature in self.schema.features]
        inputs = [name not in columns for name in self.schema.input_columns]
        schema = replace(
            self.schema,
            inputs=tuple(compress(self.schema.inputs, inputs)),
            features=tuple(compress(self.schema.features, kept)),
            frame_columns=tuple(c for c in self.schema.frame_columns if c.name not in columns),
        )
        names = [column.written for column in schema.frame_columns]
        frame = None if self.frame is None else self.frame[names]
        texts = {name: tokens for name, tokens in self.texts.items() if name not in columns}
        features = self.features.compress(kept, axis=1)
        return replace(self, features=features, schema=schema, texts=texts, frame=frame)

    def describe(self, shared: bool = False) -> list[str]:
        """What was understood, in a few lines. If they are `shared`, no rare class is named."""
        lines = summary.describe(self.name, self.schema, self.features, self.target, shared)
        return [*lines, *self.notes]

    def column_summary(self) -> list[dict[str, Any]]:
        """For each input column used: `name`, `kind`, `missing` (a count) and `summary`."""
        return summary.summarize_columns(self.schema, self.features)


def _fingerprint(dataset: Dataset) -> str:
    schema = dataset.schema
    arrays = (dataset.features, dataset.target, dataset.row_info.groups, dataset.row_info.times)
    outline = [
        [schema.target, schema.task, schema.classes, schema.positive],
        [[feature.name, feature.kind, feature.categories] for feature in schema.features],
        [None if array is None else array.shape for array in arrays],
        dataset.holdout_start,
    ]
    # What format 2 lacked counts only where it is present, so that its fingerprints still hold.
    further = {name: getattr(dataset.row_info, name) for name in ("weights", "exposure")}
    further |= {f"text {name}": tokens.indices for name, tokens in dataset.texts.items()}
    outline += [name for name, array in further.items() if array is not None]
    digest = hashlib.sha256(json.dumps(outline).encode("ascii"))
    flat = [array.reshape(-1) for array in (*arrays, *further.values()) if array is not None]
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
