"""What a solver hands back, and when and why it stops."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np


class Limits(NamedTuple):
    """When a solver stops."""

    tol: float
    max_iter: int


DEFAULT_LIMITS = {
    "newton": Limits(1e-6, 1_000),
    "lbfgs": Limits(1e-6, 10_000),
    "gd": Limits(1e-4, 10_000),
    "sgd": Limits(1e-4, 1_000),
}


def limits(solver: str, tol: float | None, max_iter: int | None) -> Limits:
    """Return the given limits, with the solver's own for any that is None."""
    default = DEFAULT_LIMITS[solver]
    return Limits(
        default.tol if tol is None else tol, default.max_iter if max_iter is None else max_iter
    )


class Stop(Enum):
    """A status and its message. Messages hold no numbers, so that equal causes can be grouped."""

    CONVERGED = "converged", ""
    OUT_OF_ITERATIONS = (
        "max_iter",
        "The solver reached max_iter before it met tol: raise max_iter, tol or C, "
        "or standardize the features.",
    )
    STILL_DESCENDING = (
        "max_iter",
        "The objective was still falling by more than tol at max_iter: raise max_iter or alpha.",
    )
    STILL_OSCILLATING = (
        "max_iter",
        "The objective was still oscillating at max_iter: lower alpha or raise max_iter.",
    )
    STALLED = (
        "max_iter",
        "The columns are so nearly collinear that the solver could not settle: raise C, or lower "
        "l1_ratio.",
    )
    SEPARABLE = (
        "separable",
        "A plane separates some or all of the training rows by class, so C=0 has no finite "
        "optimum and the size of the coefficients is arbitrary: set C above 0.",
    )
    DIVERGED = (
        "diverged",
        "The objective rose or oscillated without settling, because the learning rate is too "
        "high: lower alpha, or standardize the features.",
    )
    OVERFLOWED = (
        "diverged",
        "The features are too large for the solver's arithmetic: standardize them.",
    )

    def __init__(self, status: str, message: str) -> None:
        self.status, self.message = status, message


class Solution(NamedTuple):
    """Where a solver ended, and how it got there."""

    theta: np.ndarray
    curve: list[float]  # the objective at the start and after each iteration
    stop: Stop


@dataclass(frozen=True)
class LinearFit:
    """The coefficients for one strength of the penalty, and how their solver fared."""

    coef: np.ndarray  # (classes, features) for more than two classes, else (1, features)
    intercept: np.ndarray
    stop: Stop
    seconds: float
    solver: str = "direct"
    # The objective, penalty included, at the start and after each iteration, if there are any.
    loss_curve: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def status(self) -> str:
        """converged, max_iter, separable or diverged."""
        return self.stop.status

    @property
    def message(self) -> str:
        """The cause and the remedy; empty if converged."""
        return self.stop.message

    @property
    def loss(self) -> float:
        return float(self.loss_curve[-1])

    @property
    def n_iter(self) -> int:
        return len(self.loss_curve) - 1
