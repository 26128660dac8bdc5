"""Dense layers with SiLU between them, and the forward pass through them.

All of a network's parameters lie in one flat array, so that an optimiser's step is a few calls.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

Layers = list[tuple[np.ndarray, np.ndarray]]  # the weights and the biases of each


def count_parameters(sizes: Sequence[int]) -> int:
    """Return the number of weights and biases in layers of these sizes."""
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
    """Return each row's scores as probabilities."""
    shares = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _sigmoid(values: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """Through tanh, which cannot overflow and leaves no slow subnormal numbers."""
    gate = np.multiply(values, 0.5, dtype=dtype)
    np.tanh(gate, out=gate)
    gate *= 0.5
    gate += 0.5
    return gate
