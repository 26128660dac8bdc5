"""The standard errors of a linear model's coefficients."""

import numpy as np

from algorithms._linear.solution import LinearFit
from algorithms._objectives import Objective

_MOST_COLUMNS = 300


def standard_errors(
    fit: LinearFit,
    objective: Objective,
    strength: float,
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    groups: np.ndarray | None,
) -> np.ndarray | None:
    """Return the sandwich estimate for a ridge fit, or None for a sparse or very wide X.

    It holds if the variance is not the loss's own, and if the rows of one group are alike.
    """
    if not isinstance(X, np.ndarray) or X.shape[1] > _MOST_COLUMNS:
        return None
    gradients, hessians = objective.derivatives(y, X @ fit.coef[0] + fit.intercept[0])
    X = np.column_stack([X, np.ones(len(X))])
    weighted = X if weights is None else X * weights[:, None]
    curvature = weighted.T @ (X * hessians[:, None]) + np.diag([strength] * (X.shape[1] - 1) + [0])
    scores = weighted * gradients[:, None]
    if groups is not None:
        scores = np.column_stack([np.bincount(groups, column) for column in scores.T])
    inverse = np.linalg.pinv(curvature, hermitian=True, rcond=1e-11)
    return np.sqrt(np.diag(inverse @ (scores.T @ scores) @ inverse).clip(min=0))[:-1]
