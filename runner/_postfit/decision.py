"""Decision rules: how a model's output becomes the answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from runner._evaluation.confusion import Counts, f1
from runner._evaluation.metrics import Metric
from runner._evaluation.thresholds import NEUTRAL, counts_at, flagged
from runner._postfit.calibration import Calibration, learn_calibration, learn_power, tempered
from runner._postfit.out_of_fold import OutOfFold
from runner._predictions import Predictions

_SCORER_QUANTILES = np.linspace(0, 1, 41)  # a scorer is too slow to try at every threshold


@dataclass(frozen=True)
class DecisionRule:
    """How a Model's output becomes the answer. It needs no fit of the Model.

    With a `threshold`, a row is positive from that probability on; else the likeliest class wins.
    The first fields say what is asked, and `learn_rule` fills in the others from test predictions.
    """

    threshold: float | Literal["auto"] | None = None
    calibrate: bool = False
    undoes_class_weights: bool = False  # calibrate, but keep the labels that the weights gave
    balances: bool = False  # pick the class that is likeliest for its share of the rows
    keeps_mean: bool = False  # scale the predictions, as those of a logarithm are too low
    quantile: float | None = None  # shift the predictions until this share of rows lies under them
    tempers: bool = False  # raise the probabilities to one `power`, as a mean of many is too timid
    calibration: Calibration | None = None
    class_shares: tuple[float, ...] = ()
    power: float = 1.0
    factor: float = 1.0
    shift: float = 0.0
    floor: float | None = None

    @property
    def is_learned(self) -> bool:
        """Whether it has a part that test predictions decide."""
        return self.changes_outputs or self.balances or self.threshold == "auto"

    @property
    def changes_outputs(self) -> bool:
        """Whether it changes probabilities or predicted numbers, and not only labels."""
        for_classes = self.calibrate or self.undoes_class_weights or self.tempers
        return for_classes or self.keeps_mean or bool(self.quantile)

    def apply(self, predictions: Predictions, positive: int | None) -> Predictions:
        """The predictions: rescaled, or calibrated and then cut at the threshold."""
        assert self.threshold != "auto"
        probabilities, labels = predictions.probabilities, predictions.values
        if probabilities is None:
            if not self.changes_outputs:
                return predictions
            values = predictions.values * self.factor + self.shift
            return Predictions(values if self.floor is None else np.maximum(values, self.floor))
        if self.power != 1:
            probabilities = tempered(probabilities, self.power)
            predictions = Predictions.from_probabilities(probabilities)
        if self.calibration:
            probabilities = self.calibration.apply(probabilities)
            predictions = Predictions.from_probabilities(probabilities)
            labels = predictions.values if self.calibrate else labels
        if self.class_shares:
            labels = (probabilities / self.class_shares).argmax(axis=-1)
        if self.threshold is not None and positive is not None:
            is_flagged = flagged(probabilities[..., positive], self.threshold)
            labels = np.where(is_flagged, positive, 1 - positive)
        return Predictions(
            labels.astype("int16", copy=False), probabilities, predictions.decision_values
        )


def learn_rule(
    out_of_fold: OutOfFold,
    rule: DecisionRule,
    metric: Metric,
    positive: int | None,
    top: float | None = None,
) -> DecisionRule:
    """The rule with all that it leaves open. `top` is the share of rows to flag, if any."""
    if not len(out_of_fold.entries):
        return replace(rule, threshold=NEUTRAL) if rule.threshold == "auto" else rule
    if not out_of_fold.has_classes:
        return _learn_for_numbers(out_of_fold, rule)
    if rule.calibrate or rule.undoes_class_weights:
        rule = replace(rule, calibration=learn_calibration(out_of_fold))
    elif rule.tempers:
        rule = replace(rule, power=learn_power(out_of_fold))
    probabilities = (
        DecisionRule(calibration=rule.calibration)
        .apply(out_of_fold.predictions(), positive)
        .probabilities
    )
    assert probabilities is not None
    if rule.balances:
        counts = np.bincount(out_of_fold.truth, out_of_fold.weights, probabilities.shape[1])
        rule = replace(rule, class_shares=tuple((np.maximum(counts / counts.sum(), 1e-3)).tolist()))
    if rule.threshold == "auto":
        assert positive is not None
        rule = replace(
            rule, threshold=_learn_threshold(out_of_fold, probabilities, metric, positive, top)
        )
    return rule


def _learn_for_numbers(out_of_fold: OutOfFold, rule: DecisionRule) -> DecisionRule:
    truth, predicted, weights = (
        out_of_fold.truth,
        out_of_fold.predictions().values,
        out_of_fold.weights,
    )
    if rule.quantile:
        shift = np.quantile(
            truth - predicted, rule.quantile, weights=weights, method="inverted_cdf"
        )
        return replace(rule, shift=float(shift), floor=0.0 if truth.min() >= 0 else None)
    total = np.average(predicted, weights=weights)
    return replace(
        rule, factor=float(np.average(truth, weights=weights) / total) if total > 0 else 1.0
    )


def _learn_threshold(
    out_of_fold: OutOfFold,
    probabilities: np.ndarray,
    metric: Metric,
    positive: int,
    top: float | None,
) -> float:
    """The best for the metric. For one that ignores thresholds, the best F1 of the rarer class."""
    chances, weights = probabilities[:, positive], out_of_fold.weights
    if metric.of_rows:
        tried = [NEUTRAL, *np.unique(np.quantile(chances, _SCORER_QUANTILES)).tolist()]
        predictions = Predictions.from_probabilities(probabilities)
        decided = (DecisionRule(cut).apply(predictions, positive) for cut in tried)
        merits = [metric.of_rows(out_of_fold.rows, each) for each in decided]
        return float(tried[np.nan_to_num(merits, nan=-np.inf).argmax()])
    if top and metric.name != "cost":
        return float(-np.quantile(-chances, top, weights=weights, method="inverted_cdf"))
    is_positive = out_of_fold.truth == positive
    if metric.of_counts:
        return best_threshold(chances, is_positive, metric.merit_of_counts, weights)
    rarer = int(np.average(is_positive, weights=weights) <= 0.5)
    return best_threshold(chances, is_positive, lambda counts: f1(counts, rarer), weights)


def best_threshold(
    probabilities: np.ndarray,
    is_positive: np.ndarray,
    merit: Callable[[Counts], np.ndarray],
    weights: np.ndarray | None = None,
) -> float:
    """The threshold of the highest merit on these rows; of equals, the one nearest to 0.5.

    It lies midway between two probabilities. Rows of one class alone give 0.5.
    """
    if is_positive.all() or not is_positive.any():
        return NEUTRAL
    levels = np.unique(probabilities.astype(np.float32))
    between = np.maximum((levels[:-1] + levels[1:]) / 2, np.nextafter(levels[:-1], np.float32(1)))
    thresholds = np.concatenate([[0.0, NEUTRAL], between, [1.0]])
    with np.errstate(all="ignore"):
        merits = np.nan_to_num(
            merit(counts_at(thresholds, probabilities, is_positive, weights)), nan=-np.inf
        )
    equals = thresholds[merits == merits.max()]
    return float(equals[np.abs(equals - NEUTRAL).argmin()])
