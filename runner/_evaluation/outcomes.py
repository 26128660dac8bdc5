"""Predictions beside the truth, with the intermediate results that several metrics share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runner._evaluation import confusion
from runner._evaluation.areas import Areas, curve_areas
from runner._predictions import Predictions

# Predictions scored at a time: few enough for the temporaries to stay in the processor's cache.
BATCH_CELLS = 1 << 16

# The same for every float type, since Runs of format 1 hold probabilities as float32.
SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Truth:
    """The rows' targets. `positive` is None where the classes are averaged."""

    values: np.ndarray
    n_classes: int
    positive: int | None
    weights: np.ndarray | None = None  # with a mean of 1

    def mean(self, by_row: np.ndarray) -> np.ndarray:
        """The weighted mean over the last axis."""
        return (
            by_row.mean(axis=-1)
            if self.weights is None
            else by_row @ self.weights / len(self.weights)
        )

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.values, self.weights, self.n_classes).astype(np.float64)

    @cached_property
    def members(self) -> dict[int, np.ndarray]:
        """A mask of rows for each class that is scored against the rest and occurs."""
        codes = range(self.n_classes) if self.positive is None else [self.positive]
        return {code: self.values == code for code in codes if self.class_sizes[code]}

    @cached_property
    def cells(self) -> np.ndarray:
        """Where each row's true class lies in a flattened (rows, classes) table."""
        return np.arange(0, len(self.values) * self.n_classes, self.n_classes) + self.values

    @cached_property
    def squared_deviations(self) -> np.ndarray:
        """NaN for a constant target, whose mean may differ from it by rounding."""
        if self.values.min() == self.values.max():
            return np.full(len(self.values), np.nan)
        return (self.values - self.mean(self.values)) ** 2


@dataclass(frozen=True)
class Outcomes:
    """The predictions of a batch of Candidates, and the truth. Arrays are (candidates, rows)."""

    truth: Truth
    values: np.ndarray
    probabilities: np.ndarray
    decision_values: np.ndarray | None = None

    @cached_property
    def rank_scores(self) -> np.ndarray:
        """The probabilities, or else numbers of at least 0 in the order of the decision values."""
        if self.decision_values is None:
            return self.probabilities
        from scipy.stats import rankdata

        return rankdata(self.decision_values, axis=1)

    @cached_property
    def counts(self) -> confusion.Counts:
        return confusion.count(
            self.truth.values, self.values, self.truth.class_sizes, self.truth.weights
        )

    @cached_property
    def areas(self) -> Areas:
        by_class = [
            curve_areas(self.rank_scores[..., code], members, self.truth.weights)
            for code, members in self.truth.members.items()
        ]
        if not by_class:
            return Areas(*np.full((2, len(self.values)), np.nan))
        has_none = np.isnan(self.rank_scores[:, 0, 0])
        return Areas(*np.where(has_none, np.nan, np.mean(by_class, axis=0)))

    @cached_property
    def true_class_probability(self) -> np.ndarray:
        table = self.probabilities.reshape(len(self.values), -1)
        return table.take(self.truth.cells, axis=1).astype(np.float64, copy=False)

    @cached_property
    def squared_errors(self) -> np.ndarray:
        return (self.values - self.truth.values) ** 2

    def log_losses(self) -> np.ndarray:
        """Each row's log loss."""
        losses = np.maximum(self.true_class_probability, SMALLEST_PROBABILITY)
        return np.subtract(0.0, np.log(losses, out=losses), out=losses)

    def brier_losses(self) -> np.ndarray:
        """Each row's squared error of the probabilities, averaged over the classes."""
        true_class = self.true_class_probability
        if self.truth.n_classes == 2:
            misses = 1 - true_class
            return np.square(misses, out=misses)
        table = self.probabilities
        squares = np.einsum("crk,crk->cr", table, table, dtype=np.float64)
        return (squares - true_class**2 + (1 - true_class) ** 2) / self.truth.n_classes


def batches(
    truth: np.ndarray,
    predictions: Predictions,
    n_classes: int,
    positive: int | None,
    weights: np.ndarray | None = None,
) -> Iterator[tuple[slice, Outcomes]]:
    """The Candidates, a few at a time. There is nothing to score without rows."""
    candidates, rows = predictions.values.shape
    if rows == 0:
        return
    if n_classes == 2 and positive is None:
        positive = 1
    targets = np.asarray(truth, np.intp if n_classes else np.float64)
    weights = None if weights is None else weights / weights.mean()
    shared = Truth(targets, n_classes, positive if n_classes == 2 else None, weights)
    probabilities = predictions.probabilities
    if probabilities is None:
        probabilities = np.broadcast_to(np.nan, (candidates, rows, n_classes))
    size = max(1, BATCH_CELLS // rows)
    for start in range(0, candidates, size):
        batch = slice(start, start + size)
        part = predictions[batch]
        yield batch, Outcomes(shared, part.values, probabilities[batch], part.decision_values)
