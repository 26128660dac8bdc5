"""Which Candidate leads, given scores that may be undefined (NaN) or equal but for rounding."""

import numpy as np

# Scores this close, for their size, are sums of the same numbers in another order.
ROUNDING = 1e-11


def mean_of_defined(scores: np.ndarray) -> np.ndarray:
    """Along the last axis; NaN where nothing is defined."""
    defined = np.isfinite(scores)
    with np.errstate(invalid="ignore"):
        return np.where(defined, scores, 0).sum(axis=-1) / defined.sum(axis=-1)


def contenders(scores: np.ndarray) -> np.ndarray:
    """A mask of the Candidates that may win, from (candidates, splits) scores.

    One that is scored on under half as many Splits as another could lead on a few lucky ones.
    """
    scored = np.isfinite(scores).sum(axis=1)
    return (scored > 0) & (2 * scored >= scored.max())


def first_best(scores: np.ndarray, higher_is_better: bool) -> np.ndarray:
    """The first index of the best score along the last axis; 0 where none is defined."""
    merit = np.where(np.isfinite(scores), scores if higher_is_better else -scores, -np.inf)
    top = merit.max(axis=-1, keepdims=True)
    return (merit >= top - ROUNDING * np.abs(top)).argmax(axis=-1)


def leader(scores: np.ndarray, higher_is_better: bool) -> int:
    """The contender with the best mean of (candidates, splits) scores."""
    means = np.where(contenders(scores), mean_of_defined(scores), np.nan)
    return int(first_best(means, higher_is_better))
