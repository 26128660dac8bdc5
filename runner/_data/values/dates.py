"""Dates and times of day, and the features made from them."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from runner._data.schema import DatePart, InputColumn
from runner._data.values.years import (
    POSIX_LAST_YEAR,
    full_year,
    last_year_around,
    latest_year,
    year_comes_first,
)
from runner._errors import DataError
from runner._io.cells.date_shapes import THREE_NUMBERS, since_midnight, split_date
from runner._io.cells.raw_column import RawColumn

_DAY = 86_400.0


@dataclass(frozen=True)
class Dates:
    """A column read as dates, with the way in which they were written."""

    seconds: np.ndarray  # since 1970, or since midnight for times of day; NaN is missing
    time_only: bool = False
    dayfirst: bool | None = None  # None unless the year is written last
    yearfirst: bool = False
    has_zone: bool | None = None  # whether most name their offset from UTC; None without dates
    odd_century: bool = False  # a year of two digits was placed outside 1969 to 2068
    offsets: np.ndarray | None = None  # the seconds by which each clock was ahead of UTC

    @property
    def as_written(self) -> np.ndarray:
        """The seconds on the clock that each time was written by."""
        return self.seconds if self.offsets is None else self.seconds + self.offsets

    @property
    def distinct_offsets(self) -> tuple[float, ...]:
        """The offsets from UTC that occur."""
        if self.offsets is None:
            return ()
        return tuple(np.unique(self.offsets[~np.isnan(self.seconds)]).tolist())

    @property
    def years(self) -> tuple[int, int]:
        """The earliest and the latest."""
        ends = np.nan_to_num([np.fmin.reduce(self.seconds), np.fmax.reduce(self.seconds)])
        earliest, latest = ends.astype(np.int64).astype("M8[s]").astype("M8[Y]").astype(int) + 1970
        return int(earliest), int(latest)

    def describe(self, column: InputColumn) -> InputColumn:
        """The column, with all that new rows need in order to be read alike."""
        return replace(
            column,
            dayfirst=self.dayfirst,
            time_only=self.time_only,
            yearfirst=self.yearfirst,
            last_year=last_year_around(*self.years),
            has_zone=self.has_zone,
            offsets=self.distinct_offsets,
        )


def parse_dates(column: RawColumn, known: InputColumn | None = None) -> Dates:
    """A time for each distinct cell, NaN where there is none."""
    cells = column.cells
    texts = [
        text if filled else "" for text, filled in zip(cells.texts, column.filled, strict=True)
    ]
    dates = _parse_calendar_dates(column, texts, known)
    if known and known.time_only:
        times = np.array([since_midnight(text) for text in texts])
        return Dates(np.where(np.isnan(times), dates.as_written % _DAY, times), time_only=True)
    if not known and np.isnan(dates.seconds[column.filled]).any():
        times = np.array([since_midnight(text) for text in texts])
        if np.isnan(times).sum() < np.isnan(dates.seconds).sum():
            return Dates(times, time_only=True)
    return dates


def read_dates(column: RawColumn, known: InputColumn | None = None) -> Dates:
    """Read every cell as a date or as missing. `known` is how training saw the column."""
    if column.values.dtype.kind == "M":
        seconds = _since_1970(pd.DatetimeIndex(pd.to_datetime(column.values, utc=True)))
        zoned = column.values.dt.tz is not None
        clock = _since_1970(pd.DatetimeIndex(column.values.dt.tz_localize(None)))
        has_zone = None if np.isnan(seconds).all() else zoned
        return Dates(seconds, has_zone=has_zone, offsets=clock - seconds if zoned else None)
    dates = parse_dates(column, known)
    if (stray := column.filled & np.isnan(dates.seconds)).any():
        row = column.cells.first_row(stray)
        remedy = f"add {column.missing_setting(stray)} to read it as missing"
        if dates.dayfirst is not None:
            remedy = f"check dataset.dayfirst, or {remedy}"
        if known is None:
            remedy += f" or {column.setting('drop')} to leave the column out"
        raise DataError(
            f"{column.cite(row)}, which is not a {'time' if dates.time_only else 'date'} like "
            f"the column's others.{column.more_like(stray)} Correct the cell, or {remedy}."
        )
    codes = column.cells.codes
    offsets = None if dates.offsets is None else dates.offsets[codes]
    return replace(dates, seconds=dates.seconds[codes], offsets=offsets)


def date_part(seconds: np.ndarray, part: str | None) -> np.ndarray:
    """The days since 1970, the hour, the weekday or the month."""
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
    present = dates.as_written[~np.isnan(dates.seconds)]
    cycles: tuple[DatePart, ...] = ("month", "weekday", "hour") if len(present) else ()
    return ["date", *(part for part in cycles if np.ptp(date_part(present, part)))]


def _parse_calendar_dates(column: RawColumn, texts: list[str], known: InputColumn | None) -> Dates:
    numeric = [match for match in map(THREE_NUMBERS.fullmatch, texts) if match]
    yearfirst = _choose_year_first(column, [m for m in numeric if len(m[4]) == 2], known)
    year_last = [match for match in numeric if len(match[4]) == 4 or not yearfirst]
    dayfirst = _choose_day_first(column, year_last, known)
    written = [split_date(text, dayfirst, yearfirst) for text in texts]
    shorts = {date.year for date in written if date and len(date.year) <= 2}
    last_year = known.last_year if known else POSIX_LAST_YEAR
    if shorts and not known:
        last_year = latest_year(set(map(int, shorts)), column.name)
    years = {short: full_year(int(short), last_year) for short in shorts}
    iso = [f"{years.get(date.year, date.year)}{date.rest}" if date else "" for date in written]
    moments = pd.to_datetime(np.array(iso, object), format="ISO8601", utc=True, errors="coerce")
    zones = [date.has_zone for date in written if date]
    return Dates(
        _since_1970(moments),
        dayfirst=dayfirst,
        yearfirst=yearfirst,
        has_zone=2 * sum(zones) > len(zones) if zones else None,
        offsets=np.array([date.offset if date else 0.0 for date in written])
        if any(zones)
        else None,
        odd_century=any(not 0 <= POSIX_LAST_YEAR - year < 100 for year in years.values()),
    )


def _choose_year_first(
    column: RawColumn, found: list[re.Match[str]], known: InputColumn | None
) -> bool:
    """Whether the year comes first in dates like 21-03-15."""
    options = column.options
    if not found or options.yearfirst is not None:
        return bool(found and options.yearfirst)
    if known:
        return known.yearfirst
    fields = np.unique([[int(match[group]) for group in (1, 3, 4)] for match in found], axis=0)
    dashed = all(match[2] == "-" and len(match[1] + match[3]) == 4 for match in found)
    first = year_comes_first(fields, usually_last=not dashed)
    if options.dayfirst is not None:
        return bool(first and (fields[:, 0] > 31).any())
    if first is None:
        row = column.cells.first_row(np.array(column.cells.texts, object) == found[0][0])
        raise DataError(
            f"{column.cite(row)}, and its dates do not show which number is the year. Add "
            "dataset.yearfirst=true for year, month, day; dataset.dayfirst=true for day, month, "
            "year; or dataset.dayfirst=false for month, day, year."
        )
    return first


def _choose_day_first(
    column: RawColumn, found: list[re.Match[str]], known: InputColumn | None
) -> bool | None:
    """Whether the day comes before the month in dates like 01/02/2024."""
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
    undotted = [(match[0], int(match[1]), int(match[3])) for match in found if match[2] != "."]
    doubtful = {text for text, one, other in undotted if one != other and max(one, other) <= 12}
    if doubtful:
        row = column.cells.first_row(np.array([text in doubtful for text in column.cells.texts]))
        raise DataError(
            f"{column.cite(row)}, and none of {'the training' if known else 'its'} dates shows "
            "whether the day or the month comes first. Add dataset.dayfirst=true or "
            "dataset.dayfirst=false."
        )
    return True if found[0][2] == "." and not known else None


def _since_1970(moments: pd.DatetimeIndex) -> np.ndarray:
    return np.where(moments.isna(), np.nan, moments.as_unit("us").asi8 / 1e6)
