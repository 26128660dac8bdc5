"""The columns that might say whom a row is about, or when: features, and those left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from runner._checks.neighbours import Neighbours
from runner._data.schema import InputKind
from runner._data.values.dates import parse_dates
from runner._data.values.kinds import infer_kind
from runner._errors import DataError
from runner._io.cells.raw_column import RawColumn
from runner._wording import quote, setting


@dataclass(frozen=True)
class Column:
    """`values` are for the sampled rows: numbers, times or codes of labels, and NaN if missing."""

    name: str
    reference: str | int
    kind: InputKind
    values: np.ndarray
    is_feature: bool

    @property
    def title(self) -> str:
        return quote(self.name) if isinstance(self.reference, str) else str(self.reference)

    @property
    def words(self) -> set[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)
        return set(re.findall(r"[^\W\d_]+", spaced.casefold()))

    def remedy(self, scheme: str) -> str:
        """The arguments that split by this column."""
        return f"split={scheme} {setting('split.column', self.reference)}"


def columns_of(neighbours: Neighbours) -> Iterator[Column]:
    schema = neighbours.dataset.schema
    inputs = {column.name: column for column in schema.inputs}
    for feature, values in zip(schema.features, neighbours.features.T, strict=True):
        if feature.part in (None, "date"):
            column = inputs[feature.column]
            unnamed = column.name == f"column {column.position}"
            reference = column.position if unnamed else column.name
            yield Column(column.name, reference, column.kind, values, is_feature=True)
    for unused in neighbours.dataset.unused:
        yield Column(unused.name, unused.reference, *_read(unused), is_feature=False)


def _read(column: RawColumn) -> tuple[InputKind, np.ndarray]:
    """A column may have been dropped for being unreadable. Then its cells are only labels."""
    if column.values.dtype.kind in "iuf":
        return "number", column.values.to_numpy(float, na_value=np.nan)
    codes = column.cells.codes
    try:
        if infer_kind(column).name == "date" and not (dates := parse_dates(column)).time_only:
            return "date", dates.seconds[codes]
    except DataError:
        pass
    return "category", np.where(column.filled[codes], codes, np.nan)
