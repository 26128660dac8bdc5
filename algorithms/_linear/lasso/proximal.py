"""The exact solvers of logistic regression with an L1 penalty: propose, search, stop.

A move's *gain* is the fall in the objective if the smooth part were as steep all the way.
"""

import numpy as np

from algorithms._linear.columns import describe
from algorithms._linear.exact import NO_GAIN
from algorithms._linear.lasso.steps import NewtonSteps, OrthantSteps
from algorithms._linear.loss import Loss, Point
from algorithms._linear.solution import Solution, Stop, limits
from algorithms._linear.stopping import StoppingRule
from algorithms._linear.trail import Trail

MAX_HESSIAN_PRICE = 400  # in gradients; past it, `auto` turns from Newton's method to L-BFGS
MAX_BACKTRACKS = 100
SHORTEST_MOVE = 1e-11
LEVEL = 1e-9  # a slope, for a column of size 1, along which rounding may hide any descent


class ProximalSolver:
    """Solves for one strength after another, each from where the last one ended."""

    def __init__(
        self, loss: Loss, l1_ratio: float, solver: str, tol: float | None, max_iter: int | None
    ) -> None:
        self._l1_ratio, self._may_switch = l1_ratio, solver == "auto"
        self._asked = tol, max_iter
        self._columns = columns = describe(loss.X)
        self._loss = loss if columns.offsets is None else loss.with_features(columns.X)
        self._point = self._loss.at(loss.intercepts_only())
        self._trail = Trail()
        self._use("newton" if solver == "auto" else solver)

    def solve(self, strength: float) -> Solution:
        if not np.isfinite(self._columns.variances).all():
            return Solution(self._point.theta, [self._point.loss], Stop.OVERFLOWED)
        self._penalty = self._loss.elastic_net(strength, self._l1_ratio)
        self._height = self._objective(self._point)
        self._leap(self._trail.extend(strength))
        solution = self._minimise()
        self._trail.add(strength, solution.theta)
        table = self._columns.restore(solution.theta.reshape(self._loss.shape))
        if len(table) > 1:
            table[:, -1] -= table[:, -1].mean()
        return solution._replace(theta=table.ravel())

    def _use(self, name: str) -> None:
        self.name, (tol, self._max_iter) = name, limits(name, *self._asked)
        self._stopping = StoppingRule(name, tol, self._columns, self._loss.shape[0])
        self._steps: NewtonSteps | OrthantSteps = (
            NewtonSteps(self._loss, np.sqrt(self._columns.variances))
            if name == "newton"
            else OrthantSteps(self._loss, self._columns)
        )

    def _leap(self, guess: np.ndarray | None) -> None:
        """Start from the guess, if it is better."""
        if guess is not None:
            theta = self._point.theta
            there = self._loss.at(self._within(np.sign(theta), guess))
            if (height := self._objective(there)) < self._height:
                self._move(there, height)

    def _move(self, there: Point, height: float) -> None:
        self._steps.learn(self._point, there)
        self._point, self._height = there, height

    def _minimise(self) -> Solution:
        curve, idle = [self._height], 0
        self._stopping.start_fit(from_last_optimum=False)
        while len(curve) <= self._max_iter:
            here, penalty, steps = self._point, self._penalty, self._steps
            gradient = here.gradient + penalty.l2 * here.theta
            slope = penalty.slope(here.theta, gradient)
            signs = None
            if isinstance(steps, OrthantSteps):
                signs = np.sign(np.where(here.theta == 0, -slope, here.theta))
            else:
                steps.review(here, penalty, slope)
                if self._may_switch and steps.price > MAX_HESSIAN_PRICE:
                    self._use("lbfgs")
                    continue
            target = steps.propose(here, penalty, slope)
            step = target - here.theta
            idle += abs(slope.dot(step)) < NO_GAIN
            is_last = self._stopping.is_last(step, here.theta, slope, penalty.l2[0])
            is_last = is_last or (steps.is_fresh and self._stopping.is_last_exact_step())
            if is_last and steps.sees_all:
                return Solution(self._within(signs, target), [*curve, curve[-1]], Stop.CONVERGED)
            if idle > 3 + len(curve) / 4:
                stop = Stop.CONVERGED if self._is_level(slope) else Stop.STALLED
                return Solution(here.theta, curve, stop)
            if not self._search(gradient, target, signs):
                steps.forget()
                idle += 1
            curve.append(self._height)
        return Solution(self._point.theta, curve, Stop.OUT_OF_ITERATIONS)

    def _is_level(self, slope: np.ndarray) -> bool:
        columns = self._columns
        sizes = np.append(np.sqrt(columns.variances + columns.means**2), 1)
        return bool((np.abs(slope).reshape(self._loss.shape) <= LEVEL * sizes).all())

    def _search(self, gradient: np.ndarray, target: np.ndarray, signs: np.ndarray | None) -> bool:
        """Draw the target nearer until it descends, and move there. False if it never does."""
        here, penalty = self._point, self._penalty
        rounding = 1e-13 * self._height
        for trial in range(MAX_BACKTRACKS):
            theta = self._within(signs, target)
            move = theta - here.theta
            if trial and self._stopping.size(move, theta) < SHORTEST_MOVE:
                break
            gain = -gradient.dot(move) - penalty.l1.dot(np.abs(theta) - np.abs(here.theta))
            # A move between minima that tie gains nothing.
            is_tie = trial == 0 and signs is None and abs(gain) < rounding
            if gain > 0 or is_tie:
                there = self._loss.at(theta)
                height = self._objective(there)
                fall = self._height - height
                # Close to the optimum the fall is lost in rounding, but the gradients still tell.
                bend = move.dot(there.gradient + penalty.l2 * theta - gradient)
                if fall > -10 * rounding and (fall >= 1e-4 * gain or bend < 1.5 * gain or is_tie):
                    self._move(there, height)
                    return True
            target = here.theta + 0.4 * (target - here.theta)
        return False

    def _within(self, signs: np.ndarray | None, theta: np.ndarray) -> np.ndarray:
        """`theta`, with 0 for each coefficient that has another sign than these."""
        if signs is None:
            return theta
        return np.where((signs * theta > 0) | (self._loss.penalised == 0), theta, 0.0)

    def _objective(self, point: Point) -> float:
        return point.loss + self._penalty.value(point.theta)
