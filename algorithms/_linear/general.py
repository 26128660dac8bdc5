"""Any linear model: every loss, a sparse X, and coefficients whose signs are given.

It minimises `sum(w * loss) + C * (l1_ratio * |coef|₁ + (1 - l1_ratio) / 2 * |coef|²)`.
C is the penalty's strength, the inverse of scikit-learn's.
A smooth problem takes Newton steps: exact ones for one output and few dense columns, and else by
conjugate gradients. An L1 penalty or a given sign makes bounds, which L-BFGS-B keeps exactly.

`theta` is (features + 1, outputs), with the intercepts last. Raw outputs are (rows, outputs).
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from algorithms._linear.loss import BLOCK_CELLS, scaled_rows
from algorithms._linear.solution import LinearFit, Stop
from algorithms._objectives import Objective

_MOST_EXACT_COLUMNS = 600
_MOST_IN_BLOCK, _SLOW_CG_STEPS = 300, 20
_MOST_STEPS, _MOST_CG_STEPS, _MOST_BOUNDED_STEPS = 200, 250, 5000
_EXACT_TOL, _CG_TOL = 1e-8, 1e-4  # of a Newton step's length in the Hessian's norm
_STALE = 0.1  # a step that shrinks by less than this factor asks for a fresh Hessian
_SMOOTHING = (0.1, 0.01, 1e-3, 1e-4)  # of a kink, as shares of the target's spread

# A row loss gives, for raw outputs, each row's loss, its gradient and its Hessian's diagonal.
RowLoss = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


def fit_objective_path(
    X: Any,
    y: np.ndarray,
    strengths: Sequence[float],
    objective: Objective,
    l1_ratio: float,
    weights: np.ndarray | None,
    monotone: np.ndarray | None,
) -> list[LinearFit]:
    """A regression for each C in `strengths`."""
    weights = objective.row_weights(y, weights)
    start = objective.best_constant(y, weights)
    if objective.is_smooth:

        def row_loss(raw: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            losses, gradient, hessian = objective.loss_and_derivatives(y[:, None], raw)
            return losses[:, 0], gradient, hessian

        spread = 1.0 if objective.link == "log" else (float(y.std()) or 1.0)
        return _Solver(X, weights, l1_ratio, monotone, spread).path(
            [row_loss], np.array([start]), strengths
        )
    # On the target's own spread, so that C means the same in any unit, as it does for squares.
    spread = float(np.average(np.abs(y - start), weights=weights)) or 1.0
    level = objective.level
    stages = [
        partial(_smoothed_pinball, ((y - start) / spread)[:, None], level, width)
        for width in _SMOOTHING
    ]
    fits = _Solver(X, weights, l1_ratio, monotone).path(stages, np.zeros(1), strengths)
    return [
        replace(fit, coef=fit.coef * spread, intercept=fit.intercept * spread + start)
        for fit in fits
    ]


def fit_logistic_path(
    X: Any,
    y: np.ndarray,
    n_classes: int,
    strengths: Sequence[float],
    l1_ratio: float,
    weights: np.ndarray | None,
    monotone: np.ndarray | None,
    rows: float,
    tol: float | None = None,
    max_iter: int | None = None,
) -> list[LinearFit]:
    """A logistic regression for each C in `strengths`. The objective is divided by `rows`."""
    sizes = np.log(np.bincount(y, weights))
    solver = _Solver(
        X,
        weights,
        l1_ratio,
        monotone,
        rows=rows,
        tol=tol,
        max_iter=max_iter,
        is_softmax=n_classes > 2,
    )
    if n_classes == 2:
        return solver.path(
            [partial(_binary_loss, 1.0 - 2.0 * y[:, None])], np.diff(sizes), strengths
        )
    return solver.path([partial(_softmax_loss, y)], sizes - sizes.mean(), strengths)


def _smoothed_pinball(
    y: np.ndarray, level: float, width: float, raw: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    errors = raw - y
    sizes = np.sqrt(errors**2 + width**2)
    return (
        (sizes / 2 + (0.5 - level) * errors)[:, 0],
        errors / sizes / 2 + 0.5 - level,
        width**2 / sizes**3 / 2,
    )


def _binary_loss(against: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    log_odds = raw * against
    odds = np.exp(np.minimum(log_odds, 700))
    wrong = odds / (1 + odds)
    return np.maximum(np.log1p(odds), log_odds)[:, 0], wrong * against, wrong * (1 - wrong)


def _softmax_loss(y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In place of the Hessian's diagonal it gives the probabilities, which imply all of it."""
    raw, own = raw - raw.max(axis=1, keepdims=True), (np.arange(len(y)), y)
    chances = np.exp(raw)
    totals = chances @ np.ones(raw.shape[1])
    chances /= totals[:, None]
    gradient = chances.copy()
    gradient[own] -= 1
    return np.log(totals) - raw[own], gradient, chances


