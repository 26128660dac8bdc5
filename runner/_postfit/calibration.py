"""Calibrating probabilities: the new ones are `softmax(slopes * log(p) + intercepts)`.

For two classes this is beta calibration, which can bend either way, shift the classes' odds or
change nothing. Slopes are positive, so two classes' rows keep their order.
"""

from dataclasses import dataclass

import numpy as np

from runner._postfit.out_of_fold import OutOfFold

_FLOOR = 1e-3  # added before the logarithm, as a tree's 0 is rare, not impossible
_INTERCEPT_FIRMNESS = 0.3  # class weights move the odds by far more than they bend them
_LEAST_SLOPE = 0.01
_POWERS = (1.0, 0.9, 1.1, 1.2, 1.3, 1.45, 1.6, 1.8)
_MOST_CELLS = 200_000  # more predictions than this add time and no accuracy


@dataclass(frozen=True)
class Calibration:
    """A slope and an intercept for each class."""

    slopes: tuple[float, ...]
    intercepts: tuple[float, ...]

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        """The calibrated probabilities, (rows, classes)."""
        logs = _logs(probabilities)
        return _softmax(logs, np.array(self.slopes), np.array(self.intercepts))[0].T


def learn_calibration(out_of_fold: OutOfFold) -> Calibration | None:
    """The calibration of least log loss, or None where the rows hold fewer than two classes.

    A normal prior holds it near no change, and each distinct row counts once against it.
    """
    from scipy.optimize import minimize

    probabilities, truth = out_of_fold.predictions().probabilities, out_of_fold.truth
    assert probabilities is not None
    if len(np.unique(truth)) < 2:
        return None
    classes, distinct_rows = probabilities.shape[1], out_of_fold.distinct_rows
    shares = np.ones(len(truth)) if out_of_fold.weights is None else out_of_fold.weights
    if probabilities.size > _MOST_CELLS:
        kept = np.random.default_rng(0).permutation(len(truth))[: _MOST_CELLS // classes]
        probabilities, truth, shares = probabilities[kept], truth[kept], shares[kept]
    shares = shares / shares.sum()
    logs, true_class = _logs(probabilities), (truth, np.arange(len(truth)))
    unchanged = np.repeat([1.0, 0.0], classes)

    firmness = np.repeat([1.0, _INTERCEPT_FIRMNESS], classes)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        errors, log_probabilities = _softmax(logs, weights[:classes], weights[classes:])
        errors[true_class] -= 1
        gradient = np.concatenate([(errors * logs) @ shares, errors @ shares])
        moved = (weights - unchanged) * firmness
        prior = moved @ moved / (2 * distinct_rows)
        loss = prior - log_probabilities[true_class] @ shares
        return loss, gradient + moved * firmness / distinct_rows

    bounds = [(_LEAST_SLOPE, None)] * classes + [(None, None)] * classes
    found = minimize(loss_and_gradient, unchanged, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(tuple(found[:classes].tolist()), tuple(found[classes:].tolist()))


def tempered(probabilities: np.ndarray, power: float) -> np.ndarray:
    """The probabilities to this power, which is one over a temperature, scaled to add up to 1."""
    raised = probabilities**power
    return raised / raised.sum(axis=-1, keepdims=True)


def learn_power(out_of_fold: OutOfFold) -> float:
    """The power of least log loss. A normal prior holds it near 1."""
    probabilities = out_of_fold.predictions().probabilities
    assert probabilities is not None
    rows = np.arange(0, len(probabilities), 1 + probabilities.size // _MOST_CELLS)
    weights = None if out_of_fold.weights is None else out_of_fold.weights[rows]

    def loss(power: float) -> float:
        own = tempered(probabilities[rows], power)[np.arange(len(rows)), out_of_fold.truth[rows]]
        prior = (power - 1) ** 2 / out_of_fold.distinct_rows
        return float(prior - np.average(np.log(own + 1e-15), weights=weights))

    return min(_POWERS, key=loss)


def _logs(probabilities: np.ndarray) -> np.ndarray:
    """As (classes, rows), since sums over a short last axis are slow."""
    return np.log(np.add(probabilities.T, _FLOOR, dtype=np.float64, order="C"))


def _softmax(
    logs: np.ndarray, slopes: np.ndarray, intercepts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and their logarithms."""
    logits = slopes[:, None] * logs + intercepts[:, None]
    logits -= logits.max(axis=0)
    odds = np.exp(logits)
    total = odds.sum(axis=0)
    return odds / total, logits - np.log(total)
