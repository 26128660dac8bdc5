"""Racing: which Candidates go on to further Splits, from their losses on the same earlier ones.

A race has *stages*, each a number of Splits. After a stage, a Candidate stops if it is clearly
behind the leader. If many are level, only so many go on as half of the full grid's fits allow.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

LEAST_TO_HALVE = 12  # a smaller field loses only those that are clearly behind
_FINALISTS = 2
_CONFIDENCE = 0.975
_PRIOR_SPLITS = 2  # how many Splits the field's usual variance counts for in each Candidate's


def stages(splits: int) -> list[int]:
    """The number of Splits that the field has run after each stage. The last is all of them."""
    ends = [min(max(2, splits // 6), max(1, 2 * splits // 5))]
    while 3 * ends[-1] <= splits:
        ends.append(2 * ends[-1])
    return sorted({*ends, splits})


def clearly_behind(losses: np.ndarray, leader: np.ndarray) -> np.ndarray:
    """A mask of the rows of (candidates, splits) that lose to `leader` in a paired t test.

    The question is who has the better mean over this Problem's Splits, and not on new data, so
    the Splits' overlap needs no correction.
    """
    gaps = losses - leader
    count = gaps.shape[1]
    if count < 2:
        return np.zeros(len(gaps), dtype=bool)
    own = gaps.var(axis=1, ddof=1)
    usual = np.median(own[own > 0]) if (own > 0).any() else 0.0
    prior = min(_PRIOR_SPLITS, len(gaps) - 1)
    freedom = count - 1 + prior
    variance = ((count - 1) * own + prior * usual) / freedom
    return gaps.mean(axis=1) > stdtrit(freedom, _CONFIDENCE) * np.sqrt(variance / count)


def survivors(losses: np.ndarray, most: int) -> np.ndarray:
    """The rows that go on, best first. Splits without any defined loss are passed over."""
    losses = losses[:, np.isfinite(losses).any(axis=0)]
    if not losses.size:
        return np.arange(len(losses))
    sound = np.flatnonzero(np.isfinite(losses).all(axis=1))
    order = sound[np.argsort(losses[sound].mean(axis=1), kind="stable")]
    if len(order) < 2:
        return order
    return order[~clearly_behind(losses[order], losses[order[0]])][:most]


def affordable(fits: float, ends: Sequence[int]) -> int:
    """How many may leave the stage `ends[0]`, if `fits` remain and each later stage halves them."""

    def cost(count: int) -> int:
        fields = (max(_FINALISTS, math.ceil(count / 2**step)) for step in range(len(ends) - 1))
        return int(np.diff(ends) @ list(fields))

    count = _FINALISTS
    while cost(count + 1) <= fits:
        count += 1
    return count
