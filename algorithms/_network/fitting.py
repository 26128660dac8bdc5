"""Fitting networks that each stop on their own validation rows, and averaging them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from algorithms._kernels.threads import spans, stream_spans
from algorithms._network.inputs import Inputs, learn_inputs
from algorithms._network.layers import count_parameters, forward, layers_of, softmax
from algorithms._network.training import NetworkSettings, Rows, train_network
from algorithms._objectives import Objective, SquaredError, inverse_link

FORMAT = 2  # the arrays of format 1 have no `format` and no `log_link`
_BLOCK_ROWS = 512
_ROWS_FOR_THREADS = 4000  # with fewer, the steps are so short that threads only wait for each other


@dataclass(frozen=True, eq=False)
class Networks:
    """Fitted networks, with a row of `parameters` each. `target_scale` is an offset and a unit."""

    inputs: Inputs
    sizes: np.ndarray
    parameters: np.ndarray
    target_scale: np.ndarray
    log_link: bool = False

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Numbers, or a probability for each class."""
        sizes, link = self.sizes.tolist(), "log" if self.log_link else "identity"
        # The sums are in float64, so that a row's answer does not depend on the other rows.
        networks = [layers_of(flat, sizes) for flat in self.parameters.astype(float)]
        total = np.zeros((len(X), sizes[-1]))
        for start in range(0, len(X), _BLOCK_ROWS):
            inputs = self.inputs.transform(X[start : start + _BLOCK_ROWS])
            for layers in networks:
                scores = forward(layers, inputs, np.float32)
                total[start : start + _BLOCK_ROWS] += (
                    inverse_link(link, scores) if sizes[-1] == 1 else softmax(scores)
                )
        total /= len(networks)
        mean, deviation = self.target_scale
        return total[:, 0] * deviation + mean if sizes[-1] == 1 else total

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the stored form."""
        own = {name: np.asarray(value) for name, value in vars(self).items() if name != "inputs"}
        return {"format": np.array(FORMAT), **vars(self.inputs), **own}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Raises ValueError if the arrays are damaged, or of a later format."""
        if (version := int(arrays.get("format", 1))) > FORMAT:
            raise ValueError(
                f"The stored networks have format {version}; this release reads 1 to {FORMAT}."
            )
        inputs = Inputs(*(arrays[field.name] for field in fields(Inputs)))
        sizes, parameters = arrays["sizes"], arrays["parameters"]
        if sizes[0] != inputs.width or parameters.shape[1:] != (count_parameters(sizes.tolist()),):
            raise ValueError("The networks' arrays do not belong together.")
        return cls(inputs, sizes, parameters, arrays["target_scale"], bool(arrays.get("log_link")))


def fit_networks(
    X: np.ndarray,
    target: np.ndarray,
    n_classes: int,
    validations: Sequence[np.ndarray],
    settings: NetworkSettings,
    *,
    weights: np.ndarray | None = None,
    objective: Objective | None = None,
    threads: int = 1,
    seed: int = 0,
    deadline: float = math.inf,
) -> tuple[Networks, list[list[float]]]:
    """One network for each array of validation rows, and its curve of validation losses.

    `n_classes` is 0 for regression. A network without validation rows runs all its epochs.
    Once `time.monotonic()` passes `deadline`, it raises TimeoutError.
    """
    inputs = learn_inputs(X, settings.bins)
    objective, offset, unit = objective or SquaredError(), 0.0, 1.0
    if not n_classes:
        weights = objective.row_weights(target, weights)
        offset, unit = float(np.average(target, weights=weights)), float(target.std())
        if objective.link == "log":
            offset, unit = 0.0, offset
        target = ((target - offset) / (unit or 1)).astype(np.float32)
    weights = np.ones(len(X)) if weights is None else weights / weights.mean()
    rows = Rows(inputs.transform(X), target, weights.astype(np.float32), objective)
    sizes = [inputs.width, *[settings.width] * settings.layers, n_classes or 1]

    def train(numbers: range) -> tuple[np.ndarray, list[float]]:
        random = np.random.default_rng([seed, numbers.start])
        with np.errstate(over="ignore", invalid="ignore"):  # divergence is raised as an error
            return train_network(
                rows, validations[numbers.start], sizes, settings, random, deadline
            )

    each = spans(len(validations), 1, 1)
    parameters, curves = zip(
        *stream_spans(train, each, threads if len(X) >= _ROWS_FOR_THREADS else 1), strict=True
    )
    scale, log_link = np.array([offset, unit]), objective.link == "log"
    return Networks(inputs, np.array(sizes), np.stack(parameters), scale, log_link), list(curves)
