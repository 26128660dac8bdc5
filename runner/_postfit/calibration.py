"""Repairing probabilities: the new ones are `softmax(slopes * log(p) + intercepts)`.

For two classes this is beta calibration, which can bend either way, shift the classes' odds or
change nothing. Slopes are positive, so two classes' rows keep their order.
"""

from dataclasses import dataclass

import numpy as np

_FLOOR = 1e-3  # added before the logarithm, as a tree's 0 is rare, not impossible
_LEAST_SLOPE = 0.01
_MOST_CELLS = 200_000  # more predictions than this add time and no accuracy


@dataclass(frozen=True)
class Calibration:
    """A slope and an intercept for each class."""

    slopes: tuple[float, ...]
    intercepts: tuple[float, ...]

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        logs = _logs(probabilities)
        return _softmax(logs, np.array(self.slopes), np.array(self.intercepts))[0].T


def learn_calibration(
    probabilities: np.ndarray, truth: np.ndarray, distinct_rows: int
) -> Calibration | None:
    """The calibration of least log loss, or None where the rows hold fewer than two classes.

    A standard normal prior holds it near no change. `distinct_rows` is the evidence against that
    prior, since a row that was tested ten times is still one row.
    """
    from scipy.optimize import minimize

    if len(np.unique(truth)) < 2:
        return None
    classes = probabilities.shape[1]
    if probabilities.size > _MOST_CELLS:
        kept = np.random.default_rng(0).permutation(len(truth))[: _MOST_CELLS // classes]
        probabilities, truth = probabilities[kept], truth[kept]
    logs, own = _logs(probabilities), (truth, np.arange(len(truth)))
    unchanged = np.repeat([1.0, 0.0], classes)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        errors, log_probabilities = _softmax(logs, weights[:classes], weights[classes:])
        errors[own] -= 1
        gradient = np.concatenate([(errors * logs).mean(axis=1), errors.mean(axis=1)])
        moved = weights - unchanged
        prior = moved @ moved / (2 * distinct_rows)
        return prior - log_probabilities[own].mean(), gradient + moved / distinct_rows

    bounds = [(_LEAST_SLOPE, None)] * classes + [(None, None)] * classes
    found = minimize(loss_and_gradient, unchanged, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(tuple(found[:classes].tolist()), tuple(found[classes:].tolist()))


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
