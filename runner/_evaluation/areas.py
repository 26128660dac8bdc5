"""The areas under the ROC and precision-recall curves, for one class against the rest.

`scores` is (candidates, rows) of probabilities and `is_positive` is (rows,), with at least one
positive. Rows with equal scores share a threshold.
"""

from typing import NamedTuple

import numpy as np

_TINY = 1e-300


class Areas(NamedTuple):
    """The area under each curve, by Candidate."""

    roc: np.ndarray
    precision_recall: np.ndarray


def curve_areas(
    scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None = None
) -> Areas:
    """Both areas from one sort, each (candidates,)."""
    if weights is not None:
        return _weighted_areas(_thresholds(scores, is_positive, weights))
    keys = _sorted_keys(scores, is_positive)
    candidates, rows = keys.shape
    flat_places = np.flatnonzero((keys.astype(np.uint8) & 1).view(bool))
    places = flat_places.reshape(candidates, -1) - np.arange(0, keys.size, rows)[:, None]
    positives = places.shape[1]

    # Without ties, the positive of rank j at place q beats q - j negatives, and a threshold at
    # its score admits the positives from j on among the rows from q on.
    wins = places.sum(axis=1) - positives * (positives - 1) / 2
    precisions = np.arange(positives, 0.0, -1) / (rows - places)

    positive_keys, before = keys.take(flat_places), keys.take(flat_places - 1)
    tied = ((positive_keys ^ before) <= 1).reshape(places.shape)
    for candidate in np.flatnonzero(tied.any(axis=1)):
        ranks = np.flatnonzero(tied[candidate])
        place, line = places[candidate, ranks], keys[candidate]
        first_row, first_positive = (
            line.searchsorted(line[place] - 1),
            line.searchsorted(line[place]),
        )
        wins[candidate] -= (first_positive - first_row).sum() / 2
        admitted = positives - ranks + place - first_positive
        precisions[candidate, ranks] = admitted / (rows - first_row)
    return Areas(wins / (positives * (rows - positives)), precisions.mean(axis=1))


def _sorted_keys(scores: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """Integers in the order of the scores, negatives first among equals, the label in bit 0.

    The bits of a float that is not negative sort as it does, and its sign bit is free to make
    room for the label. Sorting such keys is several times faster than an argsort.
    """
    keys = np.left_shift(scores.view(f"u{scores.itemsize}"), 1, order="C")
    keys |= is_positive
    keys.sort(axis=1)
    return keys


class _Thresholds(NamedTuple):
    """The distinct scores of each Candidate, ascending, padded with empty ones at the end."""

    positives: np.ndarray  # (candidates, thresholds): rows with exactly this score
    negatives: np.ndarray
    of_row: np.ndarray  # (candidates, rows): flat index into the two above


def _thresholds(
    scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None
) -> _Thresholds:
    scores = np.ascontiguousarray(scores)
    candidates, rows = scores.shape
    order = scores.argsort(axis=1) + np.arange(0, scores.size, rows)[:, None]
    ascending = scores.take(order)
    level = np.zeros(scores.shape, np.intp)
    np.cumsum(ascending[:, 1:] != ascending[:, :-1], axis=1, out=level[:, 1:])
    width = level[:, -1].max() + 1
    level += np.arange(0, candidates * width, width)[:, None]
    of_row = np.empty_like(level)
    of_row.ravel()[order] = level
    weights = np.ones(rows) if weights is None else weights
    positives, negatives = (
        np.bincount(
            of_row[:, side].ravel(), np.tile(weights[side], candidates), candidates * width
        ).reshape(-1, width)
        for side in (is_positive, ~is_positive)
    )
    return _Thresholds(positives, negatives, of_row)


def _weighted_areas(thresholds: _Thresholds) -> Areas:
    positives, negatives, _ = thresholds
    shares = positives / positives[0].sum()
    beaten = (negatives.cumsum(axis=1) - negatives / 2) / negatives[0].sum()
    admitted = np.maximum(_sum_from_here_on(positives + negatives), _TINY)
    precision = _sum_from_here_on(positives) / admitted
    return Areas((shares * beaten).sum(axis=1), (shares * precision).sum(axis=1))


def roc_influence(
    scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The ROC area's derivative in each row's weight, (candidates, rows)."""
    positives, negatives, of_row = _thresholds(scores, is_positive, weights)
    n_positive, n_negative = positives[0].sum(), negatives[0].sum()
    beats = (negatives.cumsum(axis=1) - negatives / 2) / n_negative
    beaten_by = 1 - (positives.cumsum(axis=1) - positives / 2) / n_positive
    area = (positives * beats).sum(axis=1, keepdims=True) / n_positive
    if_positive, if_negative = (beats - area) / n_positive, (beaten_by - area) / n_negative
    return np.where(is_positive, if_positive.take(of_row), if_negative.take(of_row))


def precision_recall_influence(
    scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Average precision's derivative in each row's weight, (candidates, rows)."""
    positives, negatives, of_row = _thresholds(scores, is_positive, weights)
    n_positive = positives[0].sum()
    admitted = np.maximum(_sum_from_here_on(positives + negatives), _TINY)
    precision = _sum_from_here_on(positives) / admitted
    area = (positives * precision).sum(axis=1, keepdims=True) / n_positive
    # A row moves the precision at every threshold that admits it; a positive also adds a term.
    if_negative = -(positives * precision / admitted).cumsum(axis=1)
    if_positive = if_negative + (positives / admitted).cumsum(axis=1) + precision - area
    return np.where(is_positive, if_positive.take(of_row), if_negative.take(of_row)) / n_positive


def _sum_from_here_on(counts: np.ndarray) -> np.ndarray:
    return counts[:, ::-1].cumsum(axis=1)[:, ::-1]
