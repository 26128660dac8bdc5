"""From the input columns to features, leaving out those that cannot help a model."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from runner._data.blocks import map_blocks
from runner._data.identifiers import labels_identify_rows, may_identify_rows, numbers_identify_rows
from runner._data.roles import Roles
from runner._data.schema import Feature, InputColumn
from runner._data.values.categories import read_categories, wordlike_markers
from runner._data.values.dates import date_part, read_dates, useful_parts
from runner._data.values.kinds import Kind, infer_kind, number_kind
from runner._data.values.numbers import read_numbers
from runner._io.cells.codes import EXACT_INTEGERS, code_sign
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import numeric_markers
from runner._io.options import DatasetOptions
from runner._io.source import Source
from runner._wording import abridge, list_setting, quote

WIDE = 200  # input columns, from which the plain numbers among them are read all at once

_CODES = "an identifier, with"
_EMPTY, _CONSTANT = "empty", "constant"
_NOTES = "notes beside the table (it has no name and few values)"
_IDENTIFIER, _FREE_TEXT = "an identifier", "an identifier or free text (most values differ)"


class Input(NamedTuple):
    """One input column, read."""

    column: InputColumn
    features: Sequence[Feature]
    values: list[np.ndarray]  # one array a feature
    extremes: tuple[float, float]  # of the first
    warnings: Sequence[str] = ()


def read_inputs(
    source: Source, rows: pd.DataFrame, roles: Roles, options: DatasetOptions
) -> tuple[list[Input], list[str]]:
    """The columns that are used, and the warnings."""
    used, left_out, marked = [], defaultdict(list), {}
    plain = _read_plain_numbers(source, rows, roles, options) if len(roles.inputs) > WIDE else {}
    for position in roles.inputs:
        if position in plain:
            used.append(plain[position])
            continue
        column = source.column(rows, position, options)
        wanted = position in roles.kept or position in roles.categorical
        kind = _choose_kind(column, roles, source)
        if kind.name == "category" and not wanted and labels_identify_rows(column):
            left_out[f"{_CODES} {kind.code_sign}" if kind.code_sign else _FREE_TEXT].append(column)
            continue
        read = _READERS[kind.name](column, kind)
        if not wanted and (flaw := _flaw(column, read)):
            left_out[flaw].append(column)
            continue
        used.append(read)
        if kind.name == "category" and (markers := wordlike_markers(column)):
            marked[column.title] = markers
    warnings = [
        *(warning for item in left_out.items() for warning in _left_out_warning(*item)),
        *(warning for read in used for warning in read.warnings),
        *_marker_warning(marked),
    ]
    return used, warnings


def stack(values: list[np.ndarray]) -> np.ndarray:
    """Columns as a matrix in C order, filled in blocks that fit the processor's cache."""
    matrix = np.empty((len(values[0]), len(values)))

    def fill(part: slice) -> None:
        np.stack([column[part] for column in values], axis=1, out=matrix[part])

    map_blocks(fill, len(matrix), min(len(values), 32))
    return matrix


def _choose_kind(column: RawColumn, roles: Roles, source: Source) -> Kind:
    """What the user said; else what the file declares; else what the cells show."""
    if column.position in roles.numeric:
        return number_kind(column)
    if column.position in roles.categorical or column.position in source.categorical:
        return Kind("category")
    kind = infer_kind(column)
    if kind.name == "number" and column.position not in source.numeric:
        sign = code_sign(column)
        return Kind("category", code_sign=sign) if sign else kind
    return kind


def _read_plain_numbers(
    source: Source, rows: pd.DataFrame, roles: Roles, options: DatasetOptions
) -> dict[int, Input]:
    """The columns of numbers about which there is nothing to decide or to say, by position."""
    special = {*roles.categorical, *source.categorical, *source.percent_rows}
    dtypes = rows.dtypes.tolist()
    positions = [
        p for p in roles.inputs if dtypes[p].kind in "if" and source.header[p] and p not in special
    ]
    matrix = rows.iloc[:, positions].to_numpy(np.float64, na_value=np.nan)
    if markers := numeric_markers(options.missing):
        matrix = np.where(np.isin(matrix, markers), np.nan, matrix)
    lows, highs = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
    plain = (lows > -EXACT_INTEGERS) & (lows < highs) & (highs < EXACT_INTEGERS)
    plain &= ~may_identify_rows([source.names[p] for p in positions], matrix)
    extremes = zip(lows.tolist(), highs.tolist(), strict=True)
    gaps, decimal, read = np.isnan(matrix).any(axis=0).tolist(), source.decimal or ".", {}
    for position, values, ends, gap, is_plain in zip(
        positions, matrix.T, extremes, gaps, plain.tolist(), strict=True
    ):
        if is_plain:
            name = source.names[position]
            column = InputColumn(name, "number", position, gap, decimal)
            read[position] = Input(column, [Feature(name, "number", name)], [values], ends)
    return read


def _extremes(values: np.ndarray) -> tuple[float, float]:
    return np.fmin.reduce(values), np.fmax.reduce(values)


def _read_number(column: RawColumn, kind: Kind) -> Input:
    numbers = read_numbers(column, kind.unit)
    warnings = []
    if numbers.unit:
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
    return Input(
        numbers.describe(column), [feature], [numbers.values], _extremes(numbers.values), warnings
    )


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
    if kind.code_sign:
        warnings.append(
            f"Read column {column.title} as categories, since it has {kind.code_sign}; add "
            f"{column.setting('numeric')} if it holds amounts, or "
            f"{column.setting('categorical')} to confirm."
        )
    return Input(
        InputColumn(column.name, "category", column.position, had_missing),
        [Feature(column.name, "category", column.name, categories.labels)],
        [categories.codes],
        _extremes(categories.codes),
        warnings,
    )


def _read_date(column: RawColumn, kind: Kind) -> Input:
    dates = read_dates(column)
    parts = useful_parts(dates)
    had_missing = bool(np.isnan(dates.seconds).any())
    described = InputColumn(column.name, "date", column.position, had_missing)
    warnings = []
    if dates.odd_century:
        warnings.append(
            f"Read the two-digit years of column {column.title} as {dates.years[0]} to "
            f"{dates.years[1]}; write them with four digits if that is wrong."
        )
    return Input(
        dates.describe(described),
        [Feature(f"{column.name} ({part})", "number", column.name, part=part) for part in parts],
        [date_part(dates.seconds, part) for part in parts],
        _extremes(dates.seconds),
        warnings,
    )


_READERS = {"number": _read_number, "category": _read_category, "date": _read_date}


def _flaw(column: RawColumn, read: Input) -> str | None:
    values = read.values[0]
    low, high = read.extremes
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
    if reason.startswith(_CODES):
        numeric = list_setting("numeric", (*columns[0].options.numeric, *references))
        keep = f"{numeric} if it holds amounts, or {keep}"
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
