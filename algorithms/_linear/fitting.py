"""Fitting logistic regression for one or many strengths of the penalty."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from algorithms._linear.curvature import hessian_price
from algorithms._linear.descent import gradient_descent, stochastic_descent
from algorithms._linear.exact import ExactSolver
from algorithms._linear.general import fit_logistic_path
from algorithms._linear.lasso import load_solver
from algorithms._linear.loss import Loss, make_loss
from algorithms._linear.solution import DEFAULT_LIMITS, LinearFit, Solution, Stop, limits

DEFAULT_ALPHA = {"gd": 1.0, "sgd": 0.1}
DEFAULT_BATCH_SIZE = 32
SOLVERS = ("auto", *DEFAULT_LIMITS)

# For one fit, `auto` takes Newton's method while a Hessian costs no more than this many gradients.
MAX_HESSIAN_PRICE = 60

FAINT_PENALTY = 1e-10  # as C over the number of rows


def fit_path(
    X: Any,
    y: np.ndarray,
    n_classes: int,
    strengths: Sequence[float],
    *,
    l1_ratio: float = 0.0,
    solver: str = "auto",
    alpha: float | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    batch_size: int | None = None,
    class_weight: np.ndarray | None = None,
    sample_weight: np.ndarray | None = None,
    monotone: np.ndarray | None = None,
    seed: int | None = 0,
) -> list[LinearFit]:
    """One fit for each C in `strengths`, in that order.

    `X` may be sparse, and `monotone` gives coefficients their signs. `y` holds class codes, every
    one of them present. Exact solvers go from the strongest penalty
    to the weakest, each fit starting from the last. A fit that fails says so in its `status`;
    only settings that contradict one another raise.
    """
    _check_settings(solver, alpha, batch_size)
    # The penalty is divided by the rows' total weight, so whole weights equal repeated rows.
    scale = 1.0 if sample_weight is None else float(sample_weight.mean())
    weights = None if sample_weight is None else sample_weight / scale
    if class_weight is not None:
        weights = np.asarray(class_weight)[y] * (1 if weights is None else weights)
    strengths = [strength / scale for strength in strengths]
    is_exact, is_sparse = (
        solver not in DEFAULT_ALPHA and alpha is None,
        not isinstance(X, np.ndarray),
    )
    if is_exact and (is_sparse or monotone is not None):
        return fit_logistic_path(
            X, y, n_classes, strengths, l1_ratio, weights, monotone, len(y), tol, max_iter
        )
    if is_exact:
        load_solver(l1_ratio)
    started = time.perf_counter()
    loss = make_loss(X.toarray() if is_sparse else X, y, n_classes, weights)
    if solver == "auto" and alpha is not None:
        solver = "gd"
    ordered, fits = sorted(set(strengths), reverse=True), {}
    if solver in DEFAULT_ALPHA:
        settings = solver, tol, max_iter, alpha, batch_size, seed
        solutions = _descend(loss, ordered, l1_ratio, *settings)
    elif l1_ratio > 0:
        solutions = _solve_with_l1(loss, ordered, l1_ratio, solver, tol, max_iter)
    else:
        solutions = _solve_exactly(loss, ordered, solver, tol, max_iter)
    with np.errstate(all="ignore"):  # overflow is looked for, and reported as a status
        for strength, (name, solution) in zip(ordered, solutions, strict=True):
            finished = time.perf_counter()
            fits[strength] = _as_fit(solution, loss, name, finished - started)
            started = finished
    return [fits[strength] for strength in strengths]


def _check_settings(solver: str, alpha: float | None, batch_size: int | None) -> None:
    if solver not in SOLVERS:
        raise ValueError(f"solver must be one of {', '.join(SOLVERS)}; got {solver!r}.")
    if batch_size is not None and solver != "sgd":
        raise ValueError(f"batch_size is a setting of solver='sgd', not of solver={solver!r}.")
    if alpha is not None and solver not in ("auto", *DEFAULT_ALPHA):
        raise ValueError(
            f"alpha is the learning rate of 'gd' and 'sgd'; solver={solver!r} has none. "
            "The strength of the penalty is C."
        )


def _solve_exactly(
    loss: Loss, strengths: list[float], solver: str, tol: float | None, max_iter: int | None
) -> Iterator[tuple[str, Solution]]:
    # With next to no penalty the optimum may be missing or not unique. A warm start would then
    # show in the answer, so each such strength is a path of its own.
    for _, group in groupby(strengths, key=lambda C: min(C, FAINT_PENALTY * loss.rows)):
        path = list(group)
        name = _fastest_exact(loss, len(path)) if solver == "auto" else solver
        exact = ExactSolver(loss, name, *limits(name, tol, max_iter))
        for strength in path:
            yield name, exact.solve(strength)


def _solve_with_l1(
    loss: Loss,
    strengths: list[float],
    l1_ratio: float,
    solver: str,
    tol: float | None,
    max_iter: int | None,
) -> Iterator[tuple[str, Solution]]:
    from algorithms._linear.lasso.proximal import ProximalSolver

    proximal = ProximalSolver(loss, l1_ratio, solver, tol, max_iter)
    for strength in strengths:
        if strength > 0:
            solution = proximal.solve(strength)
            yield proximal.name, solution
        else:
            yield from _solve_exactly(loss, [strength], solver, tol, max_iter)


def _fastest_exact(loss: Loss, fits: int) -> str:
    """A path spreads the cost of a Hessian over several fits, though not that of its inverse."""
    spread = min(fits**0.5, 5) if loss.rows > loss.size else 1
    affordable = MAX_HESSIAN_PRICE * spread
    return "newton" if hessian_price(loss) <= affordable else "lbfgs"


def _descend(
    loss: Loss,
    strengths: list[float],
    l1_ratio: float,
    solver: str,
    tol: float | None,
    max_iter: int | None,
    alpha: float | None,
    batch_size: int | None,
    seed: int | None,
) -> Iterator[tuple[str, Solution]]:
    rate = DEFAULT_ALPHA[solver] if alpha is None else alpha
    size = DEFAULT_BATCH_SIZE if batch_size is None else batch_size
    tol, max_iter = limits(solver, tol, max_iter)
    for strength in strengths:
        penalty = loss.elastic_net(strength, l1_ratio)
        if solver == "gd":
            solution = gradient_descent(loss, penalty, rate, tol, max_iter)
        else:
            solution = stochastic_descent(loss, penalty, rate, tol, max_iter, size, seed)
        if strength == 0 and solution.stop is not Stop.DIVERGED and _is_separable(loss):
            solution = solution._replace(stop=Stop.SEPARABLE)
        yield solver, solution


def _is_separable(loss: Loss) -> bool:
    """Descent slows below its `tol` long before it could tell, so an exact solver is asked."""
    ((_, solution),) = _solve_exactly(loss, [0.0], "auto", None, None)
    return solution.stop is Stop.SEPARABLE


def _as_fit(solution: Solution, loss: Loss, solver: str, seconds: float) -> LinearFit:
    table = solution.theta.reshape(loss.shape)
    coef, intercept = table[:, :-1].copy(), table[:, -1].copy()
    return LinearFit(coef, intercept, solution.stop, seconds, solver, np.array(solution.curve))
