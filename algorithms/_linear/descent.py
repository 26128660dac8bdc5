"""Gradient descent from zero, on the full batch or on mini-batches.

The L1 part of the penalty has no gradient at 0, so each step is followed by shrinking.
"""

import math

import numpy as np

from algorithms._linear.loss import Loss
from algorithms._linear.penalty import Penalty
from algorithms._linear.solution import Solution, Stop

BLOWN_UP = 1e12  # times the starting objective
NO_BETTER = 1.05  # times the starting objective; the slack is for the noise of mini-batches
MAX_SETBACKS = 100  # steps that fail to descend, with no new low among them
STEEPEST = 10  # times tol: the squared slope at which descent may stop
CALM_EPOCHS = 3  # one small change between noisy epochs may be luck


def gradient_descent(
    loss: Loss, penalty: Penalty, alpha: float, tol: float, max_iter: int
) -> Solution:
    """Minimise the objective by steps of a fixed rate on all the rows."""
    theta = np.zeros(loss.size)
    objective, gradient = _objective(loss, penalty, theta)
    slope = penalty.slope(theta, gradient)
    curve, lowest, setbacks, bouncing = [objective], objective, 0, False
    for _ in range(max_iter):
        theta, previous = penalty.shrink(theta - alpha * gradient, alpha), slope
        objective, gradient = _objective(loss, penalty, theta)
        slope = penalty.slope(theta, gradient)
        drop = curve[-1] - objective
        curve.append(objective)
        # A step across the valley can land at the same height, far above its floor. The
        # gradient then turns round, and promises much more than the step delivered.
        bouncing = slope @ previous < 0 and alpha * (slope @ slope) > 2 * tol
        rising = drop < -1e-15 * objective
        # At a tiny rate every step gains little, however far off the optimum is.
        is_level = slope @ slope < STEEPEST * tol or alpha * STEEPEST >= 1
        if drop < tol and is_level and not (rising or bouncing) and objective < lowest + tol:
            return Solution(theta, curve, Stop.CONVERGED)
        setbacks = 0 if objective < lowest else setbacks + (drop <= 0)
        lowest = min(lowest, objective)
        if setbacks > MAX_SETBACKS or not objective < BLOWN_UP * curve[0]:
            return Solution(theta, curve, Stop.DIVERGED)
    return _unfinished(theta, curve, oscillating=bouncing or setbacks > 0)


def stochastic_descent(
    loss: Loss,
    penalty: Penalty,
    alpha: float,
    tol: float,
    max_iter: int,
    batch_size: int,
    seed: int | None,
) -> Solution:
    """An iteration is an epoch. One that raises the objective halves the rate.

    At a fixed rate the noise of the batches would keep the objective from ever settling.
    """
    rng = np.random.default_rng(seed)
    theta = np.zeros(loss.size)
    curve, calm = [_objective(loss, penalty, theta)[0]], 0
    for _ in range(max_iter):
        # Batches of even size: a last one of a row or two would end each epoch with a jolt.
        for rows in np.array_split(rng.permutation(loss.rows), math.ceil(loss.rows / batch_size)):
            gradient = loss.sums(theta, rows)[1] / len(rows) + penalty.l2 * theta
            theta = penalty.shrink(theta - alpha * gradient, alpha)
        objective, gradient = _objective(loss, penalty, theta)
        slope = penalty.slope(theta, gradient)
        drop = curve[-1] - objective
        curve.append(objective)
        if not objective < BLOWN_UP * curve[0]:
            return Solution(theta, curve, Stop.DIVERGED)
        is_creeping = drop > 0 and slope @ slope > STEEPEST**2 * tol
        calm = calm + 1 if abs(drop) < tol and not is_creeping else 0
        if calm == CALM_EPOCHS:
            useless = objective > NO_BETTER * curve[0]
            return Solution(theta, curve, Stop.DIVERGED if useless else Stop.CONVERGED)
        if drop < 0:
            alpha /= 2
    return _unfinished(theta, curve, oscillating=curve[-1] > min(curve))


def _objective(loss: Loss, penalty: Penalty, theta: np.ndarray) -> tuple[float, np.ndarray]:
    """The objective, and the gradient of all but its L1 part."""
    point = loss.at(theta)
    return point.loss + penalty.value(theta), point.gradient + penalty.l2 * theta


def _unfinished(theta: np.ndarray, curve: list[float], oscillating: bool) -> Solution:
    if curve[-1] > NO_BETTER * curve[0]:
        return Solution(theta, curve, Stop.DIVERGED)
    return Solution(theta, curve, Stop.STILL_OSCILLATING if oscillating else Stop.STILL_DESCENDING)
