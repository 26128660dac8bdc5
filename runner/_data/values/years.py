"""Years of two digits: which field of 21-03-15 holds the year, and which century it is in."""

import re

import numpy as np

# Not the clock's year, since a Run must read its file the same way whenever it is reproduced.
PRESENT = 2026
POSIX_LAST_YEAR = 2068

_FORESEEN = 10  # years ahead that a date may well lie
BIRTH = re.compile(r"birth|born|(?<![a-z])dob(?![a-z])|geb(urt|oren)|naiss|nac[ie]m|nasc|出生")


def full_year(short: int, last_year: int) -> int:
    """The year that ends in `short`, of the hundred that end with `last_year`."""
    return last_year - (last_year - short) % 100


def latest_year(shorts: set[int], column_name: str) -> int:
    """The latest year of a column, placed so that its years lie together and mostly in the past."""
    ends = np.array(sorted(shorts))
    gaps = np.diff(ends, append=ends[0] + 100)
    # The years break off at the present, unless they run through it and break off elsewhere.
    at_present = (PRESENT - ends) % 100 < gaps
    cut = int(np.argmax(gaps * np.where(at_present, 10, 1)))
    half_span = (100 - int(gaps[cut])) // 2
    ahead = 0 if BIRTH.search(column_name.casefold()) else max(_FORESEEN, half_span)
    return full_year(int(ends[cut]), PRESENT + ahead)


def last_year_around(earliest: int, latest: int) -> int:
    """The end of the hundred years in which new rows are placed, given the training years."""
    return max(latest, min(max((earliest + latest) // 2 + 50, PRESENT), earliest + 99))


def year_comes_first(fields: np.ndarray, usually_last: bool) -> bool | None:
    """Whether distinct dates, as rows of three numbers, start with the year; None if in doubt."""
    first, middle, last = fields.T
    as_first = (_within(middle, 12) & _within(last, 31)).mean()
    as_last = max(
        (_within(first, 31) & _within(middle, 12)).mean(),
        (_within(first, 12) & _within(middle, 31)).mean(),
    )
    if as_first != as_last or not as_first:
        return bool(as_first > as_last)
    # Days spread over the month, or stay on its first or last. Years keep to a narrow run.
    if _spreads(first) != _spreads(last):
        return _spreads(last)
    if (first == 1).all() or (first >= 28).all():
        return False
    if (last == 1).all() or (last >= 28).all():
        return True
    if np.ptp(last) <= 2 and np.ptp(first) > 2 * np.ptp(last) + 4:
        return False
    return False if usually_last else None


def _within(field: np.ndarray, highest: int) -> np.ndarray:
    return (field >= 1) & (field <= highest)


def _spreads(field: np.ndarray) -> bool:
    return bool(field.min() <= 10 and field.max() > PRESENT % 100)
