"""Reading the columns of weights and of exposure."""

from typing import NamedTuple

import numpy as np

from runner._data.row_info import RowInfo
from runner._data.schema import InputColumn
from runner._data.values.kinds import number_kind
from runner._data.values.numbers import Numbers, read_numbers
from runner._errors import DataError
from runner._io.cells.raw_column import RawColumn
from runner._notices import Notice


class CountedRows(NamedTuple):
    """The rows that count for something, and their weights and exposure."""

    kept: np.ndarray
    row_info: RowInfo
    exposure: InputColumn | None
    notices: list[Notice]


def read_row_info(
    weight: RawColumn | None, exposure: RawColumn | None, target: np.ndarray
) -> CountedRows:
    """Read both columns, if given. A row with a weight or an exposure of 0 is left out."""
    counts, found, described, notices = np.ones(len(target), bool), {}, None, []
    for role, column in ("weights", weight), ("exposure", exposure):
        if column is None:
            continue
        numbers = read_sizes(column, "weight" if column is weight else "exposure")
        found[role], is_zero = numbers.values, numbers.values == 0
        if column is exposure:
            described = numbers.describe(column)
            if (impossible := is_zero & counts & (target != 0)).any():
                raise DataError(
                    f"{column.cite(int(impossible.argmax()))}, where the target is not 0. Correct "
                    "the exposure, or delete the row."
                )
        if is_zero.all():
            raise DataError(f"Column {column.title} is 0 in every row. Choose another column.")
        if is_zero.any():
            notices.append(column.notice("rows_without_weight", rows=int(is_zero.sum())))
        counts &= ~is_zero
    kept = np.flatnonzero(counts)
    return CountedRows(kept, RowInfo(**found).take(kept), described, notices)


def read_sizes(column: RawColumn, noun: str, known: InputColumn | None = None) -> Numbers:
    """A column in which every row must have a number of at least 0."""
    numbers = read_numbers(column, known.unit if known else number_kind(column).unit, known)
    if (unusable := ~(numbers.values >= 0)).any():
        row = int(unusable.argmax())
        found = column.cite(row)
        if np.isnan(numbers.values[row]):
            found = f"Column {column.title} is missing in {column.locate(row)}"
        raise DataError(
            f"{found}, but every {noun} must be a number of at least 0. Correct or delete "
            f"{'that row' if unusable.sum() == 1 else f'the {unusable.sum():,} rows like it'}."
        )
    return numbers
