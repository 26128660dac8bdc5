"""Dates and times of day, and the features made from them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner._data.schema import DatePart, InputColumn
from runner._data.values.column import RawColumn
from runner._errors import DataError

_DAY = 86_400.0
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTH_NUMBERS = {name[:n]: i for i, name in enumerate(_MONTHS, 1) for n in range(3, 10)}
_MONTH = rf"({'|'.join(_MONTH_NUMBERS)})\.?"
_WEEKDAY = r"(?:[a-z]{3,9}, )?"
# Its groups are the hour, the rest of the time, a or p, and the offset from UTC.
_THEN_CLOCK = (
    r"(?:(?:,? |T)(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?([ap])m)?"
    r"(?: ?(?:Z|UTC|GMT|([-+]\d\d(?::?\d\d)?)))?)?"
)
_YEAR_FIRST = re.compile(rf"([12]\d{{3}})[-/.年](\d\d?)[-/.月](\d\d?)日?{_THEN_CLOCK}", re.I)
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)(?:[-/]|年0?)(0[1-9]|1[0-2]|[1-9](?=月))月?")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2([12]\d{{3}}|\d\d){_THEN_CLOCK}", re.I)
_DAY_THEN_NAME = re.compile(
    rf"{_WEEKDAY}(\d\d?)[- ]{_MONTH}[- ,]+((?:\d\d)?\d\d){_THEN_CLOCK}", re.I
)
_NAME_THEN_DAY = re.compile(rf"{_WEEKDAY}{_MONTH} (?:(\d\d?),? )?(\d{{4}}){_THEN_CLOCK}", re.I)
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
    shapes = (_YEAR_FIRST, _YEAR_AND_MONTH, _DAY_THEN_NAME, _NAME_THEN_DAY, _TIME_OF_DAY)
    return any(shape.fullmatch(text) for shape in shapes)


def parse_dates(column: RawColumn, known: InputColumn | None = None) -> Dates:
    """A time for each distinct cell, NaN where there is none."""
    cells = column.cells
    texts = [
        text if filled else "" for text, filled in zip(cells.texts, column.filled, strict=True)
    ]
    dayfirst = _choose_order(column, texts, known)
    dates = _to_seconds([_as_iso(text, dayfirst) for text in texts])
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


def _as_iso(text: str, dayfirst: bool | None) -> str:
    """The date in the form that pandas reads fast and surely, or "" for a text that is no date."""
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day, *clock = found.groups()
    elif found := _YEAR_LAST.fullmatch(text):
        first, _, second, year, *clock = found.groups()
        if dayfirst is None:
            dayfirst = int(second) <= 12
        day, month = (first, second) if dayfirst else (second, first)
    elif found := _YEAR_AND_MONTH.fullmatch(text):
        year, month, day, clock = found[1], found[2], None, []
    elif found := _DAY_THEN_NAME.fullmatch(text):
        day, month, year, *clock = found.groups()
    elif found := _NAME_THEN_DAY.fullmatch(text):
        month, day, year, *clock = found.groups()
    else:
        return ""
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    date = f"{year}-{_MONTH_NUMBERS.get(month.lower(), month):0>2}-{day or 1:0>2}"
    if not any(clock):
        return date
    hour, rest, half, offset = clock
    return f"{date}T{_hour_of_day(hour, half):02}{rest}{offset or ''}"


def _hour_of_day(hour: str, half: str | None) -> int:
    return int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)


def _to_seconds(texts: list[str]) -> np.ndarray:
    written = np.array(texts, dtype=object)
    return _since_1970(pd.to_datetime(written, format="ISO8601", utc=True, errors="coerce"))


def _since_1970(moments: pd.DatetimeIndex) -> np.ndarray:
    return np.where(moments.isna(), np.nan, moments.as_unit("us").asi8 / 1e6)


def _since_midnight(text: str) -> float:
    found = _TIME_OF_DAY.fullmatch(text)
    if not found:
        return np.nan
    hour = _hour_of_day(found[1], found[6])
    return hour * 3600 + int(found[2] or found[4]) * 60 + float(found[3] or found[5] or 0)
