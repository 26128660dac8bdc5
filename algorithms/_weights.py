"""The `sample_weight` that every estimator's `fit` takes."""

from typing import Any

import numpy as np


def weighted_rows(
    X: np.ndarray, y: np.ndarray, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The rows that count for something, with their checked weights; None if all weigh 1."""
    if sample_weight is None:
        return X, y, None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(len(y), weights)
    if weights.shape != (len(y),):
        raise ValueError(f"sample_weight must have one number for each of the {len(y)} rows.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must hold finite numbers of at least 0.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    if not weights.all():
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    return X, y, None if (weights == 1).all() else weights
