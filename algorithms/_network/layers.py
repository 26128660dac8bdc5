"""Dense layers with SiLU between them: the forward pass, and the gradient of the loss.

All of a network's parameters lie in one flat array, so that an optimiser's step is a few calls.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from algorithms._objectives import Objective

Layers = list[tuple[np.ndarray, np.ndarray]]  # the weights and the biases of each


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


def blocks_of(flat: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """Each layer's weights with its biases as a last row. `sizes` runs from inputs to outputs."""
    blocks, start = [], 0
    for inputs, outputs in pairwise(sizes):
        blocks.append(flat[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs))
        start += blocks[-1].size
    return blocks


def layers_of(flat: np.ndarray, sizes: Sequence[int]) -> Layers:
    """Views into `flat`."""
    return [(block[:-1], block[-1]) for block in blocks_of(flat, sizes)]


def forward(layers: Layers, inputs: np.ndarray, gate_type: type | None = None) -> np.ndarray:
    """The output layer's values: a number, or a score for each class."""
    for weights, biases in layers[:-1]:
        inputs = inputs @ weights
        inputs += biases
        inputs *= _sigmoid(inputs, gate_type)
    return inputs @ layers[-1][0] + layers[-1][1]


def softmax(scores: np.ndarray) -> np.ndarray:
    shares = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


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
        hidden += biases
        gate = _sigmoid(hidden)
        hidden *= gate
        slope = 1 - gate
        slope *= hidden
        slope += gate
        if masks:
            hidden *= masks[depth]
            slope *= masks[depth]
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
    for depth in reversed(range(len(layers))):
        np.matmul(outputs[depth].T, error, out=gradient[depth][0])
        error.sum(axis=0, out=gradient[depth][1])
        if depth:
            error = np.dot(error, layers[depth][0].T)
            error *= slopes[depth - 1]


def _sigmoid(values: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """Through tanh, which cannot overflow and leaves no slow subnormal numbers."""
    gate = np.multiply(values, 0.5, dtype=dtype)
    np.tanh(gate, out=gate)
    gate *= 0.5
    gate += 0.5
    return gate
