"""The gradient of a network's loss on one batch, by backpropagation."""

from collections.abc import Sequence

import numpy as np

from algorithms._kernels.jit import kernel
from algorithms._network.layers import Layers, softmax
from algorithms._objectives import Objective

_ONE, _SATURATED = np.float32(1), np.float32(18)
_SERIES = tuple(np.float32((-1 / 32) ** n / np.prod(range(1, n + 1))) for n in range(7))


def fill_gradient(
    gradient: Layers,
    layers: Layers,
    inputs: np.ndarray,
    target: np.ndarray,
    row_weights: np.ndarray,
    objective: Objective,
    masks: Sequence[np.ndarray] = (),
) -> None:
    """The gradient of the weighted sum of log-losses, or with one output of the objective.

    `masks` multiply the hidden layers' outputs, for dropout.
    """
    outputs, slopes = [inputs], []
    for depth, (weights, biases) in enumerate(layers[:-1]):
        hidden = outputs[-1] @ weights
        slope = np.empty_like(hidden)
        activate(hidden, biases, masks[depth] if masks else hidden[:0], slope)
        outputs.append(hidden)
        slopes.append(slope)
    error = outputs[-1] @ layers[-1][0]
    error += layers[-1][1]
    if error.shape[1] == 1:
        error[:, 0] = objective.derivatives(target, error[:, 0])[0]
    else:
        error = softmax(error)
        error[np.arange(len(error)), target] -= 1
    error *= row_weights[:, None]
    ones = np.ones(len(error), error.dtype)  # a product is faster than a sum down the rows
    for depth in reversed(range(len(layers))):
        np.matmul(outputs[depth].T, error, out=gradient[depth][0])
        np.matmul(ones, error, out=gradient[depth][1])
        if depth:
            error = np.dot(error, layers[depth][0].T)
            error *= slopes[depth - 1]


@kernel
def activate(hidden: np.ndarray, biases: np.ndarray, mask: np.ndarray, slopes: np.ndarray) -> None:
    """Add the biases and apply SiLU and the mask in place, and write the slopes of that.

    One pass replaces numpy's ten, which took a third of a fit. An empty mask keeps every unit.
    """
    c0, c1, c2, c3, c4, c5, c6 = _SERIES
    for row in range(hidden.shape[0]):
        for unit in range(hidden.shape[1]):
            value = hidden[row, unit] + biases[unit]
            z = value if value < _SATURATED else _SATURATED
            z = z if z > -_SATURATED else -_SATURATED
            odds = c0 + z * (c1 + z * (c2 + z * (c3 + z * (c4 + z * (c5 + z * c6)))))
            for _ in range(5):  # from exp(-z / 32) to exp(-z)
                odds *= odds
            gate = _ONE / (_ONE + odds)
            hidden[row, unit] = value * gate
            slopes[row, unit] = gate + value * gate * (_ONE - gate)
        if mask.size:
            for unit in range(hidden.shape[1]):
                hidden[row, unit] *= mask[row, unit]
                slopes[row, unit] *= mask[row, unit]
