"""The weights of an ensemble, chosen greedily from its members' test predictions.

Each step adds one more share of whichever model then gives the mean with the least loss
(Caruana and others 2004). Most models get none, so few must be fitted again and saved.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from runner._evaluation.metrics import Metric, RowLoss, squared_error
from runner._postfit.out_of_fold import OutOfFold
from runner._predictions import Predictions

_STEPS = 20
_MOST_ENTRIES = 30_000  # that the weights are learned from
# The penalty for all the weight on one model, in nats over all rows, is the number of models,
# since each is one more chance to fit the noise. It stays within these bounds.
_LEAST_PRIOR, _MOST_PRIOR = 4, 20


@dataclass(frozen=True)
class EnsembleWeights:
    """The weights that are not 0, heaviest first, by a model's number in the OutOfFold."""

    by_model: dict[int, float]

    def apply(self, predictions_of: Callable[[int], Predictions]) -> Predictions:
        """The ensemble's predictions. Only its members are asked for theirs."""
        members = [predictions_of(model) for model in self.by_model]
        return weighted_mean(members, list(self.by_model.values()))


def weighted_mean(members: Sequence[Predictions], weights: Sequence[float]) -> Predictions:
    """The weighted mean of the members' probabilities or, in regression, of their values."""
    outputs = (m.values if m.probabilities is None else m.probabilities for m in members)
    mean = np.asarray(sum(weight * output for weight, output in zip(weights, outputs, strict=True)))
    return Predictions(mean) if mean.ndim == 1 else Predictions.from_probabilities(mean)


def learn_weights(out_of_fold: OutOfFold, metric: Metric, tested_rows: int) -> EnsembleWeights:
    """The weights of least loss. With no entries they are equal.

    The fewer `tested_rows` the Problem has, the less they can tell models apart, and the more a
    penalty on the squared weights evens them out.
    """
    stride = math.ceil(sum(map(len, out_of_fold.tests)) / _MOST_ENTRIES)
    sample = out_of_fold.take(out_of_fold.entries % stride == 0)
    truth, models = sample.truth, len(sample.stored)
    outputs = np.array([_output(sample.predictions(model), truth) for model in range(models)])
    penalty = min(max(models, _LEAST_PRIOR), _MOST_PRIOR) / tested_rows
    row_weights = sample.weights
    if not len(truth):
        weights = np.full(models, 1 / models)
    elif sample.has_classes:  # whatever the metric, since counts of errors are too noisy
        weights = _greedy_weights(outputs, truth, row_weights, _log_loss, penalty)
    else:
        row_loss = metric.row_loss or squared_error
        loss_per_nat = 4 * np.average(row_loss(outputs, truth), 1, row_weights).min()
        weights = _greedy_weights(outputs, truth, row_weights, row_loss, penalty * loss_per_nat)
    order = np.argsort(-weights, kind="stable").tolist()
    return EnsembleWeights({model: float(weights[model]) for model in order if weights[model]})


def _output(predictions: Predictions, truth: np.ndarray) -> np.ndarray:
    """The values, or the probabilities of the true class."""
    if predictions.probabilities is None:
        return predictions.values
    return predictions.probabilities[np.arange(len(truth)), truth].astype("float32")


def _log_loss(true_class_probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(true_class_probabilities, 1e-15))


def _greedy_weights(
    outputs: np.ndarray,
    truth: np.ndarray,
    row_weights: np.ndarray | None,
    row_loss: RowLoss,
    penalty: float,
) -> np.ndarray:
    """Weights that sum to 1, for `outputs` of (models, entries)."""
    shares, total = np.zeros(len(outputs)), np.zeros(len(truth), outputs.dtype)
    for step in range(1, _STEPS + 1):
        losses = np.average(row_loss((outputs + total) / step, truth), 1, row_weights)
        added_penalty = penalty * 2 * shares / step**2  # but for a constant
        chosen = np.argmin(losses + added_penalty)
        shares[chosen] += 1
        total += outputs[chosen]
    return shares / _STEPS
