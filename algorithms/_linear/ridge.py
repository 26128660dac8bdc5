"""Ridge regression, `|y - Xw|² / 2 + C |w|² / 2`, for any C from one decomposition.

X and y are centred.
"""

from functools import cached_property

import numpy as np

# The Gram matrix squares the condition number. Past this, too few digits would be left.
WORST_CONDITION = 1e8
SOLVES_PER_DIAGONALISATION = 8  # in cost


class RidgePath:
    """Works on the Gram matrix of the columns, or of the rows if they are fewer."""

    def __init__(self, X: np.ndarray, y: np.ndarray, fits: int) -> None:
        self._X, self._y, self._fits = X, y, fits
        self._is_wide = X.shape[1] > len(X)
        self._gram: np.ndarray = X @ X.T if self._is_wide else X.T @ X
        self._products: np.ndarray = y if self._is_wide else y @ X

    def solve(self, strength: float) -> tuple[np.ndarray, bool]:
        """The coefficients, and that they are the optimum. Among several, the shortest."""
        gram, products = self._gram, self._products
        if self._fits < SOLVES_PER_DIAGONALISATION and gram.trace() < WORST_CONDITION * strength:
            solution = np.linalg.solve(gram + strength * np.eye(len(gram)), products)
        else:
            values, vectors = self._diagonalised
            if values[-1] >= WORST_CONDITION * (values[0] + strength):
                return self._solve_carefully(strength), True
            solution = vectors @ (products @ vectors / (values + strength))
        return solution @ self._X if self._is_wide else solution, True

    @cached_property
    def _diagonalised(self) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.eigh(self._gram)

    def _solve_carefully(self, strength: float) -> np.ndarray:
        """By orthogonal transformations alone, which columns in very unlike units survive."""
        basis, design, target = self._reduced
        rank = len(target)
        stacked = np.block([[design, target[:, None]], [strength**0.5 * np.eye(rank, rank + 1)]])
        triangle = np.asarray(np.linalg.qr(stacked, mode="r"))[:rank]
        return basis @ np.linalg.solve(triangle[:, :-1], triangle[:, -1])

    @cached_property
    def _reduced(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An orthonormal basis of the directions that the rows span, and the problem in it."""
        both = np.asarray(np.linalg.qr(np.column_stack([self._X, self._y]), mode="r"))
        lengths = np.linalg.norm(both[:, :-1], axis=0)
        # Collinearity is judged on columns of equal length, or a small unit would pass for it.
        unit_columns = both[:, :-1] / np.where(lengths > 0, lengths, 1)
        left, values, right = np.linalg.svd(unit_columns, full_matrices=False)
        kept = values > values[0] * max(*self._X.shape, 1e3) * np.finfo(float).eps
        spanned = (values[kept, None] * right[kept] * lengths).T
        longest_first = np.argsort(-lengths, kind="stable")
        basis = np.empty_like(spanned)
        basis[longest_first], triangle = np.linalg.qr(spanned[longest_first])
        return basis, triangle.T, both[:, -1] @ left[:, kept]
