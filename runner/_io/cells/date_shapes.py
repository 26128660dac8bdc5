"""The ways in which one date or time of day is written."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTH_NUMBERS = {name[:n]: i for i, name in enumerate(_MONTHS, 1) for n in range(3, 10)}
_MONTH = rf"({'|'.join(_MONTH_NUMBERS)})\.?"
_WEEKDAY = r"(?:[a-z]{3,9}, )?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
# Its groups are the hour, the rest of the time, a or p, and the zone.
_THEN_CLOCK = (
    r"(?:(?:,? |[T:])(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?([ap])m)?"
    r"(?: ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?"
)
_YEAR_FIRST = re.compile(rf"([12]\d{{3}})[-/.年](\d\d?)[-/.月](\d\d?)日?{_THEN_CLOCK}", re.I)
_YEAR_THEN_NAME = re.compile(rf"([12]\d{{3}})[-/ ]?{_MONTH}[-/ ]?(\d\d?){_THEN_CLOCK}", re.I)
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)(?:[-/]|年0?)(0[1-9]|1[0-2]|[1-9](?=月))月?")
THREE_NUMBERS = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2([12]\d{{3}}|\d\d){_THEN_CLOCK}", re.I)
_DAY_THEN_NAME = re.compile(
    rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_MONTH}[-/ ,]*((?:\d\d)?\d\d){_THEN_CLOCK}", re.I
)
_NAME_THEN_DAY = re.compile(
    rf"{_WEEKDAY}{_MONTH}[- ](?:{_DAY},?[- ])?(\d{{4}}|(?(2)\d\d|$^)){_THEN_CLOCK}", re.I
)
_TIME_OF_DAY = re.compile(
    r"([01]?\d|2[0-3])(?::([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?|\.([0-5]\d)\.([0-5]\d))(?: ?([ap])m)?",
    re.I,
)
# The groups of each are the year and its quarter, month or week.
_QUARTER = re.compile(r"(?=.*((?:19|20)\d\d))(?=.*Q([1-4]))(?:\d{4}[-/ ]?Q\d|Q\d[-/ ]?\d{4})", re.I)
_NUMBERED_MONTH = re.compile(r"((?:19|20)\d\d)[- ]?M(0?[1-9]|1[0-2])", re.I)
_WEEK = re.compile(r"((?:19|20)\d\d)[- ]?W(0?[1-9]|[1-4]\d|5[0-3])", re.I)
# Digits alone are a date only where their column shows it.
PACKED_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
UNIX_TIME = re.compile(r"([6-9]\d{8}|[12]\d{9})(\d{3})?")  # seconds, and any milliseconds
_SURE_SHAPES = (
    *(_YEAR_FIRST, _YEAR_AND_MONTH, _DAY_THEN_NAME, _NAME_THEN_DAY, _YEAR_THEN_NAME),
    *(_QUARTER, _NUMBERED_MONTH, _WEEK, _TIME_OF_DAY),
)


class WrittenDate(NamedTuple):
    """A date's year as it was written, and the rest in ISO 8601."""

    year: str
    rest: str  # as in -01-31T18:30+02:00
    has_zone: bool
    offset: float = 0.0  # seconds ahead of UTC


def looks_like_date(text: str) -> bool:
    """Whether a text has the shape of a date or of a time of day."""
    if found := THREE_NUMBERS.fullmatch(text):
        # 1.2.10 is more likely a version than a date.
        return found[2] != "." or len(found[4]) == 4 or len(found[1] + found[3]) == 4
    return any(shape.fullmatch(text) for shape in _SURE_SHAPES)


def is_compact(text: str) -> bool:
    """Whether a date is written as 16MAR39 is."""
    return bool(re.match(r"\d+[a-z]{3,}\d", text, re.I))


def split_date(text: str, dayfirst: bool | None, yearfirst: bool) -> WrittenDate | None:
    """Return a date's year and its rest in ISO 8601, or None if the text is no date."""
    if not (found := _YEAR_FIRST.fullmatch(text)):
        found = _YEAR_FIRST.fullmatch(_first_moment(text))
    if found:
        year, month, day, *clock = found.groups()
    elif found := THREE_NUMBERS.fullmatch(text):
        first, _, second, year, *clock = found.groups()
        if yearfirst and len(year) == 2:
            year, month, day = first, second, year
        elif int(second) <= 12 if dayfirst is None else dayfirst:
            day, month = first, second
        else:
            month, day = first, second
    elif found := _YEAR_AND_MONTH.fullmatch(text):
        year, month, day, clock = found[1], found[2], None, []
    elif found := _DAY_THEN_NAME.fullmatch(text):
        day, month, year, *clock = found.groups()
    elif found := _NAME_THEN_DAY.fullmatch(text):
        month, day, year, *clock = found.groups()
    elif found := _YEAR_THEN_NAME.fullmatch(text):
        year, month, day, *clock = found.groups()
    else:
        return None
    date = f"-{_MONTH_NUMBERS.get(month.lower(), month):0>2}-{day or 1:0>2}"
    if not any(clock):
        return WrittenDate(year, date, False)
    hour, rest, half, zone = clock
    offset = zone if zone and zone[0] in "+-" else ""
    digits = offset.replace(":", "").ljust(5, "0") if offset else "+0000"
    ahead = 3600 * int(digits[:3]) + 60 * int(digits[0] + digits[3:])
    written = f"{date}T{_hour_of_day(hour, half):02}{rest}{offset}"
    return WrittenDate(year, written, bool(zone), ahead)


def _first_moment(text: str) -> str:
    """The start of a quarter, a week or a date in digits, in ISO 8601; '' for any other text."""
    if found := _QUARTER.fullmatch(text):
        return f"{found[1]}-{3 * int(found[2]) - 2}-1"
    if found := _NUMBERED_MONTH.fullmatch(text):
        return f"{found[1]}-{found[2]}-1"
    if found := _WEEK.fullmatch(text):
        first_week = datetime.fromisocalendar(int(found[1]), 1, 1)
        return str(first_week + timedelta(weeks=int(found[2]) - 1))
    if found := PACKED_DATE.fullmatch(text):
        return f"{found[1]}-{found[2]}-{found[3] or 1}"
    if found := UNIX_TIME.fullmatch(text):
        return str(datetime(1970, 1, 1) + timedelta(seconds=int(found[1])))
    return ""


def since_midnight(text: str) -> float:
    """The seconds of a time of day, or NaN."""
    found = _TIME_OF_DAY.fullmatch(text)
    if not found:
        return np.nan
    hour = _hour_of_day(found[1], found[6])
    return hour * 3600 + int(found[2] or found[4]) * 60 + float(found[3] or found[5] or 0)


def _hour_of_day(hour: str, half: str | None) -> int:
    return int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
