"""Training one network, until its loss on validation rows stops falling.

What is validated and kept is a moving average of the parameters. It removes the noise of the
last steps, which a falling learning rate could do only if the number of epochs were known.
"""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from algorithms._network.gradient import fill_gradient
from algorithms._network.layers import (
    count_parameters,
    forward,
    layers_of,
    softmax,
)
from algorithms._network.optimizers import OPTIMIZERS
from algorithms._objectives import Objective

_MOST_STEPS_BETWEEN_CHECKS = 200
_PATIENCE_SHARE = 0.25  # of the checks before a stall, that are added to the optimizer's patience


@dataclass(frozen=True)
class NetworkSettings:
    """The shape of a network, and how it is trained."""

    width: int = 128
    layers: int = 2
    bins: int = 0
    learning_rate: float = 0.003
    weight_decay: float = 0.01
    dropout: float = 0.0
    epochs: int = 200
    optimizer: str = "adam"


@dataclass(frozen=True, eq=False)
class Rows:
    """Transformed inputs, class codes or a scaled target, and weights with a mean of 1."""

    inputs: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    objective: Objective  # for numbers


def train_network(
    rows: Rows,
    validation: np.ndarray,
    sizes: Sequence[int],
    settings: NetworkSettings,
    rng: np.random.Generator,
    deadline: float,
) -> tuple[np.ndarray, list[float]]:
    """The best parameters, and the validation loss at each check."""
    training = np.setdiff1d(np.arange(len(rows.target)), validation, assume_unique=True)
    held = Rows(
        rows.inputs[validation], rows.target[validation], rows.weights[validation], rows.objective
    )
    optimizer = OPTIMIZERS[settings.optimizer]
    best, best_loss, last_progress, curve = None, np.inf, 0, []
    for check, average in enumerate(_descend(rows, training, sizes, settings, rng)):
        if time.monotonic() > deadline:
            raise TimeoutError
        if not len(validation):
            best = average
            continue
        curve.append(loss := mean_loss(forward(layers_of(average, sizes), held.inputs), held))
        if loss < best_loss * (1 - optimizer.least_progress):
            last_progress = check
        if loss < best_loss:
            best, best_loss = average.copy(), loss
        if check - last_progress >= optimizer.patience + _PATIENCE_SHARE * last_progress:
            break
    if best is None or not np.isfinite(best).all():
        raise FloatingPointError("The network diverged. Lower learning_rate.")
    return best, curve


def epochs_for(checks: int, rows: int, optimizer: str) -> int:
    """How many passes over these training rows it takes to make this many checks."""
    return math.ceil(checks / math.ceil(_batching(rows, optimizer)[1] / _MOST_STEPS_BETWEEN_CHECKS))


def _batching(rows: int, optimizer: str) -> tuple[int, int]:
    """The rows in a batch, and the batches in an epoch."""
    kind = OPTIMIZERS[optimizer]
    batch = int(np.clip(2 ** round(np.log2(rows / kind.batches)), 32, kind.largest_batch))
    return batch, max(1, rows // batch)


def mean_loss(scores: np.ndarray, rows: Rows) -> float:
    """Return the log-loss of these rows or, for numbers, their deviance."""
    if scores.shape[1] == 1:
        objective, target = rows.objective, rows.target
        losses = 2 * (objective.loss(target, scores[:, 0]) - objective.least_loss(target))
    else:
        losses = -np.log(softmax(scores)[np.arange(len(scores)), rows.target])
    return float(np.average(losses, weights=rows.weights))


def _descend(
    rows: Rows,
    training: np.ndarray,
    sizes: Sequence[int],
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """Yield the averaged parameters after each epoch, and within long ones."""
    parameters = _initial(rows, training, sizes, rng)
    gradient, work = np.zeros((2, len(parameters)), np.float32)
    optimizer = OPTIMIZERS[settings.optimizer](sizes)
    average = parameters.copy()
    layers, gradients = layers_of(parameters, sizes), layers_of(gradient, sizes)
    batch, batches = _batching(len(training), settings.optimizer)
    # Dropout's masks are windows into one pool, since drawing them afresh costs more than a step.
    kept = rng.random((8 * batch, settings.width), np.float32) >= settings.dropout
    pool = kept.astype(np.float32) / np.float32(1 - settings.dropout)
    step = 0
    for _ in range(settings.epochs):
        windows = rng.integers(6 * batch, size=(batches, settings.layers)).tolist()
        for index, chosen in enumerate(np.array_split(rng.permutation(training), batches)):
            masks = [pool[at : at + len(chosen)] for at in windows[index] if settings.dropout]
            inputs = rows.inputs.take(chosen, axis=0)
            weights = rows.weights[chosen] / len(chosen)
            fill_gradient(
                gradients, layers, inputs, rows.target[chosen], weights, rows.objective, masks
            )
            step += 1
            gradient += 1e-15  # keeps the sums of an idle parameter clear of subnormal numbers
            parameters *= 1 - settings.learning_rate * settings.weight_decay
            parameters -= optimizer.step(gradient, step, settings.learning_rate)
            if step % 2:
                np.subtract(parameters, average, out=work)
                work *= 1 / (1 + optimizer.averaged_share * step / 2)
                average += work
            if index + 1 == batches or (index + 1) % _MOST_STEPS_BETWEEN_CHECKS == 0:
                yield average


def _initial(
    rows: Rows, training: np.ndarray, sizes: Sequence[int], rng: np.random.Generator
) -> np.ndarray:
    """Random hidden layers, and an output layer that predicts the mean or the classes' shares."""
    parameters = np.zeros(count_parameters(sizes), np.float32)
    *hidden, (_, output_biases) = layers_of(parameters, sizes)
    for weights, biases in hidden:
        weights[:] = rng.normal(0, len(weights) ** -0.5, weights.shape)
        biases[:] = rng.uniform(-0.5, 0.5, biases.shape)
    if sizes[-1] > 1:
        counts = np.bincount(rows.target[training], rows.weights[training], sizes[-1])
        output_biases[:] = np.log((counts + 0.5) / counts.sum())
    elif not rows.objective.is_smooth:
        output_biases[:] = rows.objective.best_constant(
            rows.target[training], rows.weights[training]
        )
    return parameters
