"""Column means and deviations that neither overflow nor lose a tiny feature."""

from dataclasses import dataclass

import numpy as np

from runner._data.blocks import map_blocks

_SAFE_EXPONENT = 300  # values within 2 ** +-300 can be squared and summed


@dataclass(frozen=True)
class Moments:
    """Of each column times its `unit`, a power of two that is 1 unless the values are extreme."""

    unit: np.ndarray
    mean: np.ndarray  # 0 for an empty column
    deviation: np.ndarray  # exactly 0 for a constant or empty column
    present: np.ndarray  # cells that are not missing


def measure(features: np.ndarray, rows: np.ndarray, weights: np.ndarray | None = None) -> Moments:
    """The Moments of these rows, each with its weight if they have any."""
    width = features.shape[1]
    low, high = _extremes(features, rows)
    exponent = np.frexp(np.maximum(-low, high))[1]
    unit = np.ldexp(1.0, np.where(abs(exponent) > _SAFE_EXPONENT, -exponent.clip(-1000, 1000), 0))
    # Sums about the middle of the range do not cancel, and are zero for a constant column.
    middle = (low * unit + high * unit) / 2
    rescale = (unit != 1).any()

    def sums(part: slice) -> np.ndarray:
        block, missing = features.take(rows[part], axis=0), np.zeros(width)
        if rescale:
            block *= unit
        block -= middle
        if (gaps := np.isnan(block)).any():
            block[gaps] = 0.0
            missing = gaps.sum(axis=0)
        if weights is not None:
            own = weights[part]
            return np.array([own @ block, own @ block**2, missing, own @ ~gaps])
        return np.array(
            [
                block.sum(axis=0),
                np.square(block, out=block).sum(axis=0),
                missing,
                len(block) - missing,
            ]
        )

    total, squares, missing, size = sum(map_blocks(sums, len(rows), width), np.zeros((4, width)))
    present = len(rows) - missing.astype(np.int64)
    divisor = np.where(size > 0, size, 1)
    shift = total / divisor
    variance = np.maximum(squares / divisor - shift**2, 0.0)
    return Moments(unit, middle + shift, np.sqrt(variance), present)


def _extremes(features: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    def of_block(part: slice) -> tuple[np.ndarray, np.ndarray]:
        block = features.take(rows[part], axis=0)
        return np.fmin.reduce(block), np.fmax.reduce(block)

    low, high = np.full((2, features.shape[1]), np.nan)
    for least, most in map_blocks(of_block, len(rows), features.shape[1]):
        np.fmin(low, least, out=low)
        np.fmax(high, most, out=high)
    empty = np.isnan(low)
    low[empty] = high[empty] = 0.0
    return low, high
