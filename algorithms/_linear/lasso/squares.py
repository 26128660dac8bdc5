"""The lasso and the elastic net for a numeric target: `|y - Xw|² / 2` plus the penalty.

X and y are centred. The problem is solved on the Gram matrix of a *working set* of columns. That
is all of them in a tall table. In a wide one it grows by the columns that most want to enter.
"""

import numpy as np

from algorithms._linear.lasso.dual import solve_dual
from algorithms._linear.lasso.quadratic import Quadratic, places_in_order

FEW_COLUMNS = 200  # whose Gram matrix is cheaper than choosing among them
FIRST_COLUMNS = 32
TIED = 0.999  # of the penalty: a column pulled this hard may tie with one that has entered
LONGEST_STRIDE = 4.0  # the most that the penalty falls, as a factor, between two solutions
STRIDES = 12  # below so many, the penalty is too faint to change which columns enter


class ElasticNetPath:
    """Solves for one strength after another, strongest first, each from the last solution."""

    def __init__(self, X: np.ndarray, y: np.ndarray, l1_ratio: float) -> None:
        rows, width = X.shape
        self._X, self._y, self._l1_ratio = X, y, l1_ratio
        self._products = y @ X
        self._working = np.arange(width if width <= max(rows, FEW_COLUMNS) else 0)
        gram = X.T @ X if len(self._working) else np.empty((0, 0))
        self._quadratic = Quadratic(gram, float(np.linalg.norm(y)))
        self._coef, self._places = np.zeros(width), places_in_order(width)
        # Above this strength, every coefficient is 0.
        self._strongest = self._strength = float(np.abs(self._products).max()) / l1_ratio

    def solve(self, strength: float) -> tuple[np.ndarray, bool]:
        """The coefficients, and whether they are the optimum."""
        if len(self._working) < len(self._coef):
            # A long fall would let in far more columns than stay.
            floor = max(strength, self._strongest / LONGEST_STRIDE**STRIDES)
            while floor < self._strength / LONGEST_STRIDE < np.inf:
                self._solve(self._strength / LONGEST_STRIDE)
        reached = self._solve(strength)
        return self._coef, reached

    def _solve(self, strength: float) -> bool:
        l1, l2 = strength * self._l1_ratio, strength * (1 - self._l1_ratio)
        fall, self._strength = strength / self._strength if self._strength else 1.0, strength
        if l2 > 0 and np.count_nonzero(self._coef) > max(len(self._y), FEW_COLUMNS):
            residuals = fall * (self._y - self._X @ self._coef)
            coef = solve_dual(self._X, self._y, l1, l2, residuals)
            if coef is not None:
                self._coef = coef
                return True
        if len(self._working) < len(self._coef):  # the dual may have let in others
            self._admit(np.setdiff1d(np.flatnonzero(self._coef), self._working))
        while True:
            reached = self._solve_on_working_set(l1, l2)
            if len(self._working) == len(self._coef):
                return reached
            pulls = np.abs((self._y - self._X @ self._coef) @ self._X)
            pulls[self._working] = 0
            wanting = np.flatnonzero(pulls > TIED * l1)
            if not len(wanting):
                return reached
            room = max(FIRST_COLUMNS, np.count_nonzero(self._coef) // 2)
            self._admit(wanting[np.argsort(-pulls[wanting], kind="stable")[:room]])

    def _solve_on_working_set(self, l1: float, l2: float) -> bool:
        working, start, width = self._working, self._coef[self._working], len(self._coef)
        gradient = self._quadratic.matrix @ start - self._products[working]
        self._coef = np.zeros(width)
        self._coef[working], reached = self._quadratic.minimise(
            start,
            gradient,
            np.full(len(working), l1),
            np.full(len(working), l2),
            self._places[working],
        )
        return reached

    def _admit(self, columns: np.ndarray) -> None:
        if len(columns):
            self._working = np.append(self._working, columns)
            self._quadratic.grow(self._X[:, columns].T @ self._X[:, self._working])
