"""The metrics of predicted classes, each a formula on three counts a class."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Counts(NamedTuple):
    """The rows of each class that are right, predicted and actual, as (..., classes)."""

    hits: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray


# The second argument is the positive class, or None for a macro average.
Formula = Callable[[Counts, int | None], np.ndarray]


def count(
    truth: np.ndarray, values: np.ndarray, actual: np.ndarray, weights: np.ndarray | None = None
) -> Counts:
    """Count for each row of `values`; `actual` is the size of each class in `truth`."""
    candidates, classes = len(values), len(actual)
    cells = values + np.arange(0, candidates * classes, classes)[:, None]
    cells *= 2
    cells += values == truth
    by_cell = None if weights is None else np.tile(weights, candidates)
    table = np.bincount(cells.ravel(), by_cell, candidates * classes * 2)
    table = table.reshape(candidates, classes, 2).astype(np.float64)
    return Counts(table[..., 1], table.sum(axis=-1), actual)


def accuracy(counts: Counts, positive: int | None) -> np.ndarray:
    """The share of rows that are right."""
    return counts.hits.sum(axis=-1) / counts.actual.sum(axis=-1)


def balanced_accuracy(counts: Counts, positive: int | None) -> np.ndarray:
    """The mean of the classes' recalls."""
    return recall(counts, None)


def precision(counts: Counts, positive: int | None) -> np.ndarray:
    """The share of the rows predicted to have a class that have it."""
    return _average(counts.hits / counts.predicted, counts, positive)


def recall(counts: Counts, positive: int | None) -> np.ndarray:
    """The share of the rows of a class that are predicted to have it."""
    return _average(counts.hits / counts.actual, counts, positive)


def f1(counts: Counts, positive: int | None) -> np.ndarray:
    """The harmonic mean of precision and recall."""
    return _average(2 * counts.hits / (counts.predicted + counts.actual), counts, positive)


def mcc(counts: Counts, positive: int | None) -> np.ndarray:
    """Matthews' correlation coefficient, for any number of classes."""
    hits, predicted, actual = counts
    agreement = hits.sum(axis=-1) * actual.sum(axis=-1) - (predicted * actual).sum(axis=-1)
    return agreement / np.sqrt(_unlike_pairs(predicted) * _unlike_pairs(actual))


def _unlike_pairs(sizes: np.ndarray) -> np.ndarray:
    return sizes.sum(axis=-1) ** 2 - (sizes**2).sum(axis=-1)


def _average(by_class: np.ndarray, counts: Counts, positive: int | None) -> np.ndarray:
    if positive is not None:
        return by_class[..., positive]
    # Every Candidate is averaged over the same classes, those that occur. Leaving out one that
    # is never predicted would reward a model for ignoring it, so it counts as 0.
    occurs = counts.actual > 0
    return np.where(occurs & (counts.hits > 0), by_class, 0).sum(axis=-1) / occurs.sum(axis=-1)


def influence(
    formula: Formula, counts: Counts, positive: int | None, truth: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """The formula's derivative in each row's weight, (candidates, rows).

    A row adds to at most three counts, so its derivative is the sum of their slopes.
    """
    by_hits, by_predicted, by_actual = (
        _slopes(formula, counts, positive, kind) for kind in Counts._fields
    )
    candidate = np.arange(len(values))[:, None]
    if_right = np.where(values == truth, by_hits[:, truth], 0)
    return if_right + by_predicted[candidate, values] + by_actual[:, truth]


def _slopes(formula: Formula, counts: Counts, positive: int | None, kind: str) -> np.ndarray:
    """Finite differences in one kind of count, (candidates, classes)."""
    nudge = 1e-5  # of a row
    stacked = Counts(*(part[..., None, :] for part in counts))
    moved = getattr(stacked, kind) + nudge * np.eye(len(counts.actual))
    change = formula(stacked._replace(**{kind: moved}), positive) - formula(stacked, positive)
    return np.broadcast_to(change / nudge, counts.hits.shape)
