"""Fitting networks that each stop on their own validation rows, and averaging them."""

import math
from collections.abc import Sequence

import numpy as np

from algorithms._kernels.threads import spans, stream_spans
from algorithms._network.fitted import Networks
from algorithms._network.inputs import learn_inputs
from algorithms._network.training import NetworkSettings, Rows, train_network
from algorithms._objectives import Objective, SquaredError

_ROWS_FOR_THREADS = 4000  # with fewer, the steps are so short that threads only wait for each other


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
