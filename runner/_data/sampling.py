"""The rows that the checks look at in a large table."""

import numpy as np

_MOST_ROWS = 20_000
_STRETCHES = 10


def sampled_rows(rows: int) -> np.ndarray:
    """Evenly spaced stretches of rows, so that rows which follow each other stay together."""
    if rows <= _MOST_ROWS:
        return np.arange(rows)
    length = _MOST_ROWS // _STRETCHES
    starts = np.linspace(0, rows - length, _STRETCHES).astype(np.intp)
    return (starts[:, None] + np.arange(length)).ravel()
