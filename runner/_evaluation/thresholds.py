"""Flagging the rows whose probability of the positive class reaches a threshold."""

from collections.abc import Callable

import numpy as np

from runner._evaluation.confusion import Counts

NEUTRAL = 0.5


def flagged(probabilities: np.ndarray, threshold: float) -> np.ndarray:
    """A mask of the rows at or above the threshold.

    It compares in single precision, so a stored probability is flagged as a fresh one is.
    """
    return probabilities.astype(np.float32, copy=False) >= np.float32(threshold)


def counts_at(thresholds: np.ndarray, probabilities: np.ndarray, is_positive: np.ndarray) -> Counts:
    """The counts at each threshold, as (thresholds, 2) with the positive class second."""
    sides = [
        np.sort(probabilities[side].astype(np.float32)) for side in (~is_positive, is_positive)
    ]
    cleared, missed = (side.searchsorted(thresholds.astype(np.float32)) for side in sides)
    actual = np.array([len(side) for side in sides], float)
    hits = np.column_stack([cleared, actual[1] - missed])
    passed = cleared + missed
    return Counts(hits, np.column_stack([passed, actual.sum() - passed]), actual)


def best_threshold(
    probabilities: np.ndarray, is_positive: np.ndarray, merit: Callable[[Counts], np.ndarray]
) -> float:
    """The threshold of the highest merit on these rows; of equals, the one nearest to 0.5.

    It lies midway between two probabilities. Rows of one class alone teach nothing.
    """
    if is_positive.all() or not is_positive.any():
        return NEUTRAL
    levels = np.unique(probabilities.astype(np.float32))
    between = np.maximum((levels[:-1] + levels[1:]) / 2, np.nextafter(levels[:-1], np.float32(1)))
    thresholds = np.concatenate([[0.0, NEUTRAL], between, [1.0]])
    with np.errstate(all="ignore"):
        merits = np.nan_to_num(
            merit(counts_at(thresholds, probabilities, is_positive)), nan=-np.inf
        )
    equals = thresholds[merits == merits.max()]
    return float(equals[np.abs(equals - NEUTRAL).argmin()])


def share_of_top(probabilities: np.ndarray, top: float) -> np.ndarray:
    """How far each row is among the `top` share of the last axis: rows that tie divide the rest."""
    rows = probabilities.shape[-1]
    wanted = max(1, int(np.ceil(round(top * rows, 9))))
    cut = np.partition(probabilities, rows - wanted, axis=-1)[..., [rows - wanted]]
    above, level = probabilities > cut, probabilities == cut
    left = wanted - above.sum(axis=-1, keepdims=True)
    return above + level * left / level.sum(axis=-1, keepdims=True)


def precision_at_top(probabilities: np.ndarray, is_positive: np.ndarray, top: float) -> np.ndarray:
    chosen = share_of_top(probabilities, top)
    return chosen @ is_positive / chosen.sum(axis=-1)


def precision_at_top_influence(
    probabilities: np.ndarray, is_positive: np.ndarray, top: float
) -> np.ndarray:
    """The derivative in each row's weight. A row that enters pushes out one at the boundary."""
    chosen = share_of_top(probabilities, top)
    reach = max(min(top, 1 - top) / 2, 1 / probabilities.shape[-1])
    wider, narrower = min(top + reach, 1), max(top - reach, 0)
    near = share_of_top(probabilities, wider) - share_of_top(probabilities, narrower)
    at_boundary = np.nan_to_num(near @ is_positive / near.sum(axis=-1))
    terms = chosen * (is_positive - at_boundary[..., None]) / chosen.sum(axis=-1, keepdims=True)
    return terms - terms.mean(axis=-1, keepdims=True)
