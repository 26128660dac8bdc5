"""Numbers such as -999, which instruments and surveys write where a value is missing."""

import numpy as np

from runner._data.values.column import RawColumn
from runner._data.wording import abridge, list_setting

_USUAL = (-99, -200, -999, -9999, -99999, -999999)


def sentinel_warnings(columns: list[tuple[RawColumn, np.ndarray]]) -> list[str]:
    """Takes columns with their numbers. Nothing is changed, since the value could be real."""
    found: dict[int, list[RawColumn]] = {}
    for column, values in columns:
        low = np.fmin.reduce(values)
        if low in _USUAL and not ((values > low) & (values < low / 2)).any():
            found.setdefault(int(low), []).append(column)
    return [
        f"Read {low}, far below the other values of {abridge((c.title for c in marked), 3)}, as a "
        f"number; add {list_setting('missing', (*(marked[0].options.missing or ()), low))} if it "
        "means missing."
        for low, marked in found.items()
    ]
