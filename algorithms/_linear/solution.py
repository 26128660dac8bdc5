"""What a solver hands back, and the ways in which it can stop."""

from enum import Enum
from typing import NamedTuple

import numpy as np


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
    theta: np.ndarray
    curve: list[float]  # the objective at the start and after each iteration
    stop: Stop
