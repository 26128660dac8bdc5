"""Column means and deviations that neither overflow nor lose a tiny feature."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_BLOCK_CELLS = 1 << 16  # a block stays in the processor's cache through several passes
_SAFE_EXPONENT = 300  # values within 2 ** +-300 can be squared and summed


@dataclass(frozen=True)
class Moments:
    """Of each column times its `unit`, a power of two that is 1 unless the values are extreme."""

    unit: np.ndarray
    mean: np.ndarray  # 0 for an empty column
    deviation: np.ndarray  # exactly 0 for a constant or empty column
    present: np.ndarray  # cells that are not missing


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))


def measure(features: np.ndarray, rows: np.ndarray) -> Moments:
    width = features.shape[1]
    low, high = _extremes(features, rows)
    exponent = np.frexp(np.maximum(-low, high))[1]
    unit = np.ldexp(1.0, np.where(abs(exponent) > _SAFE_EXPONENT, -exponent.clip(-1000, 1000), 0))
    # Sums about the middle of the range do not cancel, and are zero for a constant column.
    middle = (low * unit + high * unit) / 2
    rescale = (unit != 1).any()
    total, squares, present = np.zeros(width), np.zeros(width), np.full(width, len(rows))
    for part in row_blocks(len(rows), width):
        block = features.take(rows[part], axis=0)
        if rescale:
            block *= unit
        block -= middle
        if (gaps := np.isnan(block)).any():
            block[gaps] = 0.0
            present -= gaps.sum(axis=0)
        total += block.sum(axis=0)
        squares += np.square(block, out=block).sum(axis=0)
    divisor = np.maximum(present, 1)
    shift = total / divisor
    variance = np.maximum(squares / divisor - shift**2, 0.0)
    return Moments(unit, middle + shift, np.sqrt(variance), present)


def _extremes(features: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full((2, features.shape[1]), np.nan)
    for part in row_blocks(len(rows), features.shape[1]):
        block = features.take(rows[part], axis=0)
        np.fmin(low, np.fmin.reduce(block), out=low)
        np.fmax(high, np.fmax.reduce(block), out=high)
    empty = np.isnan(low)
    low[empty] = high[empty] = 0.0
    return low, high
