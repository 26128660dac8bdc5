"""Fitting networks that each stop on their own validation rows, and averaging them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from algorithms._network.inputs import Inputs, learn_inputs
from algorithms._network.layers import count_parameters, forward, layers_of, softmax
from algorithms._network.training import NetworkSettings, Rows, train_network

_BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Networks:
    """`parameters` has a row for each network. `target_scale` is a mean and a deviation."""

    inputs: Inputs
    sizes: np.ndarray
    parameters: np.ndarray
    target_scale: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Numbers, or a probability for each class."""
        sizes = self.sizes.tolist()
        # In float64, so that a row's answer does not depend on the rows that come with it.
        networks = [layers_of(flat, sizes) for flat in self.parameters.astype(float)]
        total = np.zeros((len(X), sizes[-1]))
        for start in range(0, len(X), _BLOCK_ROWS):
            inputs = self.inputs.transform(X[start : start + _BLOCK_ROWS])
            for layers in networks:
                scores = forward(layers, inputs)
                total[start : start + _BLOCK_ROWS] += scores if sizes[-1] == 1 else softmax(scores)
        total /= len(networks)
        mean, deviation = self.target_scale
        return total[:, 0] * deviation + mean if sizes[-1] == 1 else total

    def to_arrays(self) -> dict[str, np.ndarray]:
        own = {name: value for name, value in vars(self).items() if name != "inputs"}
        return {**vars(self.inputs), **own}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        inputs = Inputs(*(arrays[field.name] for field in fields(Inputs)))
        sizes, parameters = arrays["sizes"], arrays["parameters"]
        if sizes[0] != inputs.width or parameters.shape[1:] != (count_parameters(sizes.tolist()),):
            raise ValueError("The networks' arrays do not belong together.")
        return cls(inputs, sizes, parameters, arrays["target_scale"])


def fit_networks(
    X: np.ndarray,
    target: np.ndarray,
    n_classes: int,
    validations: Sequence[np.ndarray],
    settings: NetworkSettings,
    *,
    weights: np.ndarray | None = None,
    seed: int = 0,
    deadline: float = math.inf,
) -> tuple[Networks, list[list[float]]]:
    """One network for each array of validation rows, and its curve of validation losses.

    `n_classes` is 0 for regression. A network without validation rows runs all its epochs.
    Once `time.monotonic()` passes `deadline`, it raises TimeoutError.
    """
    inputs = learn_inputs(X, settings.bins)
    mean, deviation = 0.0, 1.0
    if not n_classes:
        mean, deviation = float(target.mean()), float(target.std())
        target = ((target - mean) / (deviation or 1)).astype(np.float32)
    weights = np.ones(len(X)) if weights is None else weights / weights.mean()
    rows = Rows(inputs.transform(X), target, weights.astype(np.float32))
    sizes = [inputs.width, *[settings.width] * settings.layers, n_classes or 1]
    with np.errstate(over="ignore", invalid="ignore"):  # divergence is raised as an error
        trained = [
            train_network(rows, held, sizes, settings, np.random.default_rng([seed, i]), deadline)
            for i, held in enumerate(validations)
        ]
    parameters, curves = zip(*trained, strict=True)
    scale = np.array([mean, deviation])
    return Networks(inputs, np.array(sizes), np.stack(parameters), scale), list(curves)
