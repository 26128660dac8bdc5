"""The loop of the exact solvers: propose a step, search along it, stop near the optimum.

A step's *gain* is -gradient · step, twice the fall in the objective that the quadratic model
promises.
"""

from typing import NamedTuple

import numpy as np

from algorithms._linear.columns import describe
from algorithms._linear.curvature import ColumnCurvature, Curvature, HessianCurvature
from algorithms._linear.loss import Loss, Point
from algorithms._linear.separation import SeparationWatch
from algorithms._linear.solution import Solution, Stop
from algorithms._linear.stopping import StoppingRule
from algorithms._linear.trail import Trail

NO_GAIN = 1e-20  # what rounding in the gradient can promise by itself
MAX_BACKTRACKS = 40

# Over a shorter way, the quadratic model finds the next optimum better than the Trail does.
LONG_LEAP = 1e-4


class _Position(NamedTuple):
    """A Point, with the objective and its gradient under the current penalty."""

    point: Point
    objective: float
    gradient: np.ndarray


class ExactSolver:
    """Solves for one strength after another, each from where the last one ended."""

    def __init__(self, loss: Loss, name: str, tol: float, max_iter: int) -> None:
        self._max_iter = max_iter
        self._columns = columns = describe(loss.X)
        if columns.offsets is not None:
            loss = loss.with_features(columns.X)
        self.loss = loss
        self._stopping = StoppingRule(name, tol, columns, loss.shape[0])
        self._curvature: Curvature = (
            HessianCurvature(loss) if name == "newton" else ColumnCurvature(loss, columns)
        )
        self._point = loss.at(loss.intercepts_only())
        self._penalty = loss.penalty(0.0)
        self._trail = Trail()

    def solve(self, strength: float) -> Solution:
        if not np.isfinite(self._columns.variances).all():
            return Solution(self._point.theta, [self._point.loss], Stop.OVERFLOWED)
        self._penalty = self.loss.penalty(strength)
        self._curvature.set_penalty(self._penalty)
        self._stopping.start_fit(from_last_optimum=len(self._trail) > 0)
        here = self._position(self._point)
        if strength == 0:
            watch = SeparationWatch(self.loss)
            solution = self._minimise(here, watch)
            if watch.is_partial(self._point):
                solution = solution._replace(stop=Stop.SEPARABLE)
        else:
            solution = self._minimise(self._leap(here, self._trail.extend(strength)))
            self._trail.add(strength, solution.theta)
        table = self._columns.restore(solution.theta.reshape(self.loss.shape))
        return solution._replace(theta=table.ravel())

    def _leap(self, here: _Position, guess: np.ndarray | None) -> _Position:
        """Start from the guess, if it is far away and better."""
        theta = here.point.theta
        if guess is None or self._stopping.size(guess - theta, theta) < LONG_LEAP:
            return here
        there = self._position(self.loss.at(guess))
        if not there.objective < here.objective:
            return here
        self._curvature.learn_from_leap(here.point, there.point)
        self._stopping.start_fit(from_last_optimum=False)
        self._point = there.point
        return there

    def _minimise(self, here: _Position, watch: SeparationWatch | None = None) -> Solution:
        curve, idle = [here.objective], 0
        for iteration in range(self._max_iter):
            theta = here.point.theta
            step = self._curvature.step(here.point, here.gradient)
            gain = -float(here.gradient.dot(step))
            idle += gain < NO_GAIN
            is_last = self._stopping.is_last(step, theta, here.gradient, self._penalty[0])
            if is_last or idle > 3 + iteration / 4:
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
