"""From the input columns to features, leaving out those that cannot help a model."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from runner._data.blocks import map_blocks
from runner._data.identifiers import labels_identify_rows, numbers_identify_rows
from runner._data.roles import Roles
from runner._data.schema import Feature, InputColumn
from runner._data.values.categories import read_categories, wordlike_markers
from runner._data.values.column import RawColumn
from runner._data.values.dates import date_part, read_dates, useful_parts
from runner._data.values.kinds import Kind, infer_kind
from runner._data.values.numbers import read_numbers
from runner._data.wording import abridge, list_setting, quote

_EMPTY, _CONSTANT = "empty", "constant"
_NOTES = "notes beside the table (it has no name and few values)"
_IDENTIFIER, _FREE_TEXT = "an identifier", "an identifier or free text (most values differ)"


@dataclass(frozen=True)
class Input:
    """One input column, read."""

    column: InputColumn
    features: list[Feature]
    values: list[np.ndarray]  # one array a feature
    warnings: list[str] = field(default_factory=list)


def read_inputs(
    columns: list[RawColumn], roles: Roles, declared: frozenset[int]
) -> tuple[list[Input], list[str]]:
    """The columns that are used, and the warnings. The file itself `declared` some categorical."""
    used, left_out, marked = [], defaultdict(list), {}
    for column in columns:
        as_labels = column.position in roles.categorical | declared
        wanted = column.position in roles.kept | roles.categorical
        kind = Kind("category") if as_labels else infer_kind(column)
        if kind.name == "category" and not wanted and labels_identify_rows(column):
            left_out[_FREE_TEXT].append(column)
            continue
        read = _READERS[kind.name](column, kind)
        if not wanted and (flaw := _flaw(column, read)):
            left_out[flaw].append(column)
            continue
        used.append(read)
        if kind.name == "category" and (markers := wordlike_markers(column)):
            marked[column.title] = markers
    return used, [
        *(warning for item in left_out.items() for warning in _left_out_warning(*item)),
        *(warning for read in used for warning in read.warnings),
        *_marker_warning(marked),
    ]


def stack(values: list[np.ndarray]) -> np.ndarray:
    """Columns as a matrix in C order, filled in blocks that fit the processor's cache."""
    matrix = np.empty((len(values[0]), len(values)))

    def fill(part: slice) -> None:
        np.stack([column[part] for column in values], axis=1, out=matrix[part])

    map_blocks(fill, len(matrix), min(len(values), 32))
    return matrix


def _read_number(column: RawColumn, kind: Kind) -> Input:
    numbers = read_numbers(column, kind.unit)
    described = InputColumn(
        column.name,
        "number",
        column.position,
        had_missing=bool(np.isnan(numbers.values).any()),
        decimal=numbers.decimal,
        grouped=numbers.grouped,
        unit=numbers.unit,
    )
    warnings = []
    if kind.unit:
        warnings.append(
            f"Read column {column.title} as numbers, without its unit {quote(kind.unit)}; add "
            f"{column.setting('categorical')} if it holds categories."
        )
    if kind.word_row is not None:
        warnings.append(
            f"{column.cite(kind.word_row)}, which was read as missing; add "
            f"{column.setting('categorical')} if it is a category like the numbers, or "
            f"{column.missing_setting(kind.word_row)} to confirm."
        )
    feature = Feature(column.name, "number", column.name)
    return Input(described, [feature], [numbers.values], warnings)


def _read_category(column: RawColumn, kind: Kind) -> Input:
    categories = read_categories(column)
    had_missing = bool(np.isnan(categories.codes).any())
    warnings = list(categories.warnings)
    if kind.word_row is not None:
        warnings.append(
            f"{column.cite(kind.word_row)} among its numbers, so it was read as categories; add "
            f"{column.missing_setting(kind.word_row)} if that means missing, or "
            f"{column.setting('categorical')} to confirm."
        )
    return Input(
        InputColumn(column.name, "category", column.position, had_missing),
        [Feature(column.name, "category", column.name, categories.labels)],
        [categories.codes],
        warnings,
    )


def _read_date(column: RawColumn, kind: Kind) -> Input:
    dates = read_dates(column)
    parts = useful_parts(dates)
    had_missing = bool(np.isnan(dates.seconds).any())
    described = InputColumn(column.name, "date", column.position, had_missing)
    return Input(
        replace(described, dayfirst=dates.dayfirst, time_only=dates.time_only),
        [Feature(f"{column.name} ({part})", "number", column.name, part=part) for part in parts],
        [date_part(dates.seconds, part) for part in parts],
    )


_READERS = {"number": _read_number, "category": _read_category, "date": _read_date}


def _flaw(column: RawColumn, read: Input) -> str | None:
    values = read.values[0]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.isnan(low):
        return _EMPTY
    if column.outside_header and np.isnan(values).mean() > 0.5:
        return _NOTES
    # One value and some blanks, as in a column of ticks, still tells rows apart.
    if low == high and not read.column.had_missing:
        return _CONSTANT
    if read.column.kind == "number" and numbers_identify_rows(column, values):
        return _IDENTIFIER
    return None


def _left_out_warning(reason: str, columns: list[RawColumn]) -> list[str]:
    if reason == _EMPTY:
        # With neither a name nor a value, it is only a stray separator.
        columns = [c for c in columns if c.named or any(c.cells.texts)]
    if not columns:
        return []
    references = [column.reference for column in columns[:3]]
    keep = list_setting("keep", (*columns[0].options.keep, *references))
    titles = abridge(column.title for column in columns)
    if len(columns) == 1:
        return [f"Left out column {titles} as {reason}; add {keep} to use it."]
    return [f"Left out columns {titles}, each as {reason}; list any to use, as in {keep}."]


def _marker_warning(marked: dict[str, list[str]]) -> list[str]:
    if not marked:
        return []
    markers = sorted({marker for markers in marked.values() for marker in markers})
    return [
        f"Read {abridge(map(quote, markers))} as missing among the categories of "
        f'{abridge(marked)}; add "dataset.missing=[]" if that is a real category.'
    ]
