"""What the exact solvers know of the objective's curvature, and the steps that it suggests.

Both correct a first guess at the inverse Hessian by the secants of their recent steps, as
L-BFGS does. They differ in the guess: `lbfgs` has the columns' means and variances, `newton` the
true Hessian at this or a recent point. What is remembered concerns the loss alone, so it stays
valid when the penalty changes along a path.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from algorithms._linear.columns import Columns
from algorithms._linear.loss import Loss, Point

MEMORY = 50  # secants
# Where a Hessian costs only a gradient or two, going through many secants would cost more.
CHEAP_HESSIAN, FEW_SECANTS = 2, 3

# As the classes draw apart, curvature falls with the loss. A secant from where the loss was this
# many times higher misleads more than it helps.
STALE = 1.5

QUADRATIC = 0.02  # how far from symmetric the curvature that two secants imply may be

# Eigenvalues under this share of the largest are rounding: the columns are collinear.
NEGLIGIBLE = 1e-13


class _Secant(NamedTuple):
    move: np.ndarray
    change: np.ndarray  # in the objective's gradient
    product: float  # of the two
    loss: float  # where the move began


def _conjugate(
    move: np.ndarray, change: np.ndarray, last: _Secant
) -> tuple[np.ndarray, np.ndarray]:
    """Take out what the last secant already says, if one quadratic explains both.

    The new secant then does not overwrite the last, which gives whole steps the convergence of
    exact line searches.
    """
    forth, back, both = (
        move.dot(last.change),
        change.dot(last.move),
        move.dot(change) * last.product,
    )
    if (forth - back) ** 2 < QUADRATIC**2 * both and forth * back < 0.99 * both:
        return move - forth / last.product * last.move, change - back / last.product * last.change
    return move, change


def two_loop(
    gradient: np.ndarray, secants: list[_Secant], first_guess: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The L-BFGS step, by the two-loop recursion."""
    step, shares = -gradient, []
    for move, change, product, _ in reversed(secants):
        shares.append(move.dot(step) / product)
        step -= shares[-1] * change
    step = first_guess(step)
    for move, change, product, _ in secants:
        step += (shares.pop() - change.dot(step) / product) * move
    return step


class Curvature(ABC):
    """An estimate of the objective's Hessian, which turns a gradient into a step."""

    def __init__(self, loss: Loss) -> None:
        self.loss = loss
        self._penalty = np.zeros(loss.size)
        self._secants: list[_Secant] = []
        self._memory = MEMORY

    def set_penalty(self, penalty: np.ndarray) -> None:
        secants, shift = self._secants, penalty - self._penalty
        self._secants, self._penalty = [], penalty
        for move, change, _, loss in secants:
            self._remember(move, change + shift * move, loss)

    def learn(self, before: Point, after: Point) -> None:
        self._secants = [old for old in self._secants if old.loss < STALE * after.loss]
        move = after.theta - before.theta
        change = after.gradient - before.gradient + self._penalty * move
        if self._secants:
            move, change = _conjugate(move, change, self._secants[-1])
        self._remember(move, change, before.loss)

    def forget(self) -> None:
        """Start afresh, after a step that led nowhere."""
        self._secants = []

    def learn_from_leap(self, before: Point, after: Point) -> None:
        """A long move that was no step of this model's."""
        self.learn(before, after)

    def step(self, point: Point, gradient: np.ndarray) -> np.ndarray:
        """The move to the minimum of the quadratic model."""
        step = two_loop(gradient, self._secants, self._first_guess)
        table = step.reshape(self.loss.shape)
        if len(table) > 1:
            # The optimum sums to 0 over the classes. Secants would magnify any rounding that
            # strays from that, since the loss is blind to it.
            table -= table.sum(axis=0) / len(table)
        return step

    def _remember(self, move: np.ndarray, change: np.ndarray, loss: float) -> None:
        product = move.dot(change)
        if product > 0:  # as convexity promises, but for rounding
            self._secants.append(_Secant(move, change, product, loss))
            del self._secants[: -self._memory]

    @abstractmethod
    def _first_guess(self, vector: np.ndarray) -> np.ndarray:
        """A guess at the inverse Hessian, times `vector`."""


