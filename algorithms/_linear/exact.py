"""The loop of the exact solvers: step, search along the step, stop at the optimum."""

from typing import NamedTuple

import numpy as np

from algorithms._linear.curvature import ColumnCurvature, Curvature, HessianCurvature
from algorithms._linear.loss import Loss, Point, make_loss
from algorithms._linear.solution import Solution, Stop

# A column this many deviations from 0 would lose its variance to rounding in the Hessian.
FAR_OFF_CENTRE = 100.0

NO_GAIN = 1e-21  # a promised fall in the objective that is only the gradient's rounding
FLAT = 1e-10  # a fall that no longer moves any margin, if the optimum is finite
MAX_BACKTRACKS = 40


class _Position(NamedTuple):
    """A Point, with the objective and its gradient under the current penalty."""

    point: Point
    objective: float
    gradient: np.ndarray


class ExactSolver:
    """Solves for one strength after another, each from where the last one ended."""

    def __init__(self, loss: Loss, name: str, tol: float, max_iter: int) -> None:
        self.tol, self.max_iter = tol, max_iter
        self.loss, self._offsets, means, variances = _centred_if_needed(loss)
        self._overflows = not np.isfinite(variances).all()
        self._units = np.tile(np.append(np.sqrt(np.maximum(variances, 1)), 1), loss.shape[0])
        self._curvature: Curvature = (
            HessianCurvature(self.loss)
            if name == "newton"
            else ColumnCurvature(self.loss, means, variances)
        )
        self._point = self.loss.at(self.loss.intercepts_only())
        self._penalty = self.loss.penalty(0.0)

    def solve(self, strength: float) -> Solution:
        if self._overflows:
            return Solution(self._point.theta, [self._point.loss], Stop.OVERFLOWED)
        self._penalty = self.loss.penalty(strength)
        self._curvature.set_penalty(self._penalty)
        theta, curve, stop = self._minimise(_Separation(self.loss) if strength == 0 else None)
        return Solution(self._in_original_terms(theta), curve, stop)

    def _minimise(self, separation: "_Separation | None") -> Solution:
        here = self._position(self._point)
        curve, stop, theta, stuck = (
            [here.objective],
            Stop.OUT_OF_ITERATIONS,
            here.point.theta,
            False,
        )
        while len(curve) <= self.max_iter:
            step = self._curvature.step(here.point, here.gradient)
            gain = -float(here.gradient.dot(step))
            if abs(gain) < NO_GAIN or self._is_within_tolerance(step, theta):
                # So near the optimum the quadratic model is exact: no need to look at the data.
                theta, stop = theta + step, Stop.CONVERGED
                curve.append(here.objective - gain / 2)
                break
            there = self._search(here, step, gain) if gain > 0 else None
            if there is None:
                if stuck:  # even with fresh curvature, so rounding is all that is left
                    stop = Stop.CONVERGED
                    break
                self._curvature.forget()
                stuck = True
                continue
            self._curvature.learn(here.point, there.point)
            here, theta, stuck = there, there.point.theta, False
            curve.append(here.objective)
            if separation and separation.is_complete(here.point, curve[-2]):
                return Solution(theta, curve, Stop.SEPARABLE)
        self._point = here.point
        if separation and separation.is_partial(here.point):
            stop = Stop.SEPARABLE
        return Solution(theta, curve, stop)

    def _position(self, point: Point) -> _Position:
        pull = self._penalty * point.theta
        return _Position(
            point, point.loss + float(pull.dot(point.theta)) / 2, point.gradient + pull
        )

    def _is_within_tolerance(self, step: np.ndarray, theta: np.ndarray) -> bool:
        """Relative for large parameters, and stricter for those of widely spread columns."""
        return bool((np.abs(step) <= self.tol * np.maximum(np.abs(theta), 1 / self._units)).all())

    def _search(self, here: _Position, step: np.ndarray, gain: float) -> _Position | None:
        """Shorten the step until it descends."""
        length = 1.0
        for _ in range(MAX_BACKTRACKS):
            there = self._position(self.loss.at(here.point.theta + length * step))
            fall, slope = here.objective - there.objective, float(there.gradient.dot(step))
            # Close to the optimum the fall is lost in rounding, but the slope still tells.
            if fall >= 1e-4 * length * gain or (
                fall > -1e-12 * here.objective and slope < gain / 2
            ):
                return there
            to_zero_slope = gain / (gain + slope) if slope > 0 else 0.1
            length *= min(max(to_zero_slope, 0.1), 0.5)
        return None

    def _in_original_terms(self, theta: np.ndarray) -> np.ndarray:
        table = theta.reshape(self.loss.shape).copy()
        if self._offsets is not None:
            table[:, -1] -= table[:, :-1] @ self._offsets
        return table.ravel()


class _Separation:
    """Watches an unpenalised fit for the signs that it has no finite optimum."""

    def __init__(self, loss: Loss) -> None:
        self._loss = loss
        self._flat_from: Point | None = None

    def is_complete(self, point: Point, previous_loss: float) -> bool:
        """Every row is on its own side, so scaling the parameters up always helps."""
        if self._flat_from is None or self._flat_from.loss - point.loss > 100 * FLAT:
            self._flat_from = point if previous_loss - point.loss < FLAT else None
        return point.loss < np.log(2) and bool(self._loss.margins(point.theta).min() > 0)

    def is_partial(self, point: Point) -> bool:
        """Some rows were still running away from the boundary after the loss had levelled off."""
        if self._flat_from is None:
            return False
        drift = self._loss.margins(point.theta) - self._loss.margins(self._flat_from.theta)
        return bool(drift.max() > 1)


def _centred_if_needed(loss: Loss) -> tuple[Loss, np.ndarray | None, np.ndarray, np.ndarray]:
    """The loss to work on, what was taken off its columns, and their means and variances."""
    means, variances = _moments(loss.X)
    if not (means**2 > FAR_OFF_CENTRE**2 * variances).any():
        return loss, None, means, variances
    constant = np.ptp(loss.X, axis=0) == 0
    offsets = np.where(constant, loss.X[0], means)  # a mean may miss a constant by rounding
    X = loss.X - offsets
    centred = make_loss(X, loss.y, max(loss.shape[0], 2), loss.class_weight)
    return centred, offsets, *_moments(X)


def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means = np.ones(len(X)) @ X / len(X)
    return means, np.maximum(np.einsum("ij,ij->j", X, X) / len(X) - means**2, 0)
