"""The loop of the exact solvers: propose a step, search along it, stop near the optimum.

A step's *size* is its largest change to a parameter: relative where the parameter is large, and
stricter where its column is widely spread. Its *gain* is -gradient · step, twice the fall in the
objective that the quadratic model promises.
"""

from typing import NamedTuple

import numpy as np

from algorithms._linear.columns import describe
from algorithms._linear.curvature import ColumnCurvature, Curvature, HessianCurvature
from algorithms._linear.loss import Loss, Point, make_loss
from algorithms._linear.separation import SeparationWatch
from algorithms._linear.solution import Solution, Stop

NO_GAIN = 1e-20  # what rounding in the gradient can promise by itself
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
        self._columns = columns = describe(loss.X)
        if columns.offsets is not None:
            loss = make_loss(columns.X, loss.y, max(loss.shape[0], 2), loss.class_weight)
        self.loss = loss
        spreads = np.append(np.sqrt(np.maximum(columns.variances, 1)), 1)
        self._smallest_scale = np.tile(1 / spreads, loss.shape[0])
        self._curvature: Curvature = (
            HessianCurvature(loss) if name == "newton" else ColumnCurvature(loss, columns)
        )
        self._point = loss.at(loss.intercepts_only())
        self._penalty = loss.penalty(0.0)
        self._longest_run = 0
        # The sizes of the first two steps in the last warm-started fit that took two.
        self._opening: list[float] = []

    def solve(self, strength: float) -> Solution:
        if not np.isfinite(self._columns.variances).all():
            return Solution(self._point.theta, [self._point.loss], Stop.OVERFLOWED)
        self._penalty = self.loss.penalty(strength)
        self._curvature.set_penalty(self._penalty)
        watch = SeparationWatch(self.loss) if strength == 0 else None
        solution = self._minimise(watch)
        if watch and watch.is_partial(self._point):
            solution = solution._replace(stop=Stop.SEPARABLE)
        return solution._replace(theta=self._for_original_columns(solution.theta))

    def _minimise(self, watch: SeparationWatch | None) -> Solution:
        here = self._position(self._point)
        curve, sizes, idle = [here.objective], [], 0
        for iteration in range(self.max_iter):
            theta = here.point.theta
            step = self._curvature.step(here.point, here.gradient)
            gain = -float(here.gradient.dot(step))
            sizes.append((np.abs(step) / np.maximum(np.abs(theta), self._smallest_scale)).max())
            idle += gain < NO_GAIN
            if self._is_last_step(sizes) or idle > 3 + iteration / 4:
                # The quadratic model is exact this near the optimum: no need to read the data.
                return Solution(theta + step, [*curve, here.objective - gain / 2], Stop.CONVERGED)
            before, here = here, self._advance(here, step, gain)
            idle += here is before
            self._point = here.point
            curve.append(here.objective)
            if watch:
                watch.observe(before.point, here.point)
                if watch.is_complete(here.point):
                    return Solution(here.point.theta, curve, Stop.SEPARABLE)
        return Solution(here.point.theta, curve, Stop.OUT_OF_ITERATIONS)

    def _is_last_step(self, sizes: list[float]) -> bool:
        """Whether the newest step of this fit should land within `tol` of the optimum."""
        error = sizes[-1]
        if len(sizes) == 2 and self._longest_run > 1:
            self._opening = sizes.copy()
        elif len(sizes) == 1 and self._opening:
            # Along a path, a first step misses by about the share that the last one did, or
            # by more if it is longer.
            first, miss = self._opening
            error = min(error, miss * max(error / first, (error / first) ** 2))
        # A step understates the distance left by up to the condition number, and the number of
        # iterations that a fit takes grows as its square root.
        self._longest_run = max(self._longest_run, len(sizes))
        return error * max(10, (self._longest_run / 12) ** 2) <= self.tol

    def _advance(self, here: _Position, step: np.ndarray, gain: float) -> _Position:
        there = self._search(here, step, gain) if gain > 0 else None
        if there is None:
            self._curvature.forget()
            return here
        self._curvature.learn(here.point, there.point)
        return there

    def _search(self, here: _Position, step: np.ndarray, gain: float) -> _Position | None:
        """Shorten the step until it descends."""
        length = 1.0
        for _ in range(MAX_BACKTRACKS):
            there = self._position(self.loss.at(here.point.theta + length * step))
            fall, slope = here.objective - there.objective, float(there.gradient.dot(step))
            # Close to the optimum the fall is lost in rounding, but the slope still tells.
            level = fall > -1e-12 * here.objective
            if fall >= 1e-4 * length * gain or (level and slope < gain / 2):
                return there
            to_zero_slope = gain / (gain + slope) if slope > 0 else 0.1
            length *= min(max(to_zero_slope, 0.1), 0.5)
        return None

    def _position(self, point: Point) -> _Position:
        pull = self._penalty * point.theta
        objective = point.loss + float(pull.dot(point.theta)) / 2
        return _Position(point, objective, point.gradient + pull)

    def _for_original_columns(self, theta: np.ndarray) -> np.ndarray:
        if self._columns.offsets is None:
            return theta
        table = theta.reshape(self.loss.shape).copy()
        table[:, -1] -= table[:, :-1] @ self._columns.offsets
        return table.ravel()