class ColumnCurvature(Curvature):
    """Takes the columns to be uncorrelated, which undoes their units and offsets."""

    def __init__(self, loss: Loss, columns: Columns) -> None:
        super().__init__(loss)
        self._means, self._variances = columns.means, np.append(columns.variances, 1.0)
        self._row_curvature = 0.25  # a typical p (1 - p)
        self._free: np.ndarray | bool = True  # the table of parameters that may move

    def learn(self, before: Point, after: Point) -> None:
        super().learn(before, after)
        move = after.theta - before.theta
        centred = move.reshape(self.loss.shape).copy()
        centred[:, -1] += centred[:, :-1] @ self._means
        seen = move.dot(after.gradient - before.gradient) / (centred**2 @ self._variances).sum()
        if 0 < seen < np.inf:
            self._row_curvature = seen

    def _first_guess(self, vector: np.ndarray) -> np.ndarray:
        """`_solve`, scaled to agree with the newest secant."""
        if not self._secants:
            return self._solve(vector)
        _, change, product, _ = self._secants[-1]
        return self._solve(vector) * (product / change.dot(self._solve(change)))

    def _solve(self, vector: np.ndarray) -> np.ndarray:
        table = vector.reshape(self.loss.shape).copy()
        diagonal = self._row_curvature * self._variances + self._penalty[: len(self._variances)]
        table[:, :-1] -= table[:, -1:] * self._means
        table /= np.where(self._free & (diagonal > 0), diagonal, np.inf)
        table[:, -1] -= table[:, :-1] @ self._means
        return table.ravel()


class HessianCurvature(Curvature):
    """Keeps a Hessian until the slow steps taken with it have cost half as much as a new one."""

    SLOW = 0.03  # a step that leaves more than this share of the gradient

    def __init__(self, loss: Loss) -> None:
        super().__init__(loss)
        self.price = hessian_price(loss)
        if self.price < CHEAP_HESSIAN:
            self._memory = FEW_SECANTS
        self._hessian: np.ndarray | None = None
        self._inverse: np.ndarray | None = None
        self._slow_steps = 0
        self._last_gain = np.inf

    def set_penalty(self, penalty: np.ndarray) -> None:
        super().set_penalty(penalty)
        self._inverse, self._last_gain = None, np.inf

    def forget(self) -> None:
        super().forget()
        self._hessian, self._inverse, self._slow_steps = None, None, 0

    def learn_from_leap(self, before: Point, after: Point) -> None:
        self._slow_steps += 1
        if self._slow_steps >= self.price / 2:
            self.forget()
        else:
            self.learn(before, after)

    def step(self, point: Point, gradient: np.ndarray) -> np.ndarray:
        if self._hessian is None:
            self._hessian = self.loss.hessian(point.theta)
        step = super().step(point, gradient)
        gain = -gradient.dot(step)
        self._slow_steps += gain > self.SLOW**2 * self._last_gain
        self._last_gain = gain
        if self._slow_steps >= self.price / 2:
            self.forget()
            self._last_gain = np.inf
            return self.step(point, gradient)
        return step

    def _first_guess(self, vector: np.ndarray) -> np.ndarray:
        if self._inverse is None:
            assert self._hessian is not None
            self._inverse = _invert(self._hessian, self._penalty, self.loss.shape[0])
        return self._inverse @ vector


def hessian_price(loss: Loss, columns: int | None = None) -> float:
    """Roughly how many gradients a Hessian and its inverse cost, from counts of operations.

    `columns` narrows the Hessian to so many, the intercept's among them.
    A clock would be more exact, but then the same data would not always give the same bits.
    """
    outputs, width = loss.shape
    gradient = 2e6 + loss.rows * (25 * width + outputs * (4 * width + 150))
    size = outputs * (columns or width)
    hessian = loss.rows * size * (size + 60) + 3 * size**3
    return hessian / gradient


def _invert(hessian: np.ndarray, penalty: np.ndarray, outputs: int) -> np.ndarray:
    """The inverse of the penalised Hessian, or its pseudo-inverse if it may be singular."""
    matrix = hessian.copy()
    matrix.ravel()[:: len(matrix) + 1] += penalty
    diagonal = matrix.diagonal()
    if outputs > 1:
        diagonal = diagonal.reshape(outputs, -1).mean(axis=0)
        # Adding one vector to every class changes no probability. No gradient points that way,
        # so any curvature given to those directions only serves to make the matrix regular.
        by_class = matrix.reshape(outputs, len(diagonal), outputs, len(diagonal))
        by_class += np.diag(diagonal / outputs)[:, None, :]
    if penalty[0] > 1e3 * NEGLIGIBLE * diagonal.max():
        return np.linalg.inv(matrix)
    scale = np.tile(np.where(diagonal > 0, diagonal, np.inf) ** -0.5, outputs)
    values, vectors = np.linalg.eigh(matrix * scale * scale[:, None])
    kept = values > NEGLIGIBLE * values[-1]
    vectors = vectors[:, kept] * scale[:, None]
    return (vectors / values[kept]) @ vectors.T
