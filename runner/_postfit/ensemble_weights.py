"""The weights of an ensemble, chosen greedily from its members' test predictions.

Each step adds one more share of whichever member then gives the mean with the least loss
(Caruana and others 2004). Most members get none, so few must be fitted again and saved.
"""

from collections.abc import Callable

import numpy as np

# The mean loss of each row of blended outputs, given the truth for its columns.
Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]

STEPS = 20
# The penalty for all the weight on one member, in nats over all rows, is the number of members,
# since more of them are more chances to be lucky. It stays within these bounds.
_LEAST_PRIOR, _MOST_PRIOR = 4, 20


def _log_loss(shares: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`shares` are the probabilities given to the true class."""
    return -np.log(np.maximum(shares, 1e-15)).mean(axis=-1)


def _squared_error(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    errors = values - truth
    return np.einsum("...i,...i", errors, errors) / len(truth)


_REGRESSION_LOSSES: dict[str, Loss] = {
    "mae": lambda values, truth: np.abs(values - truth).mean(axis=-1),
    "mape": lambda values, truth: np.abs(values / truth - 1).mean(axis=-1),
    "rmsle": lambda values, truth: _squared_error(np.log1p(values.clip(0)), np.log1p(truth)),
}


def loss_for(metric: str, has_classes: bool) -> Loss:
    """Classes are blended for log-loss whatever the metric: counts of errors are too noisy."""
    return _log_loss if has_classes else _REGRESSION_LOSSES.get(metric, _squared_error)


def greedy_weights(outputs: np.ndarray, truth: np.ndarray, loss: Loss, rows: float) -> np.ndarray:
    """Weights that sum to 1, for `outputs` of (members, entries). With no entries they are equal.

    The entries are of this many distinct `rows`. The fewer those are, the less they can tell
    members apart, and the more a penalty on the squared weights evens them out.
    """
    if not len(truth):
        return np.full(len(outputs), 1 / len(outputs))
    unit = 1 if loss is _log_loss else 4 * loss(outputs, truth).min()
    prior = min(max(len(outputs), _LEAST_PRIOR), _MOST_PRIOR)
    counts, total = np.zeros(len(outputs)), np.zeros(len(truth), outputs.dtype)
    for step in range(1, STEPS + 1):
        unevenness = prior * unit / rows * 2 * counts / step**2  # what a share adds, but a constant
        chosen = np.argmin(loss((outputs + total) / step, truth) + unevenness)
        counts[chosen] += 1
        total += outputs[chosen]
    return counts / STEPS
