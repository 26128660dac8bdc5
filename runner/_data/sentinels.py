"""Numbers such as -999 and 999, which instruments and surveys write where a value is missing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from runner._wording import abridge, list_setting, quote

_CODE = re.compile(r"-?(9+[6-9](\.9+)?|8{2,}|7{2,}|6{3,})|-(200|1|9)")
_FEW_VALUES = 5  # distinct, among which a gap says little


class NumberColumn(NamedTuple):
    name: str | int  # a position if it has no name
    values: np.ndarray
    low: float
    high: float


def sentinel_warnings(columns: list[NumberColumn], listed: tuple[str, ...] | None) -> list[str]:
    """Nothing is changed, since the value could be real. `listed` is dataset.missing."""
    found: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for name, values, low, high in columns:
        for side, end, sign in (("below", low, -1), ("above", high, 1)):
            if sign * end > 0 and (codes := tuple(_outlying_codes(values, end))):
                title = quote(name) if isinstance(name, str) else str(name)
                found.setdefault((side, codes), []).append(title)
    every = dict.fromkeys((*(listed or ()), *(code for _, codes in found for code in codes)))
    return [
        f"Read {' and '.join(codes)}, far {side} the other values of {abridge(titles, 3)}, as a "
        f"number; add {list_setting('missing', map(_as_number, every))} if it means missing."
        for (side, codes), titles in found.items()
    ]


def _outlying_codes(values: np.ndarray, end: float) -> Iterator[str]:
    """The code at one end of a column and any next to it, if a wide gap sets them apart."""
    if not _is_code(end):
        return
    sizes = np.unique(values[~np.isnan(values)] * np.sign(end))  # ascending toward that end
    codes = [size for size in sizes[-3:] if size > 0.75 * abs(end)]
    rest = sizes[: -len(codes)]
    if not len(rest) or not all(_is_code(size * np.sign(end)) for size in codes):
        return
    apart = rest[-1] <= codes[0] / 2
    if end in (-1, -9):  # which are also ordinary values
        apart = rest[-1] < 0 and len(rest) > _FEW_VALUES
    if end > -99 and abs(end) < 900:
        apart &= np.count_nonzero(values == end) > 1 and len(rest) > 1
    if 0 < end < 900:  # where a long tail of counts may end by chance
        apart &= rest[-1] <= codes[0] / 3 or np.mean(values == end) >= 0.03
    if apart:
        yield from (f"{size * np.sign(end):.15g}" for size in codes)


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.15g}"))


def _as_number(marker: str) -> str | int:
    """Unquoted, as a user would type it."""
    return int(marker) if re.fullmatch("[1-9][0-9]*", marker) else marker
