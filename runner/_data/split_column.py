"""The column that split=group and split=time divide the rows by."""

from dataclasses import dataclass

import numpy as np

from runner._data.values.categories import read_categories
from runner._data.values.dates import read_dates
from runner._data.values.kinds import infer_kind
from runner._data.values.numbers import read_numbers
from runner._errors import DataError
from runner._io.cells.raw_column import RawColumn
from runner._wording import counted


@dataclass(frozen=True)
class Division:
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def read_division(column: RawColumn, unit: str) -> Division:
    if unit == "time":
        note = f"Split in the order of {column.name}, which is not a feature"
        return Division(times=_read_times(column), notes=(note,))
    categories = read_categories(column)
    found = counted(len(categories.labels), "group")
    note = f"Split by the {found} of {column.name}, which is not a feature"
    groups = _ranks(column, categories.codes, "group")
    return Division(groups=groups, warnings=categories.warnings, notes=(note,))


def _read_times(column: RawColumn) -> np.ndarray:
    """Each row's rank among the distinct times."""
    kind = infer_kind(column)
    if kind.name == "category":
        raise DataError(
            f"{column.cite(kind.word_row or 0)}, but split=time needs dates or numbers. Choose "
            "another split.column, or write the dates like 2024-01-31."
        )
    if kind.name == "date":
        return _ranks(column, read_dates(column).seconds, "time")
    return _ranks(column, read_numbers(column, kind.unit).values, "time")


def _ranks(column: RawColumn, values: np.ndarray, noun: str) -> np.ndarray:
    if (missing := np.isnan(values)).any():
        raise DataError(
            f"Column {column.title} has no value in {column.locate(int(missing.argmax()))}, and "
            f"split={noun} needs the {noun} of every row. Fill it in or delete the row; if "
            'a word such as NA is a real value there, add "dataset.missing=[]".'
        )
    distinct, ranks = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        raise DataError(
            f"Every row has the same {noun} in column {column.title}, so split={noun} cannot "
            "divide them. Choose another split.column."
        )
    return ranks
