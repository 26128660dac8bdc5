"""The columns' means and variances, which the exact solvers need to be blind to units."""

from typing import NamedTuple

import numpy as np

# A column this many deviations from 0 would lose too much of its variance to rounding.
FAR_OFF_CENTRE = 100.0


class Columns(NamedTuple):
    """The features, with each column's mean and variance."""

    X: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    offsets: np.ndarray | None = None  # what was subtracted from the caller's X to give this one

    def restore(self, table: np.ndarray) -> np.ndarray:
        """A copy of a table of parameters, with intercepts that suit the caller's X."""
        table = table.copy()
        if self.offsets is not None:
            table[:, -1] -= table[:, :-1] @ self.offsets
        return table


def describe(X: np.ndarray) -> Columns:
    """X itself, or a centred copy if a column (a timestamp, a constant) is far off centre."""
    means, variances = _moments(X)
    if not (means**2 > FAR_OFF_CENTRE**2 * variances).any():
        return Columns(X, means, variances)
    offsets = np.where(np.ptp(X, axis=0) == 0, X[0], means)  # a mean may miss a constant
    centred = X - offsets
    return Columns(centred, *_moments(centred), offsets)


def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means = np.ones(len(X)) @ X / len(X)
    return means, np.maximum(np.einsum("ij,ij->j", X, X) / len(X) - means**2, 0)
