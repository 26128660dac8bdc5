"""Codes such as -999 and 1900-01-01, which people write where a value is missing."""

import re
from collections.abc import Iterator

import numpy as np

_CODE = re.compile(r"-?(9+[6-9](\.9+)?|8{2,}|7{2,}|6{3,})|-(200|1|9)")
SURELY_MISSING = -99  # a far-off code at or below this is no real value
_FEW_VALUES = 5  # distinct, among which a gap says little


_DAY, _YEAR = 86_400, 365.25 * 86_400
_CODE_DAYS = np.array(
    [
        *("0001-01-01", "1753-01-01", "1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01"),
        *("1901-01-01", "1970-01-01", "2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"),
    ],
    "M8[D]",
).astype(float)
_FAR_YEARS = 15


def far_off_numbers(values: np.ndarray, low: float, high: float) -> tuple[float, ...]:
    """The codes at either end of a column that a wide gap sets apart from its other values."""
    ends = [end for end, sign in ((low, -1), (high, 1)) if sign * end > 0]
    return tuple(code for end in ends for code in _outlying_codes(values, end))


def far_off_dates(seconds: np.ndarray, others: np.ndarray) -> tuple[float, ...]:
    """The dates such as 1900-01-01 that lie many years outside the `others` that are no code."""
    codes = np.unique(seconds[np.isin(seconds // _DAY, _CODE_DAYS)])
    real = others[~np.isin(others // _DAY, _CODE_DAYS) & ~np.isnan(others)]
    if not len(codes) or not len(real):
        return ()
    distances = np.maximum(real.min() - codes, codes - real.max())
    return tuple(codes[distances > _FAR_YEARS * _YEAR].tolist())


def _outlying_codes(values: np.ndarray, end: float) -> Iterator[float]:
    """The code at one end of a column and any next to it, if a wide gap sets them apart."""
    if not is_code(end):
        return
    sizes = np.unique(values[~np.isnan(values)] * np.sign(end))  # ascending toward that end
    codes = [size for size in sizes[-3:] if size > 0.75 * abs(end)]
    rest = sizes[: -len(codes)]
    if not len(rest) or not all(is_code(size * np.sign(end)) for size in codes):
        return
    apart = rest[-1] <= codes[0] / 2
    if end in (-1, -9):  # which are also ordinary values
        apart = rest[-1] < 0 and len(rest) > _FEW_VALUES
    if end > -99 and abs(end) < 900:
        apart &= np.count_nonzero(values == end) > 1 and len(rest) > 1
    if 0 < end < 900:  # where a long tail of counts may end by chance
        apart &= rest[-1] <= codes[0] / 3 or np.mean(values == end) >= 0.03
    if apart:
        yield from (float(size * np.sign(end)) for size in codes)


def is_code(value: float) -> bool:
    """Whether a number looks like a code for a missing value."""
    return bool(_CODE.fullmatch(f"{value:.15g}"))
