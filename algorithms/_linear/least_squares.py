"""Fitting linear regression for one or many strengths of the penalty."""

import time
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from algorithms._linear.general import fit_objective_path
from algorithms._linear.lasso import load_solver
from algorithms._linear.ridge import RidgePath
from algorithms._linear.solution import LinearFit, Stop
from algorithms._objectives import Objective, SquaredError

LARGEST_SQUARES = 1e290  # leaves the solvers room to add some up


class _Path(Protocol):
    def solve(self, strength: float) -> tuple[np.ndarray, bool]: ...


def fit_regression_path(
    X: Any,
    y: np.ndarray,
    strengths: Sequence[float],
    objective: Objective,
    *,
    l1_ratio: float = 0.0,
    sample_weight: np.ndarray | None = None,
    monotone: np.ndarray | None = None,
) -> list[LinearFit]:
    """One fit for each C in `strengths`, by the solver that suits the loss and the matrix."""
    if type(objective) is SquaredError and isinstance(X, np.ndarray) and monotone is None:
        return fit_least_squares(X, y, strengths, l1_ratio=l1_ratio, sample_weight=sample_weight)
    return fit_objective_path(X, y, strengths, objective, l1_ratio, sample_weight, monotone)


def fit_least_squares(
    X: np.ndarray,
    y: np.ndarray,
    strengths: Sequence[float],
    *,
    l1_ratio: float = 0.0,
    sample_weight: np.ndarray | None = None,
) -> list[LinearFit]:
    """One fit for each C in `strengths`, in that order. One that fails says so in its `status`."""
    load_solver(l1_ratio)
    started = time.perf_counter()
    paths: dict[float, _Path] = {}
    fits = {}
    with np.errstate(all="ignore"):  # overflow is looked for, and reported as a status
        (X, means), (y, mean) = _centred(X, sample_weight), _centred(y, sample_weight)
        varying = np.einsum("ij,ij->j", X, X) != 0
        is_sound = np.vdot(X, X) + y @ y < LARGEST_SQUARES
        X = X if varying.all() else X[:, varying]
        for strength in sorted(set(strengths), reverse=True):
            coef, stop = np.zeros((1, len(means))), Stop.CONVERGED if is_sound else Stop.OVERFLOWED
            if is_sound and X.size:
                ratio = l1_ratio if strength * l1_ratio > 0 else 0.0
                if ratio not in paths:
                    paths[ratio] = _start_path(X, y, ratio, len(strengths))
                coef[0, varying], reached = paths[ratio].solve(strength)
                stop = Stop.CONVERGED if reached else Stop.STALLED
            finished = time.perf_counter()
            fits[strength] = LinearFit(coef, mean - coef @ means, stop, finished - started)
            started = finished
    return [fits[strength] for strength in strengths]


def _start_path(X: np.ndarray, y: np.ndarray, l1_ratio: float, fits: int) -> _Path:
    if l1_ratio == 0:
        return RidgePath(X, y, fits)
    from algorithms._linear.lasso.squares import ElasticNetPath

    return ElasticNetPath(X, y, l1_ratio)


def _centred(values: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The values less their means and times the weights' roots, and those means."""
    # Going by way of the first row leaves a constant column exactly 0.
    shifted = np.subtract(values, values[0], dtype=np.float64, order="C")
    rest = (
        np.ones(len(values)) @ shifted / len(values)
        if weights is None
        else weights @ shifted / weights.sum()
    )
    shifted -= rest
    if weights is not None:
        shifted *= np.sqrt(weights).reshape(-1, *[1] * (values.ndim - 1))
    return shifted, values[0] + rest
