"""Decide whether a column holds numbers, dates or categories."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from runner._data.schema import InputKind
from runner._data.values.dates import parse_dates
from runner._data.values.numbers import DURATION
from runner._io.cells.date_shapes import PACKED_DATE, UNIX_TIME, looks_like_date
from runner._io.cells.numbers import hours_of, unit_of
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import without_zero_decimals

_SAMPLE = 1000  # distinct cells that are enough to rule a kind out
_FEW_NUMBERS = 10  # this many distinct numbers could be a scale such as 1, 2, 3+
_FEW_WORDS = 5
_ROWS_OF_A_UNIT = 30  # in a second unit on so many rows, the model can learn what it means
_STRAY_SHARE = 0.05
_STRAY_SHARE_AMONG_FRACTIONS = 0.25  # codes seldom have decimals
_DATE_SHARE = 0.8
_DATE_NAME = re.compile(
    r"(?i:date|time|period|month|datum|fecha|(?<![a-z])(day|dt|ts|ym|epoch)(?![a-z])|_at$)|日|时间"
)
_CODE = re.compile(r"[A-Z][A-Z./]* ?\d[\d.]*")  # such as V57: the numbers beside many are codes too


@dataclass(frozen=True)
class Kind:
    """What a column seems to hold, with the evidence that a reader should be told."""

    name: InputKind
    unit: str = ""
    word_row: int | None = None  # in a column of mostly numbers, a row that casts doubt on `name`
    has_several_units: bool = False
    is_declared: bool = False  # the user said so, and no further guess is made
    code_sign: str = ""  # why a column of digits is a category


def infer_kind(column: RawColumn) -> Kind:
    """A column with a few stray cells keeps its kind, so that reading it names the first."""
    if isinstance(column.values.dtype, pd.CategoricalDtype) or column.values.dtype.kind == "b":
        return Kind("category")
    if column.values.dtype.kind == "M":
        return Kind("date")
    if _holds_dates_in_digits(column):
        return Kind("date")
    if column.holds_numbers or not column.filled.any():
        return Kind("number")
    filled = np.flatnonzero(column.filled)
    texts = column.cells.texts
    sample = [texts[index] for index in filled[:: 1 + len(filled) // _SAMPLE]]
    if _holds_durations(column, sample):
        return Kind("number", DURATION)
    if any(map(looks_like_date, sample)) and _holds_dates(column):
        return Kind("date")
    if all(unit_of(text) is None for text in sample):
        return Kind("category")
    return _number_or_category(column, texts)


def number_kind(column: RawColumn) -> Kind:
    """The kind of a column that is said to hold numbers, which still may have a unit."""
    texts = [] if column.holds_numbers else column.cells.texts
    units = Counter(unit for unit in map(unit_of, texts) if unit is not None)
    return Kind("number", max(units, key=units.__getitem__, default=""))


def _holds_dates_in_digits(column: RawColumn) -> bool:
    """Whether it is named as a date, and all its cells are like 20190131, 201901 or Unix times."""
    if not _DATE_NAME.search(column.name):
        return False
    for cells in replace(column, values=column.values.dropna().iloc[:_SAMPLE]), column:
        texts = list(compress(cells.cells.texts, cells.filled))
        if not any(all(map(shape.fullmatch, texts)) for shape in (PACKED_DATE, UNIX_TIME)):
            return False
    return bool(texts)


def _holds_durations(column: RawColumn, sample: list[str]) -> bool:
    """Whether the cells look like times of day, but some go past the day's end."""
    if np.mean([not np.isnan(hours_of(text)) for text in sample[:50]]) < _DATE_SHARE:
        return False
    return any(hours_of(text) > 24 or "day" in text for text in column.cells.texts)


def _holds_dates(column: RawColumn) -> bool:
    counts = column.cells.counts
    needed = _DATE_SHARE * counts[column.filled].sum()
    shaped = np.array([looks_like_date(text) for text in column.cells.texts])
    if counts[shaped].sum() < needed:
        return False
    # Codes such as 45-67-89 have the shape of a date without being one.
    return counts[~np.isnan(parse_dates(column).seconds)].sum() >= needed / 2


def _number_or_category(column: RawColumn, texts: list[str]) -> Kind:
    counts = column.cells.counts
    units = np.array([unit_of(text) for text in texts], dtype=object)
    rows_by_unit: Counter[str] = Counter()
    for index in np.flatnonzero(column.filled):
        if units[index] is not None:
            rows_by_unit[units[index]] += counts[index]
    unit = rows_by_unit.most_common(1)[0][0]
    numbers = column.filled & (units == unit)
    words = column.filled & ~numbers
    words &= np.array(texts, object) != unit  # a unit without its number is a blank
    if sum(bool(_CODE.fullmatch(texts[index])) for index in np.flatnonzero(words)) > _FEW_WORDS:
        return Kind("category")
    number_rows, word_rows = counts[numbers].sum(), counts[words].sum()

    fractions = any("." in without_zero_decimals(texts[i]) for i in np.flatnonzero(numbers))
    stray_share = _STRAY_SHARE_AMONG_FRACTIONS if fractions else _STRAY_SHARE
    few_strays = word_rows < number_rows and word_rows <= max(1, stray_share * number_rows)
    all_amounts = rows_by_unit.total() >= number_rows + word_rows
    other_units = [rows for own, rows in rows_by_unit.items() if own and own != unit]
    if (
        unit
        and all_amounts
        and numbers.sum() > _FEW_NUMBERS
        and sum(other_units) >= _ROWS_OF_A_UNIT
    ):
        return Kind("text", has_several_units=True)
    few_words = words.sum() <= _FEW_WORDS or (all_amounts and len(rows_by_unit) <= _FEW_WORDS)
    if few_strays or (few_words and numbers.sum() > _FEW_NUMBERS):
        is_scale = numbers.sum() <= _FEW_NUMBERS
        return Kind("number", unit, _row_saying_none(column) if is_scale else None)
    # Labels such as 1st, 2nd and 3rd need no comment, but 5 kg among 12 g does.
    measured = fractions or any(" " in texts[index] for index in np.flatnonzero(numbers))
    doubtful = (number_rows >= word_rows or all_amounts) and (not unit or measured)
    return Kind("category", word_row=column.cells.first_row(words) if doubtful else None)


def _row_saying_none(column: RawColumn) -> int | None:
    """Among 1, 2 and 3, None may be the lowest step of a scale."""
    none = np.array([text.casefold() == "none" for text in column.cells.texts])
    none &= ~column.marked(column.options.missing or ())
    return column.cells.first_row(none) if none.any() else None
