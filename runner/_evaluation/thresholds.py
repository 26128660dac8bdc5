"""Flagging the rows whose probability of the positive class reaches a threshold."""

import numpy as np

from runner._evaluation.confusion import Counts

NEUTRAL = 0.5


def flagged(probabilities: np.ndarray, threshold: float) -> np.ndarray:
    """A mask of the rows at or above the threshold.

    It compares in single precision, so a stored probability is flagged as a fresh one is.
    """
    return probabilities.astype(np.float32, copy=False) >= np.float32(threshold)


def counts_at(
    thresholds: np.ndarray,
    probabilities: np.ndarray,
    is_positive: np.ndarray,
    weights: np.ndarray | None = None,
) -> Counts:
    """The counts at each threshold, as (thresholds, 2) with the positive class second."""
    below, actual = [], np.zeros(2)
    for number, side in enumerate((~is_positive, is_positive)):
        values = probabilities[side].astype(np.float32)
        totals = np.arange(len(values) + 1.0)
        if weights is not None:
            totals[1:] = weights[side][values.argsort()].cumsum()
        below.append(totals[np.sort(values).searchsorted(thresholds.astype(np.float32))])
        actual[number] = totals[-1]
    cleared, missed = below
    hits = np.column_stack([cleared, actual[1] - missed])
    passed = cleared + missed
    return Counts(hits, np.column_stack([passed, actual.sum() - passed]), actual)
