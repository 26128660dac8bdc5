"""Whether whole numbers are amounts or codes, judged by the means of something else at each level.

Over amounts the means change smoothly, so each lies near the midpoint of its neighbours'. Over
codes they jump about.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

_CERTAINTY = 5  # standard errors, since every column of every Split is asked
_MOST_COUNTED = 1 << 16  # a wider range is sorted instead


class LevelEffects(NamedTuple):
    """Shares of the variance that are due to the levels, less what chance gives."""

    levels: int
    total: float = 0.0
    jumps: float = 0.0  # what the neighbouring levels cannot foretell; 0 if that may be chance
    curve: float = 0.0  # what a straight line leaves over


def level_effects(values: np.ndarray, signal: np.ndarray) -> LevelEffects:
    """How (rows, outputs) of `signal` vary over the distinct `values`, which are whole or NaN."""
    if (missing := np.isnan(values)).any():
        values, signal = values[~missing], signal[~missing]
    if not len(values):
        return LevelEffects(0)
    if np.ptp(values) < _MOST_COUNTED:
        codes = (values - values.min()).astype(np.intp)
        places = np.arange(codes.max() + 1.0)
    else:
        places, codes = np.unique(values, return_inverse=True)
    counts = np.bincount(codes)
    present = np.flatnonzero(counts)
    rows, levels = len(values), len(present)
    if levels < 3 or rows < 2 * levels:
        return LevelEffects(levels)
    sums = np.array([np.bincount(codes, output)[present] for output in signal.T])
    counts, places = counts[present], places[present]
    mean = sums.sum(axis=1, keepdims=True) / rows
    means = sums / counts - mean
    squares = np.vdot(signal, signal) - rows * np.vdot(mean, mean)
    between = float((means**2 @ counts).sum())
    if squares <= 0:
        return LevelEffects(levels)
    noise = max(squares - between, 1e-9 * squares) / (rows - levels)
    places = places - places @ counts / rows
    along_line = float(((means @ (places * counts)) ** 2).sum() / (places**2 @ counts))
    # Each level against the line through its two neighbours.
    near = (places[2:] - places[1:-1]) / (places[2:] - places[:-2])
    surprises = means[:, 1:-1] - near * means[:, :-2] - (1 - near) * means[:, 2:]
    precisions = 1 / (1 / counts[1:-1] + near**2 / counts[:-2] + (1 - near) ** 2 / counts[2:])
    excess = float((surprises**2 @ precisions).sum()) - noise * (levels - 2)
    is_certain = excess > _CERTAINTY * noise * 2 * np.sqrt(levels + 8)
    return LevelEffects(
        levels,
        total=(between - noise * (levels - 1)) / squares,
        jumps=excess / (1.5 * precisions.sum()) * rows / squares if is_certain else 0.0,
        curve=(between - along_line - noise * (levels + 3 * np.sqrt(2 * levels))) / squares,
    )


def has_no_order(target: np.ndarray, features: np.ndarray) -> bool:
    """Whether rows with neighbouring values of a target are no more alike than any others."""
    rows = np.flatnonzero(target)  # in a count, no event at all may be a case apart
    rows = rows[:: 1 + len(rows) // 20_000]
    ranks = pd.DataFrame(features[rows, :100]).rank(pct=True).fillna(0.5).to_numpy()
    effects = level_effects(target[rows], ranks)
    return effects.jumps > max(0.5 * effects.total, 0.02)
