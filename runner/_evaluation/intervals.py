"""The 95% interval of a score, in the shape that its metric's range gives it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from runner._evaluation.design import TestDesign

_FEWEST_DEGREES_OF_FREEDOM = 4
_UNSEEN_CASES = 1.5
_TAIL = 2.5  # how fast the worse side lengthens as a loss grows uncertain; chosen on real tables


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval; NaN throughout where it is undefined."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


def score_interval(
    design: TestDesign,
    score: np.ndarray,
    standard_error: np.ndarray,
    degrees_of_freedom: np.ndarray | float,
    influences: np.ndarray,
) -> np.ndarray:
    """The two ends for scores with these standard errors and (scores, units) influences."""
    metric, half_width = design.metric, stdtrit(degrees_of_freedom, 0.975) * standard_error
    lowest, highest = metric.bounds
    with np.errstate(all="ignore"):
        if np.isfinite(metric.bounds).all() and metric.higher_is_better:
            span = highest - lowest
            ends = lowest + span * _wilson((score - lowest) / span, half_width / span, design.cases)
        else:
            tail_width = np.fmax(
                half_width, stdtrit(_tail_degrees_of_freedom(influences), 0.975) * standard_error
            )
            better, worse = _skewed_widths(loss(design, score), half_width, tail_width)
            ends = score + np.array(
                [-worse, better] if metric.higher_is_better else [-better, worse]
            )
    return np.where(np.isnan(half_width), np.nan, np.clip(ends, lowest, highest))


def loss(design: TestDesign, score: ArrayLike) -> np.ndarray:
    """How far a score is from perfect; infinite for a metric that has no best value."""
    metric = design.metric
    return np.abs(np.subtract(metric.bounds[metric.higher_is_better], score))


def _wilson(share: np.ndarray, half_width: np.ndarray, cases: float) -> np.ndarray:
    """Wilson's interval, for as many trials as would give this half_width.

    A score that never varied is not certain: it could be a case or two off, and a flawless one
    gets the exact binomial bound.
    """
    variance = np.maximum(share * (1 - share), 0)
    shrinkage = np.where(variance > 0, half_width**2 / variance, 0)
    middle, half = share + shrinkage / 2, np.sqrt(shrinkage * variance + shrinkage**2 / 4)
    low = np.minimum((middle - half) / (1 + shrinkage), share - _UNSEEN_CASES / cases)
    high = np.maximum((middle + half) / (1 + shrinkage), share + _UNSEEN_CASES / cases)
    return np.array([np.minimum(low, 0.025 ** (1 / cases)), high])


def _skewed_widths(size: np.ndarray, half_width: np.ndarray, tail_width: np.ndarray) -> np.ndarray:
    """How much smaller and larger a loss may be. A sample tends to miss its rare, large terms."""
    skew = np.nan_to_num(half_width / size)
    return np.array([half_width / (1 + skew), tail_width * (1 + np.minimum(_TAIL * skew, 0.5))])


def _tail_degrees_of_freedom(influences: np.ndarray) -> np.ndarray:
    """Satterthwaite's degrees of freedom: few, where a few units make up most of the variance."""
    shares = influences**2 / (influences**2).sum(axis=-1, keepdims=True)
    unevenness = (shares**2).sum(axis=-1) - 1 / influences.shape[-1]
    return np.maximum(2 / np.maximum(unevenness, 1e-9), _FEWEST_DEGREES_OF_FREEDOM)
