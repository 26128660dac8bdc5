"""A quadratic under an elastic-net penalty, which keeps its factor from one minimum to the next."""

from functools import cache

import numpy as np

from algorithms._linear.lasso import active_set

# How much more the last column is charged than the first, to break ties: this many times the
# rounding in a slope for each parameter, within these shares of the penalty.
TIE_BREAK = 20
TIE_BREAK_SHARES = 1e-7, 0.1


class Quadratic:
    """A gradient's rounding errors go with `residual_size` times the root of the diagonal."""

    def __init__(self, matrix: np.ndarray, residual_size: float = 1.0) -> None:
        self.matrix, self._residual_size = matrix, residual_size
        self._factor = np.empty_like(matrix)
        self._members = np.arange(len(matrix))
        self._count = 0
        self._l2 = np.zeros(len(matrix))  # on the diagonal of what is factorised

    def grow(self, rows: np.ndarray) -> None:
        """Add parameters, given their rows of the larger matrix."""
        old, new = len(self.matrix), rows.shape[1]
        self.matrix = np.vstack([np.hstack([self.matrix, rows[:, :old].T]), rows])
        factor, count = np.empty((new, new)), self._count
        factor[:count, :count] = self._factor[:count, :count]
        self._factor, self._members = factor, np.append(self._members, np.arange(old, new))

    def minimise(
        self,
        start: np.ndarray,
        gradient: np.ndarray,
        l1: np.ndarray,
        l2: np.ndarray,
        places: np.ndarray,
    ) -> tuple[np.ndarray, bool]:
        """The minimum, and whether it was reached. `gradient` is the unpenalised one at `start`.

        Under a pure L1 penalty, collinear columns leave many minima. Those with lower `places`
        are then preferred, so that the answer does not depend on the start.
        """
        if self._count and (l2[: len(self._l2)] != self._l2).any():
            self._count = 0
        self._l2, theta, gradient = l2, start.copy(), gradient + l2 * start
        strongest = l1.max(initial=0)
        if strongest == 0 or np.count_nonzero(l2):
            return theta, self._descend(theta, gradient, l1)
        rounding = active_set.ROUNDING * self._residual_size * self.matrix.diagonal().max() ** 0.5
        least, most = TIE_BREAK_SHARES
        share = min(max(TIE_BREAK * rounding * len(theta) / strongest, least), most)
        charges = 1 + share * places
        self._descend(theta, gradient, l1 * charges)
        # Take the charges off again, and let in only a column that they alone kept out.
        allowed = (theta != 0) | (l1 == 0)
        while True:
            reached = self._descend(theta, gradient, np.where(allowed, l1, np.inf))
            wanting = ~allowed & (np.abs(gradient) > l1 + rounding)
            if not np.count_nonzero(wanting):
                return theta, reached
            allowed[np.argmax(wanting * np.abs(gradient) / charges)] = True

    def _descend(self, theta: np.ndarray, gradient: np.ndarray, l1: np.ndarray) -> bool:
        problem = self.matrix, l1, self._l2, theta, gradient, self._residual_size
        self._count, reached = active_set.minimise(
            *problem, self._factor, self._members, self._count, np.empty((3, len(theta)))
        )
        return reached


def places_in_order(count: int) -> np.ndarray:
    """Rising from 0 to 1, unevenly, or two pairs of columns would often tie in turn."""
    order = np.arange(count, dtype=float)
    return (order + 0.9 * np.abs(np.sin(order**2))) / count


@cache
def compile_kernel() -> None:
    """Compile the kernel, or load it from the cache, by using it on one parameter."""
    one = np.ones(1)
    Quadratic(np.eye(1)).minimise(one, one, one, one, one)
