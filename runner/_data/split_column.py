"""Giving a Dataset the groups or the times that its Splits divide the rows by."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runner._data.dataset import Dataset
from runner._data.profile import with_periods
from runner._data.values.categories import read_categories
from runner._data.values.dates import read_dates
from runner._data.values.kinds import infer_kind
from runner._data.values.numbers import read_numbers
from runner._errors import DataError
from runner._io.cells.raw_column import RawColumn
from runner._wording import counted

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def with_groups(dataset: Dataset, columns: Sequence[RawColumn], allows_blanks: bool) -> Dataset:
    """The Dataset with a group for each value of these columns, which are then no features."""
    read = [read_categories(column) for column in columns]
    codes = [categories.codes for categories in read]
    if allows_blanks:
        dataset, codes = _with_blanks_first(dataset, columns, codes, "as one group")
    groups = _ranks(columns, codes, "group")
    names = [column.name for column in columns]
    if set(dataset.schema.input_columns) <= set(names):
        raise DataError(f"{dataset.name} has no column to learn from but that of split.column.")
    note = (
        f"Split by the {counted(int(groups.max()) + 1, 'group')} of {' and '.join(names)}, which "
        "is not a feature"
    )
    titles = {column.title for column in columns}
    warnings = [notice for notice in dataset.warnings if notice.subject not in titles]
    warnings += [notice for categories in read for notice in categories.warnings]
    dataset = replace(dataset.without(names), warnings=tuple(warnings))
    return grouped(dataset, groups, note)


def grouped(dataset: Dataset, groups: np.ndarray, note: str) -> Dataset:
    """The Dataset with these groups, numbered from 0 without gaps."""
    units = min(dataset.schema.sampled_units, int(groups.max()) + 1)
    return replace(
        dataset,
        schema=replace(dataset.schema, sampled_units=units),
        row_info=replace(dataset.row_info, groups=groups),
        notes=(*dataset.notes, note),
    )


def with_times(dataset: Dataset, columns: Sequence[RawColumn], allows_blanks: bool) -> Dataset:
    """The Dataset in the order of these columns, such as year and month, or else of its rows."""
    times, dates, name = np.arange(len(dataset.target)), None, "the rows"
    if columns:
        values = [read_times(column) for column in columns]
        if allows_blanks:
            dataset, values = _with_blanks_first(dataset, columns, values, "as the earliest")
        times, name = _ranks(columns, values, "time"), " and ".join(c.name for c in columns)
        if len(columns) == 1 and infer_kind(columns[0]).name == "date":
            dates = np.unique(values[0])
    return replace(
        dataset,
        schema=with_periods(dataset.schema, dataset.features, times),
        row_info=replace(dataset.row_info, times=times),
        dates=dates,
        notes=(*dataset.notes, f"Split in the order of {name}: each test is on later rows"),
    )


def read_times(column: RawColumn) -> np.ndarray:
    """A column of dates, numbers or names of months, as numbers in their order."""
    kind = infer_kind(column)
    if kind.name == "date":
        return read_dates(column).seconds
    if kind.name == "number":
        return read_numbers(column, kind.unit).values
    months = [text[:3].casefold() for text in column.cells.texts]
    if set(months) <= set(_MONTHS):
        return np.array([_MONTHS.index(month) for month in months], float)[column.cells.codes]
    raise DataError(
        f"{column.cite(kind.word_row or 0)}, but split=time needs dates or numbers. Choose "
        "another split.column, or write the dates like 2024-01-31."
    )


def joint_ranks(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Each row's rank among the distinct rows of these columns, the first deciding first."""
    ranks = np.zeros(len(columns[0]), np.int64)
    for values in columns:
        distinct, own = np.unique(values, return_inverse=True)
        ranks = (
            own
            if len(columns) == 1
            else np.unique(ranks * len(distinct) + own, return_inverse=True)[1]
        )
    return ranks


def _with_blanks_first(
    dataset: Dataset, columns: Sequence[RawColumn], values: Sequence[np.ndarray], how: str
) -> tuple[Dataset, list[np.ndarray]]:
    """The values with a blank just below all others, and the Dataset with a note that says so."""
    filled = []
    for column, own in zip(columns, values, strict=True):
        if (blank := np.isnan(own)).any() and not blank.all():
            note = f"Rows without a {column.name} ({blank.sum():,}) are split {how}"
            dataset = replace(dataset, notes=(*dataset.notes, note))
            own = np.where(blank, np.nanmin(own) - 1, own)
        filled.append(own)
    return dataset, filled


def _ranks(columns: Sequence[RawColumn], values: Sequence[np.ndarray], noun: str) -> np.ndarray:
    for column, own in zip(columns, values, strict=True):
        if (missing := np.isnan(own)).any():
            raise DataError(
                f"Column {column.title} has no value in "
                f"{column.locate(int(missing.argmax()))}, and "
                f"a split by {noun} needs the {noun} of every row. Fill it in or "
                "delete the row; if "
                'a word such as NA is a real value there, add "dataset.missing=[]". For rows that '
                "are independent, add split=random."
            )
    ranks = joint_ranks(values)
    if not ranks.any():
        raise DataError(
            f"Every row has the same {noun} in column {columns[0].title}, so split={noun} cannot "
            "divide them. Choose another split.column."
        )
    return ranks
