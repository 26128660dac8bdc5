"""Estimating how far from the optimum an exact solver's next step will land.

A step's *size* is its largest change to a parameter: relative where the parameter is large, and
stricter where its column is widely spread.
"""

from itertools import pairwise

import numpy as np

from algorithms._linear.columns import Columns

FAST = 0.03  # once Newton steps shrink by this factor, they go on doing so
SAFETY = 10  # by which an estimate must undercut `tol`

# A step misses the directions in which its solver overrates the curvature. At worst only the
# penalty curves them; this caps, as a multiple of the step, how far that worry is taken.
DOUBT = 10_000


class StoppingRule:
    """Tells from the sizes of a solver's steps when it is within `tol` of the optimum."""

    def __init__(self, solver: str, tol: float, columns: Columns, outputs: int) -> None:
        self._solver, self._tol = solver, tol
        spreads = np.append(np.sqrt(np.maximum(columns.variances, 1)), 1)
        self._smallest_scale = np.tile(1 / spreads, outputs)
        self._sizes: list[float] = []
        self._from_last_optimum = False
        self._opening: list[float] = []  # the first two sizes of the last such fit that took two

    def size(self, step: np.ndarray, theta: np.ndarray) -> float:
        return (np.abs(step) / np.maximum(np.abs(theta), self._smallest_scale)).max()

    def start_fit(self, from_last_optimum: bool) -> None:
        self._sizes, self._from_last_optimum = [], from_last_optimum
        if not from_last_optimum:
            self._opening = []

    def is_last(
        self, step: np.ndarray, theta: np.ndarray, gradient: np.ndarray, penalty: float
    ) -> bool:
        """Whether `theta + step` should be well within `tol` of the optimum."""
        size = self.size(step, theta)
        self._sizes.append(size)
        if self._from_last_optimum and len(self._sizes) == 2:
            self._opening = self._sizes.copy()
        if self._solver == "newton" and SAFETY * self._newton_miss() <= self._tol:
            return True
        if SAFETY * size > self._tol:
            return False
        # The worst case is seldom reached, so it needs less of a margin.
        at_worst = self.size(gradient, theta) / penalty if penalty > 0 else np.inf
        return min(SAFETY / 2 * at_worst, DOUBT * size) <= self._tol

    def is_last_exact_step(self) -> bool:
        """`is_last`'s step again, if its Hessian was fresh: it misses by a multiple of its square.

        The step before it shows the multiple.
        """
        if len(self._sizes) < 2 or not self._sizes[-1] < FAST * self._sizes[-2]:
            return False
        before, size = self._sizes[-2:]
        return 2 * SAFETY * max(size / before**2, 1) * size**2 <= self._tol

    def _newton_miss(self) -> float:
        """Infinite unless the Hessian has just proved accurate."""
        size, evidence = self._sizes[-1], self._sizes[-3:]
        if len(evidence) == 1:
            evidence = self._opening
        if not evidence or not all(later < FAST * earlier for earlier, later in pairwise(evidence)):
            return np.inf
        if len(self._sizes) > 1:
            return FAST * size
        # Along a path, a first step misses by about the share that the last one did, or by more
        # if it is longer.
        first, miss = evidence
        return miss * max(size / first, (size / first) ** 2)
