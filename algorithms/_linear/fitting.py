"""Fitting logistic regression for one or many strengths of the penalty."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from algorithms._linear.curvature import hessian_price
from algorithms._linear.descent import gradient_descent, stochastic_descent
from algorithms._linear.exact import ExactSolver
from algorithms._linear.loss import Loss, make_loss
from algorithms._linear.solution import Solution, Stop


class Limits(NamedTuple):
    tol: float
    max_iter: int


DEFAULT_LIMITS = {
    "newton": Limits(1e-7, 1_000),
    "lbfgs": Limits(1e-9, 10_000),
    "gd": Limits(1e-4, 10_000),
    "sgd": Limits(1e-4, 1_000),
}
DEFAULT_ALPHA = {"gd": 1.0, "sgd": 0.1}
DEFAULT_BATCH_SIZE = 32
SOLVERS = ("auto", *DEFAULT_LIMITS)

# `auto` takes Newton's method while a Hessian costs no more than this many gradients.
MAX_HESSIAN_PRICE = 60


@dataclass(frozen=True)
class LinearFit:
    coef: np.ndarray  # (1, features) for two classes, else (classes, features)
    intercept: np.ndarray
    status: str  # converged, max_iter, separable or diverged
    message: str  # the cause and the remedy; empty if converged
    solver: str
    loss: float  # the objective, penalty included
    loss_curve: np.ndarray  # the objective at the start and after each iteration
    n_iter: int
    seconds: float


def fit_path(
    X: np.ndarray,
    y: np.ndarray,
    n_classes: int,
    strengths: Sequence[float],
    *,
    solver: str = "auto",
    alpha: float | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    batch_size: int | None = None,
    class_weight: np.ndarray | None = None,
    seed: int | None = 0,
) -> list[LinearFit]:
    """One fit for each C in `strengths`, in that order.

    `y` holds class codes, every one of them present. Exact solvers go from the strongest penalty
    to the weakest, each fit starting from the last. A fit that fails says so in its `status`;
    only settings that contradict one another raise.
    """
    started = time.perf_counter()
    loss = make_loss(X, y, n_classes, None if class_weight is None else np.asarray(class_weight))
    name = _choose_solver(loss, solver, alpha, batch_size)
    limits = Limits(
        DEFAULT_LIMITS[name].tol if tol is None else tol,
        DEFAULT_LIMITS[name].max_iter if max_iter is None else max_iter,
    )
    fits = {}
    with np.errstate(all="ignore"):  # overflow is looked for, and reported as a status
        if name in DEFAULT_ALPHA:
            solve = _descent(loss, name, limits, alpha, batch_size, seed)
        else:
            solve = _exact(loss, name, limits)
        for strength in sorted(set(strengths), reverse=True):
            solution = solve(strength)
            finished = time.perf_counter()
            fits[strength] = _as_fit(solution, loss, name, finished - started)
            started = finished
    return [fits[strength] for strength in strengths]


def _choose_solver(loss: Loss, solver: str, alpha: float | None, batch_size: int | None) -> str:
    if solver not in SOLVERS:
        raise ValueError(f"solver must be one of {', '.join(SOLVERS)}; got {solver!r}.")
    if batch_size is not None and solver != "sgd":
        raise ValueError(f"batch_size is a setting of solver='sgd', not of solver={solver!r}.")
    if solver == "auto":
        return _fastest_exact(loss) if alpha is None else "gd"
    if alpha is not None and solver not in DEFAULT_ALPHA:
        raise ValueError(
            f"alpha is the learning rate of 'gd' and 'sgd'; solver={solver!r} has none. "
            "The strength of the penalty is C."
        )
    return solver


def _fastest_exact(loss: Loss) -> str:
    return "newton" if hessian_price(loss) <= MAX_HESSIAN_PRICE else "lbfgs"


def _exact(loss: Loss, name: str, limits: Limits) -> Callable[[float], Solution]:
    path: ExactSolver | None = None

    def solve(strength: float) -> Solution:
        nonlocal path
        # At C=0 the optimum may be missing or not unique, so the start would show in the answer.
        if path is None or strength == 0:
            path = ExactSolver(loss, name, *limits)
        return path.solve(strength)

    return solve


def _descent(
    loss: Loss,
    name: str,
    limits: Limits,
    alpha: float | None,
    batch_size: int | None,
    seed: int | None,
) -> Callable[[float], Solution]:
    rate = DEFAULT_ALPHA[name] if alpha is None else alpha
    size = DEFAULT_BATCH_SIZE if batch_size is None else batch_size
    stochastic = partial(stochastic_descent, batch_size=size, seed=seed)
    descend: Callable[..., Solution] = gradient_descent if name == "gd" else stochastic

    def solve(strength: float) -> Solution:
        solution = descend(loss, strength, alpha=rate, tol=limits.tol, max_iter=limits.max_iter)
        if strength == 0 and solution.stop is not Stop.DIVERGED and _is_separable(loss):
            return solution._replace(stop=Stop.SEPARABLE)
        return solution

    return solve


def _is_separable(loss: Loss) -> bool:
    """Descent slows below its `tol` long before it could tell, so an exact solver is asked."""
    name = _fastest_exact(loss)
    return ExactSolver(loss, name, *DEFAULT_LIMITS[name]).solve(0.0).stop is Stop.SEPARABLE


def _as_fit(solution: Solution, loss: Loss, solver: str, seconds: float) -> LinearFit:
    table = solution.theta.reshape(loss.shape)
    return LinearFit(
        coef=table[:, :-1].copy(),
        intercept=table[:, -1].copy(),
        status=solution.stop.status,
        message=solution.stop.message,
        solver=solver,
        loss=solution.curve[-1],
        loss_curve=np.array(solution.curve),
        n_iter=len(solution.curve) - 1,
        seconds=seconds,
    )