class _Point(NamedTuple):
    theta: np.ndarray
    loss: float  # without the penalty, as is the gradient
    gradient: np.ndarray
    curvature: np.ndarray


class _Solver:
    """Solves for one strength after another, each from the last one's optimum."""

    def __init__(
        self,
        X: Any,
        weights: np.ndarray | None,
        l1_ratio: float,
        monotone: np.ndarray | None,
        unit: float = 1.0,
        rows: float | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        is_softmax: bool = False,
    ) -> None:
        self.X, self.l1_ratio, self.unit = X, l1_ratio, unit
        self.is_softmax = is_softmax
        self.is_dense = isinstance(X, np.ndarray)
        weights = np.ones(X.shape[0]) if weights is None else weights
        self.rows = rows or float(weights.sum())
        self.shares = weights / self.rows
        self.signs = monotone if monotone is not None and monotone.any() else None
        self.is_exact = self.is_dense and X.shape[1] <= _MOST_EXACT_COLUMNS
        self._tol, self._max_iter = tol, max_iter
        self._hessian: np.ndarray | None = None
        self._block: tuple[float, np.ndarray, np.ndarray] | None = None

    def path(
        self, stages: Sequence[RowLoss], intercepts: np.ndarray, strengths: Sequence[float]
    ) -> list[LinearFit]:
        """A fit for each strength. The `stages` are ever sharper forms of one loss."""
        theta, fits = np.vstack([np.zeros((self.X.shape[1], len(intercepts))), intercepts]), {}
        point: _Point | None = None
        with np.errstate(all="ignore"):  # overflow is looked for, and reported as a status
            for strength in sorted(set(strengths), reverse=True):
                started, factor = time.perf_counter(), strength / self.rows
                is_bounded = self.signs is not None or factor * self.l1_ratio > 0
                for row_loss in stages[:2] if is_bounded else stages:
                    if point is None or len(stages) > 1:
                        point, self._hessian = self._at(row_loss, theta), None
                    solve = self._solve_bounded if is_bounded else self._solve_smooth
                    point, curve, stop = solve(row_loss, point, factor)
                    theta = point.theta
                if not np.isfinite(curve[-1]):
                    stop = Stop.OVERFLOWED
                name = "lbfgs" if is_bounded else "newton"
                seconds = time.perf_counter() - started
                fits[strength] = LinearFit(
                    theta[:-1].T.copy(), theta[-1].copy(), stop, seconds, name, np.array(curve)
                )
        return [fits[strength] for strength in strengths]

    def _forward(self, theta: np.ndarray) -> np.ndarray:
        raw = self.X @ theta[:-1]
        raw += theta[-1]
        return raw

    def _backward(self, by_row: np.ndarray) -> np.ndarray:
        return np.vstack([self._transposed @ by_row, np.ones(len(by_row)) @ by_row])

    @cached_property
    def _transposed(self) -> Any:
        return self.X.T

    @cached_property
    def _transposed_squares(self) -> Any:
        return (self.X**2 if self.is_dense else self.X.power(2)).T

    def _at(self, row_loss: RowLoss, theta: np.ndarray) -> _Point:
        losses, gradient, curvature = row_loss(self._forward(theta))
        return _Point(
            theta,
            float(self.shares @ losses),
            self._backward(gradient * self.shares[:, None]),
            curvature,
        )

    def _solve_smooth(
        self, row_loss: RowLoss, point: _Point, factor: float
    ) -> tuple[_Point, list[float], Stop]:
        penalty = np.append(np.full(self.X.shape[1], factor), 0)[:, None]
        is_exact = self.is_exact and not self.is_softmax
        tol = self.unit * (self._tol or (_EXACT_TOL if is_exact else _CG_TOL))

        def value(at: _Point) -> float:
            return at.loss + float(np.vdot(penalty * at.theta, at.theta)) / 2

        curve, length = [value(point)], np.inf
        for _ in range(self._max_iter or _MOST_STEPS):
            gradient = point.gradient + penalty * point.theta
            if not np.isfinite(gradient).all():
                return point, [*curve, np.inf], Stop.OVERFLOWED
            is_fresh = self._hessian is None or not is_exact
            step = (
                self._exact_step(point, gradient, penalty)
                if is_exact
                else self._cg_step(point, gradient, penalty)
            )
            promised = -float(np.vdot(gradient, step))
            before, length = length, math.sqrt(max(promised, 0))
            # What a step leaves undone shrinks as the steps do, once there are two to compare.
            shrinks = min(length / before, 1) if is_exact and before < np.inf else 1
            if length * shrinks <= tol:
                # The optimum's value and gradient are known without another pass over the rows.
                theta, least = point.theta + step, curve[-1] - promised / 2
                loss = least - float(np.vdot(penalty * theta, theta)) / 2
                optimum = _Point(theta, loss, -penalty * theta, point.curvature)
                return optimum, [*curve, least], Stop.CONVERGED
            rate, moved = 1.0, self._at(row_loss, point.theta + step)
            while (
                not value(moved) <= curve[-1] - 1e-4 * rate * promised + 1e-14 * abs(curve[-1])
                and rate > 1e-12
            ):
                rate /= 4
                moved = self._at(row_loss, point.theta + rate * step)
            if rate > 1e-12:
                point = moved
                curve.append(value(point))
            if rate <= 1e-12 and is_fresh:
                return point, curve, Stop.CONVERGED
            if rate < 1 or length > _STALE * before:
                self._hessian = None
        return point, curve, Stop.OUT_OF_ITERATIONS

    def _exact_step(self, point: _Point, gradient: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        """A Hessian is kept for as long as it serves, also from one strength to the next."""
        if self._hessian is None:
            roots, width = np.sqrt(self.shares * point.curvature[:, 0]), self.X.shape[1] + 1
            self._hessian, block = np.zeros((width, width)), max(BLOCK_CELLS // width, 16)
            for start in range(0, len(roots), block):
                rows = scaled_rows(self.X[start : start + block], roots[start : start + block])
                self._hessian += rows.T @ rows
        hessian = self._hessian + np.diag(penalty[:, 0])
        scales = 1 / np.sqrt(np.maximum(hessian.diagonal(), 1e-300))[:, None]
        # A trace of damping bears collinear columns, and moves no optimum.
        scaled = hessian * scales * scales.T + 1e-12 * np.eye(len(hessian))
        return -scales * np.linalg.solve(scaled, scales * gradient)

    def _moments(self, point: _Point) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The total of the Hessian's row weights, and each column's mean and sum of squares."""
        diagonal = point.curvature * (1 - point.curvature) if self.is_softmax else point.curvature
        weights = diagonal * self.shares[:, None]
        total = np.maximum(weights.sum(axis=0), 1e-300)
        means = self._transposed @ weights / total
        return total, means, np.maximum(self._transposed_squares @ weights - total * means**2, 0)

    def _common_block(self, point: _Point, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """The columns with the most entries, and the inverse of their centred Hessian.

        Any near inverse will do, so one serves all classes, and steps until they grow slow.
        """
        if self.is_dense:
            return np.zeros(0, int), np.zeros((0, 0))
        if self._block is None or not 0.2 * penalty <= self._block[0] <= 5 * penalty:
            from scipy.linalg import lapack

            counts = np.bincount(self.X.indices, minlength=self.X.shape[1])
            common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_IN_BLOCK])
            curvature = point.curvature * (1 - point.curvature if self.is_softmax else 1)
            weights, part = curvature.mean(axis=1) * self.shares, self.X[:, common]
            sums, total = part.T @ weights, weights.sum()
            hessian = (part.T @ part.multiply(weights[:, None]).tocsr()).toarray()
            hessian -= np.outer(sums, sums / total)
            hessian[np.diag_indices(len(common))] += penalty + 1e-9 * hessian.diagonal().max()
            inverse = np.triu(lapack.dpotri(lapack.dpotrf(hessian)[0])[0])
            self._block = penalty, common, inverse + np.triu(inverse, 1).T
        return self._block[1:]

    def _cg_step(self, point: _Point, gradient: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        """Conjugate gradients, preconditioned as if only the commonest columns were correlated."""
        total, means, squares = self._moments(point)
        diagonal = squares + penalty[:-1] + 1e-12 * total
        weights = point.curvature * self.shares[:, None]
        common, inverse = self._common_block(point, float(penalty[0, 0]))

        def preconditioned(residual: np.ndarray) -> np.ndarray:
            centred = residual[:-1] - means * residual[-1]
            slopes = centred / diagonal
            slopes[common] = inverse @ centred[common]
            found = np.vstack([slopes, residual[-1] / total - (means * slopes).sum(axis=0)])
            # Moving all classes alike changes no probability, and the optimum has no such part.
            return found - found.mean(axis=1, keepdims=True) if self.is_softmax else found

        step, residual = np.zeros_like(gradient), -gradient
        direction = preconditioned(residual)
        size = first = float(np.vdot(residual, direction))
        for number in range(_MOST_CG_STEPS):
            if number == _SLOW_CG_STEPS:
                self._block = None  # the next step gets a fresh one
            if size <= first * min(0.1, max(math.sqrt(first) / self.unit, 1e-3)):
                break
            moved = self._forward(direction)
            if self.is_softmax:
                moved -= np.einsum("rk,rk->r", moved, point.curvature)[:, None]
            curved = self._backward(moved * weights) + penalty * direction
            if not (curvature := float(np.vdot(direction, curved))) > 0:
                break
            step += size / curvature * direction
            residual = residual - size / curvature * curved
            following = preconditioned(residual)
            before, size = size, float(np.vdot(residual, following))
            direction = following + size / before * direction
        return step

    def _solve_bounded(
        self, row_loss: RowLoss, point: _Point, factor: float
    ) -> tuple[_Point, list[float], Stop]:
        """Each coefficient is a rising part less a falling one, so the L1 penalty is linear."""
        from scipy.optimize import Bounds, minimize

        l1, l2 = factor * self.l1_ratio, factor * (1 - self.l1_ratio)
        total, means, squares = self._moments(point)
        scales = self.unit / np.sqrt(squares + l2 + 1e-12 * total)
        intercept_scale = self.unit / np.sqrt(total)
        signs = np.broadcast_to(0 if self.signs is None else self.signs[:, None], scales.shape)
        count = len(scales)

        def theta_of(flat: np.ndarray) -> np.ndarray:
            parts = flat.reshape(-1, len(total))
            coef = (parts[:count] - parts[count:-1]) * scales
            return np.vstack([coef, parts[-1] * intercept_scale - (means * coef).sum(axis=0)])

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            at = self._at(row_loss, theta_of(flat))
            coef, parts = at.theta[:-1], flat.reshape(-1, len(total))
            slopes = at.gradient[:-1] - means * at.gradient[-1] + l2 * coef
            value = (
                at.loss
                + l2 * np.vdot(coef, coef) / 2
                + l1 * np.vdot(parts[:count] + parts[count:-1], scales)
            )
            gradient = np.vstack(
                [(l1 + slopes) * scales, (l1 - slopes) * scales, at.gradient[-1] * intercept_scale]
            )
            finite = np.nan_to_num(gradient.ravel())
            return min(float(value), 1e300) / self.unit**2, finite / self.unit**2

        coef, free = point.theta[:-1], np.full((1, len(total)), np.inf)
        start = np.vstack(
            [
                coef.clip(0) / scales,
                (-coef).clip(0) / scales,
                (point.theta[-1] + (means * coef).sum(axis=0)) / intercept_scale,
            ]
        )
        lowest = np.vstack([np.zeros((2 * count, len(total))), -free])
        highest = np.vstack([np.where(signs < 0, 0, np.inf), np.where(signs > 0, 0, np.inf), free])
        options = {
            "maxiter": self._max_iter or _MOST_BOUNDED_STEPS,
            "gtol": self._tol or 1e-7,
            "ftol": 1e-14,
            "maxcor": 20,
        }
        bounds = Bounds(lowest.ravel(), highest.ravel())
        found = minimize(
            objective, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        curve = [objective(start.ravel())[0] * self.unit**2, found.fun * self.unit**2]
        # Its line search also ends abnormally at an optimum, once rounding hides all progress.
        downhill = np.clip(found.x - found.jac, bounds.lb, bounds.ub) - found.x
        has_stalled = found.status == 2 and np.abs(downhill).max() > _CG_TOL
        stop = Stop.STALLED if has_stalled else Stop.CONVERGED
        stop = Stop.OUT_OF_ITERATIONS if found.status == 1 else stop
        return self._at(row_loss, theta_of(found.x)), curve, stop
