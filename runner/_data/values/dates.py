"""Dates and times of day, and the features made from them."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner._data.schema import DatePart, InputColumn
from runner._data.values.column import RawColumn
from runner._errors import DataError

_DAY = 86_400.0
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_THEN_CLOCK = rf"((?:,? |T){_CLOCK}(?: ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = re.compile(rf"([12]\d{{3}})[-/.年](\d\d?)[-/.月](\d\d?)日?{_THEN_CLOCK}", re.I)
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)(?:[-/]|年0?)(0[1-9]|1[0-2]|[1-9](?=月))月?")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2([12]\d{{3}}|\d\d){_THEN_CLOCK}", re.I)
_MONTH_NAMED = re.compile(
    rf"(?:[a-z]{{3,9}}, )?(?:\d\d?[- ]{_MONTH}[- ,]+(?:\d\d)?\d\d|{_MONTH} (?:\d\d?,? )?\d{{4}})"
    + _THEN_CLOCK,
    re.I,
)
_TIME_OF_DAY = re.compile(
    r"([01]?\d|2[0-3])(?::([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?|\.([0-5]\d)\.([0-5]\d))(?: ?([ap])m)?",
    re.I,
)


@dataclass(frozen=True)
class Dates:
    seconds: np.ndarray  # since 1970, or since midnight for times of day; NaN is missing
    time_only: bool = False
    dayfirst: bool | None = None  # None unless the year is written last


def looks_like_date(text: str) -> bool:
    if found := _YEAR_LAST.fullmatch(text):
        # 1.2.10 is more likely a version than a date.
        return found[2] != "." or len(found[4]) == 4 or len(found[1] + found[3]) == 4
    shapes = (_YEAR_FIRST, _YEAR_AND_MONTH, _MONTH_NAMED, _TIME_OF_DAY)
    return any(shape.fullmatch(text) for shape in shapes)


def parse_dates(column: RawColumn, known: InputColumn | None = None) -> Dates:
    """A time for each distinct cell, NaN where there is none."""
    cells = column.cells
    texts = [
        text if filled else "" for text, filled in zip(cells.texts, column.filled, strict=True)
    ]
    dayfirst = _choose_order(column, texts, known)
    dates = _to_seconds([_with_year_first(text, dayfirst) for text in texts])
    if known and known.time_only:
        times = np.array([_since_midnight(text) for text in texts])
        return Dates(np.where(np.isnan(times), dates % _DAY, times), time_only=True)
    if not known and np.isnan(dates[column.filled]).any():
        times = np.array([_since_midnight(text) for text in texts])
        if np.isnan(times).sum() < np.isnan(dates).sum():
            return Dates(times, time_only=True)
    return Dates(dates, dayfirst=dayfirst)


def read_dates(column: RawColumn, known: InputColumn | None = None) -> Dates:
    """Read every cell as a date or as missing. `known` is how training saw the column."""
    if column.values.dtype.kind == "M":
        return Dates(_since_1970(pd.DatetimeIndex(pd.to_datetime(column.values, utc=True))))
    dates = parse_dates(column, known)
    if (stray := column.filled & np.isnan(dates.seconds)).any():
        row = column.cells.first_row(stray)
        remedy = f"add {column.missing_setting(row)} to read it as missing"
        if dates.dayfirst is not None:
            remedy = f"check dataset.dayfirst, or {remedy}"
        if known is None:
            remedy += f" or {column.setting('drop')} to leave the column out"
        raise DataError(
            f"{column.cite(row)}, which is not a {'time' if dates.time_only else 'date'} like "
            f"the column's others. Correct the cell, or {remedy}."
        )
    return Dates(dates.seconds[column.cells.codes], dates.time_only, dates.dayfirst)


def date_part(seconds: np.ndarray, part: DatePart) -> np.ndarray:
    if part == "date":
        return seconds / _DAY
    if part == "hour":
        return seconds % _DAY / 3600
    days = seconds // _DAY
    if part == "weekday":
        return (days + 3) % 7 + 1  # Monday is 1, and 1970 began on a Thursday
    months = np.nan_to_num(days).astype(np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)
    return np.where(np.isnan(days), np.nan, months % 12 + 1)


def useful_parts(dates: Dates) -> list[DatePart]:
    """The date itself, and each other part that varies."""
    if dates.time_only:
        return ["hour"]
    present = dates.seconds[~np.isnan(dates.seconds)]
    cycles: tuple[DatePart, ...] = ("month", "weekday", "hour") if len(present) else ()
    return ["date", *(part for part in cycles if np.ptp(date_part(present, part)))]


def _choose_order(column: RawColumn, texts: list[str], known: InputColumn | None) -> bool | None:
    """Whether the day comes before the month in dates like 01/02/2024."""
    found = [match for match in map(_YEAR_LAST.fullmatch, texts) if match]
    if not found:
        return None
    if column.options.dayfirst is not None:
        return column.options.dayfirst
    if known and known.dayfirst is not None:
        return known.dayfirst
    day_first = sum(int(match[1]) > 12 for match in found)
    month_first = sum(int(match[3]) > 12 for match in found)
    # A new row must read the same whichever rows come with it, so each speaks for itself.
    if (day_first or month_first) and not known:
        return day_first >= month_first
    # Nobody writes the month first with dots, and 01/01 needs no order.
    doubtful = {
        match[0]
        for match in found
        if match[2] != "." and 12 >= int(match[1]) != int(match[3]) <= 12
    }
    if doubtful:
        row = column.cells.first_row(np.array([text in doubtful for text in texts]))
        raise DataError(
            f"{column.cite(row)}, and none of {'the training' if known else 'its'} dates shows "
            "whether the day or the month comes first. Add dataset.dayfirst=true or "
            "dataset.dayfirst=false."
        )
    return True if found[0][2] == "." and not known else None


def _with_year_first(text: str, dayfirst: bool | None) -> str:
    """The date in a form that cannot be misread, or "" for a text that is no date."""
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day, clock = found.groups()
    elif found := _YEAR_LAST.fullmatch(text):
        first, _, second, year, clock = found.groups()
        if dayfirst is None:
            dayfirst = int(second) <= 12
        day, month = (first, second) if dayfirst else (second, first)
        if len(year) == 2:
            year = ("19" if year >= "69" else "20") + year
    elif found := _YEAR_AND_MONTH.fullmatch(text):
        year, month, day, clock = found[1], found[2], "1", ""
    else:
        return text if _MONTH_NAMED.fullmatch(text) else ""
    if not (1 <= int(month) <= 12 and int(day)):
        return ""
    return f"{year}-{month:0>2}-{day:0>2}{(clock or '').lstrip(',')}"


def _to_seconds(texts: list[str]) -> np.ndarray:
    written = np.array(texts, dtype=object)
    seconds = np.full(len(texts), np.nan)
    # The general parser is slow, so it gets only month names and twelve-hour clocks.
    for style in ("ISO8601", "mixed"):
        if (left := np.isnan(seconds) & (written != "")).any():
            with warnings.catch_warnings(action="ignore"):
                parsed = pd.to_datetime(written[left], format=style, utc=True, errors="coerce")
            seconds[left] = _since_1970(parsed)
    return seconds


def _since_1970(moments: pd.DatetimeIndex) -> np.ndarray:
    return np.where(moments.isna(), np.nan, moments.as_unit("us").asi8 / 1e6)


def _since_midnight(text: str) -> float:
    found = _TIME_OF_DAY.fullmatch(text)
    if not found:
        return np.nan
    hour = int(found[1])
    if found[6]:
        hour = hour % 12 + 12 * (found[6].lower() == "p")
    return hour * 3600 + int(found[2] or found[4]) * 60 + float(found[3] or found[5] or 0)
