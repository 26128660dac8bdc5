"""The 95% interval of a score, in the shape that its metric's range gives it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from runner._evaluation.design import TestDesign

_FEWEST_FREEDOM = 4
_UNSEEN_CASES = 1.5
_TAIL = 2.5  # how fast the worse side lengthens as a loss grows uncertain; chosen on real tables


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval; NaN throughout where it is undefined."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


def interval(
    design: TestDesign,
    score: np.ndarray,
    error: np.ndarray,
    freedom: np.ndarray | float,
    influences: np.ndarray,
) -> np.ndarray:
    """The two ends for scores with these standard errors and (scores, units) influences."""
    metric, reach = design.metric, stdtrit(freedom, 0.975) * error
    lowest, highest = metric.bounds
    with np.errstate(all="ignore"):
        if np.isfinite(metric.bounds).all() and metric.higher_is_better:
            span = highest - lowest
            ends = lowest + span * _of_share((score - lowest) / span, reach / span, design.cases)
        else:
            tailed = np.fmax(reach, stdtrit(_tail_freedom(influences), 0.975) * error)
            better, worse = _of_loss(loss(design, score), reach, tailed)
            ends = score + np.array(
                [-worse, better] if metric.higher_is_better else [-better, worse]
            )
    return np.where(np.isnan(reach), np.nan, np.clip(ends, lowest, highest))


def loss(design: TestDesign, score: ArrayLike) -> np.ndarray:
    """How far a score is from perfect; infinite for a metric that has no best value."""
    metric = design.metric
    return np.abs(np.subtract(metric.bounds[metric.higher_is_better], score))


def _of_share(share: np.ndarray, reach: np.ndarray, cases: float) -> np.ndarray:
    """Wilson's interval, for as many trials as would give this reach.

    A score that never varied is not certain: it could be a case or two off, and a flawless one
    gets the exact binomial bound.
    """
    spread = np.maximum(share * (1 - share), 0)
    pull = np.where(spread > 0, reach**2 / spread, 0)
    middle, half = share + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
    low = np.minimum((middle - half) / (1 + pull), share - _UNSEEN_CASES / cases)
    high = np.maximum((middle + half) / (1 + pull), share + _UNSEEN_CASES / cases)
    return np.array([np.minimum(low, 0.025 ** (1 / cases)), high])


def _of_loss(size: np.ndarray, reach: np.ndarray, tailed: np.ndarray) -> np.ndarray:
    """How much smaller and larger a loss may be. A sample tends to miss its rare, large terms."""
    skew = np.nan_to_num(reach / size)
    return np.array([reach / (1 + skew), tailed * (1 + np.minimum(_TAIL * skew, 0.5))])


def _tail_freedom(influences: np.ndarray) -> np.ndarray:
    """Satterthwaite's degrees of freedom: few, where a few units make up most of the variance."""
    shares = influences**2 / (influences**2).sum(axis=-1, keepdims=True)
    unevenness = (shares**2).sum(axis=-1) - 1 / influences.shape[-1]
    return np.maximum(2 / np.maximum(unevenness, 1e-9), _FEWEST_FREEDOM)
