"""The two ways to propose the next parameters of a logistic regression with an L1 penalty.

Each is given the Point reached, the Penalty, and the objective's `slope` there (its smallest
subgradient).
"""

import numpy as np

from algorithms._linear.curvature import ColumnCurvature, hessian_price, two_loop
from algorithms._linear.lasso.quadratic import Quadratic, places_in_order
from algorithms._linear.loss import Loss, Point
from algorithms._linear.penalty import Penalty

CHEAP = 3  # the price of a Hessian that is not worth narrowing to some of the columns
FIRST_COLUMNS = 32
NEAR = 0.6  # a column whose gradient is this share of its penalty may soon enter


class NewtonSteps:
    """Minimises the loss's quadratic model plus the penalty, on a *working set* of columns.

    A Hessian is corrected by BFGS, until the steps taken with it have cost half as much as a new
    one or a column outside the working set wants to enter.
    """

    def __init__(self, loss: Loss, spreads: np.ndarray) -> None:
        self._loss, self._spreads = loss, np.where(spreads > 0, spreads, np.inf)
        self._is_cheap = hessian_price(loss) <= CHEAP
        self._columns = np.full(loss.shape[1], self._is_cheap)  # with the intercept's
        self._inside = np.arange(loss.size)  # the parameters of those columns
        self._quadratic: Quadratic | None = None
        self._places = places_in_order(loss.size)
        self._age = 0
        self.price = hessian_price(loss)
        self.sees_all = True  # whether the working set holds every column that wants to enter

    @property
    def is_fresh(self) -> bool:
        """Whether the Hessian is that of the Point reached."""
        return self._age == 0

    def review(self, point: Point, penalty: Penalty, slope: np.ndarray) -> None:
        """Choose the working set and set `price`, ahead of a proposal."""
        if self._age >= self.price / 2:
            self.forget()
        if self._is_cheap:
            return
        shape = self._loss.shape
        used, wanting = np.asarray(np.reshape([point.theta, slope], (2, *shape)).any(axis=1))
        used[-1] = True
        if self._quadratic is None or ((used | wanting) > self._columns).any():
            pulls = np.abs(point.gradient).reshape(shape).max(axis=0)
            near = np.flatnonzero(~used & (pulls > NEAR * penalty.l1[0]))
            urgency = (pulls[near] - penalty.l1[0]) / self._spreads[near]
            room = max(FIRST_COLUMNS, int(used.sum()) // 2)
            used[near[np.argsort(-urgency, kind="stable")[:room]]] = True
            self._columns, self._inside = used, np.flatnonzero(np.tile(used, shape[0]))
            self.price = hessian_price(self._loss, int(used.sum()))
            self.forget()
        self.sees_all = not (wanting > self._columns).any()

    def propose(self, point: Point, penalty: Penalty, slope: np.ndarray) -> np.ndarray:
        inside, target = self._inside, np.zeros(len(slope))
        start = point.theta[inside]
        if self._quadratic is None:
            self._quadratic = Quadratic(self._hessian(start))
        target[inside], _ = self._quadratic.minimise(
            start,
            point.gradient[inside],
            penalty.l1[inside],
            penalty.l2[inside],
            self._places[inside],
        )
        return target

    def learn(self, before: Point, after: Point) -> None:
        self._age += 1
        if self._quadratic is None or self._age >= self.price / 2:
            return
        move = (after.theta - before.theta)[self._inside]
        change = (after.gradient - before.gradient)[self._inside]
        expected = self._quadratic.matrix @ move
        seen, modelled = move.dot(change), move.dot(expected)
        if min(seen, modelled) > 1e-18:  # or rounding would be taken for curvature
            change, expected = change / seen**0.5, expected / modelled**0.5
            correction = np.array([change, -expected]).T @ np.array([change, expected])
            self._quadratic = Quadratic(self._quadratic.matrix + correction)

    def forget(self) -> None:
        self._quadratic, self._age = None, 0

    def _hessian(self, theta: np.ndarray) -> np.ndarray:
        loss = self._loss
        if len(theta) < loss.size:
            loss = loss.with_features(loss.X.compress(self._columns[:-1], axis=1))
        hessian, (outputs, width) = loss.hessian(theta), loss.shape
        if outputs > 1:
            # Adding a number to every intercept changes nothing; curvature keeps steps from it.
            intercepts = hessian[width - 1 :: width, width - 1 :: width]
            intercepts += intercepts.trace() / outputs**2
        return hessian


class OrthantSteps(ColumnCurvature):
    """L-BFGS on the parameters that are not held at 0, none of which may cross it."""

    sees_all, is_fresh = True, False

    def propose(self, point: Point, penalty: Penalty, slope: np.ndarray) -> np.ndarray:
        if penalty.l2 is not self._penalty:
            self.set_penalty(penalty.l2)
        free = (point.theta != 0) | (slope != 0) | (penalty.l1 == 0)
        self._free = free.reshape(self.loss.shape)
        remembered, self._secants = self._secants, []
        for move, change, _, loss in remembered:
            self._remember(move * free, change * free, loss)
        step = two_loop(slope, self._secants, self._first_guess)
        self._secants = remembered
        return point.theta + step
