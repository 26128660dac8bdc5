"""A network's inputs: each column scaled and softly clipped, and optionally cut into ramps.

A *ramp* rises from 0 to 1 between two neighbouring quantiles of a column. With a few of them a
network can bend sharply along one column, as a tree does (Gorishniy, Rubachev and Babenko 2022).
"""

from dataclasses import dataclass

import numpy as np

_CLIP = 3.0  # no input goes beyond this, however far out its value is
_SAMPLE_ROWS = 20_000
_MOST_RAMPS = 512  # in all; wide tables get fewer for each column
_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Inputs:
    """`center` and `scale` are by column; the other three are by ramp."""

    center: np.ndarray
    scale: np.ndarray
    ramp_column: np.ndarray
    ramp_start: np.ndarray
    ramp_width: np.ndarray

    @property
    def width(self) -> int:
        return len(self.center) + len(self.ramp_column)

    def transform(self, X: np.ndarray) -> np.ndarray:
        out = np.empty((len(X), self.width), np.float32)
        columns = len(self.center)
        for start in range(0, len(X), _BLOCK_ROWS):
            block, into = X[start : start + _BLOCK_ROWS], out[start : start + _BLOCK_ROWS]
            with np.errstate(over="ignore"):
                scaled = np.clip((block - self.center) / self.scale, -1e6, 1e6)
                ramps = (block[:, self.ramp_column] - self.ramp_start) / self.ramp_width
            into[:, :columns] = scaled / np.sqrt(1 + (scaled / _CLIP) ** 2)
            into[:, columns:] = ramps.clip(0, 1) - 0.5
        return out


def learn_inputs(X: np.ndarray, bins: int) -> Inputs:
    """Columns of two values keep a unit step, so that a rare category is no outlier."""
    sample = np.sort(X[:: -(-len(X) // _SAMPLE_ROWS)], axis=0)
    distinct = 1 + np.count_nonzero(np.diff(sample, axis=0), axis=0)
    low, median, high = sample[[len(sample) // 4, len(sample) // 2, 3 * len(sample) // 4]]
    spread = sample[-1] - sample[0]
    deviation = np.where(high > low, (high - low) / 1.349, sample.std(axis=0))
    scale = np.where(distinct > 2, deviation, spread)
    center = np.where(distinct > 2, median, sample.mean(axis=0))

    numbers = np.flatnonzero(distinct > 2)
    bins = min(bins, _MOST_RAMPS // max(len(numbers), 1))
    edges = [_edges(sample[:, column], bins) for column in numbers] if bins > 1 else []
    return Inputs(
        center,
        np.where(scale > 0, scale, np.inf),  # a constant column says nothing
        np.repeat(numbers[: len(edges)], [len(each) - 1 for each in edges]),
        np.concatenate([[], *(each[:-1] for each in edges)]),
        np.concatenate([[], *(np.diff(each) for each in edges)]),
    )


def _edges(ordered: np.ndarray, bins: int) -> np.ndarray:
    """Quantiles in which no value counts for more than a bin, so mostly-zero columns get theirs."""
    values, counts = np.unique(ordered, return_counts=True)
    if len(values) <= bins + 1:
        return values
    cap = float(counts.max())
    for _ in range(8):
        cap = np.minimum(counts, cap).sum() / bins
    mass = np.cumsum(np.minimum(counts, cap))
    inner = np.searchsorted(mass, mass[-1] * np.arange(1, bins) / bins)
    return values[np.unique([0, *inner, len(values) - 1])]
