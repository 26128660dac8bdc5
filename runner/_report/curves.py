"""The numbers behind the charts of a classifier. Each curve is of one class against the rest."""

from typing import NamedTuple

import numpy as np

from runner._report.abridging import spaced

_THRESHOLDS_A_SIDE = 150
_BINS = 10


class Operating(NamedTuple):
    """What comes of calling a row positive from each threshold up, the highest first."""

    thresholds: np.ndarray
    false_positive_rate: np.ndarray
    recall: np.ndarray
    precision: np.ndarray


class Calibration(NamedTuple):
    """By bin of predicted probability, without the empty ones."""

    predicted: np.ndarray
    observed: np.ndarray
    rows: np.ndarray


def confusion_matrix(
    truth: np.ndarray, predicted: np.ndarray, n_classes: int, weights: np.ndarray
) -> np.ndarray:
    """(actual, predicted) sums of weights, rounded so that each line keeps its total."""
    cells = truth.astype(np.int64) * n_classes + predicted.astype(np.int64)
    sums = np.bincount(cells, weights, n_classes**2).reshape(n_classes, n_classes).round(6)
    whole, parts = np.divmod(sums, 1)
    places = np.argsort(np.argsort(-parts, kind="stable"))
    return whole.astype(int) + (places < parts.sum(axis=1, keepdims=True).round())


def operating_points(shares: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> Operating:
    """Exact points, but no more than a chart can show. Both sides must have rows."""
    order = np.argsort(shares, kind="stable")
    sides = [order[is_positive[order]], order[~is_positive[order]]]
    picked = [side[spaced(len(side), _THRESHOLDS_A_SIDE)] for side in sides]
    # The highest negatives decide the corner of a good model's curves, so they all count.
    thresholds = np.unique(shares[np.concatenate([*picked, sides[1][-_THRESHOLDS_A_SIDE // 3 :]])])[
        ::-1
    ]
    from_top = [np.append(weights[side][::-1].cumsum()[::-1], 0) for side in sides]
    hits, false_alarms = (
        sums[shares[side].searchsorted(thresholds)]
        for sums, side in zip(from_top, sides, strict=True)
    )
    rates = false_alarms / from_top[1][0], hits / from_top[0][0], hits / (hits + false_alarms)
    return Operating(thresholds, *rates)


def calibration(shares: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> Calibration:
    """The mean probability and the observed share in each tenth of the range."""
    bins = np.linspace(0, 1, _BINS + 1)[1:-1].searchsorted(shares)
    rows = np.bincount(bins, weights)
    filled = rows > 0
    predicted, observed = (
        np.bincount(bins, w * weights)[filled] / rows[filled] for w in (shares, is_positive)
    )
    return Calibration(predicted, observed, rows[filled])
