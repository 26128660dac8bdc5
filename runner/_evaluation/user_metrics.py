"""The metrics that the user defines: by what mistakes cost, how many rows to flag, or a scorer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from runner._evaluation.confusion import Counts
from runner._evaluation.metrics import METRICS, Metric, counting, deviance, pinball, undefined
from runner._evaluation.outcomes import Outcomes


@dataclass(frozen=True)
class UserMetrics:
    """What the user gave to define metrics.

    `costs` has fn and fp, and may have tp and tn. `top` is the share of rows to flag. `scorers` are
    only names, since a Run cannot store the objects.
    """

    costs: dict[str, float] | None = None
    top: float | None = None
    scorers: tuple[str, ...] = ()
    quantile: float | None = None
    deviance: str | None = None  # the name of the one that ranks, if one does
    power: float = 1.5  # of tweedie_deviance

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The metrics that these values define, by name."""
        defined = []
        if self.costs:
            defined.append(_cost_metric(self.costs))
        if self.top:
            defined.append(_top_metric(self.top))
        if self.quantile:
            defined.append(pinball(self.quantile))
        if self.deviance:
            is_tweedie = self.deviance == "tweedie_deviance"
            defined.append(
                deviance("tweedie", self.power) if is_tweedie else METRICS[self.deviance]
            )
        defined += map(_scorer_metric, self.scorers)
        return {metric.name: metric for metric in defined}

    def metric(self, name: str) -> Metric:
        """The metric of this name, whether the user defines it or not."""
        return self.metrics.get(name) or METRICS[name]


def _scorer_metric(name: str) -> Metric:
    """A scorer may be a sum, which would grow if the Splits were pooled."""
    return Metric(
        name,
        undefined,
        undefined,
        needs_probabilities=True,
        bounds=(-np.inf, np.inf),
        pools_splits=False,
    )


def _cost_metric(costs: dict[str, float]) -> Metric:
    def cost(counts: Counts, positive: int | None) -> np.ndarray:
        hits, predicted, actual = (part[..., positive] for part in counts)
        rows = counts.actual.sum(axis=-1)
        cells = {"tp": hits, "fp": predicted - hits, "fn": actual - hits}
        cells["tn"] = rows - predicted - cells["fn"]
        return sum(cells[cell] * price for cell, price in costs.items()) / rows

    counted = counting(cost)
    return replace(
        METRICS["cost"],
        compute=counted.compute,
        influence=counted.influence,
        of_counts=cost,
        bounds=(0.0, max(costs.values())),
    )


def _top_metric(top: float) -> Metric:
    def sides(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
        positive = outcomes.truth.positive
        return outcomes.rank_scores[..., positive], outcomes.truth.values == positive

    return replace(
        METRICS["precision_at_top"],
        compute=lambda outcomes: precision_at_top(*sides(outcomes), top, outcomes.truth.weights),
        influence=lambda outcomes: precision_at_top_influence(
            *sides(outcomes), top, outcomes.truth.weights
        ),
    )


def _share_of_top(probabilities: np.ndarray, top: float, weights: np.ndarray) -> np.ndarray:
    """How far each row is among the `top` share of the last axis: rows that tie divide the rest."""
    wanted = max(1, int(np.ceil(round(top * len(weights), 9))))
    order = np.argsort(-probabilities, axis=-1)
    last = (weights[order].cumsum(axis=-1) < wanted - 1e-9).sum(axis=-1, keepdims=True)
    cut = np.take_along_axis(
        probabilities, np.take_along_axis(order, last.clip(max=len(weights) - 1), -1), -1
    )
    above, level = probabilities > cut, probabilities == cut
    return above + level * ((wanted - above @ weights) / (level @ weights))[..., None]


def precision_at_top(
    probabilities: np.ndarray,
    is_positive: np.ndarray,
    top: float,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """The share of positives among the `top` share of the rows, by probability."""
    weights = np.ones(len(is_positive)) if weights is None else weights
    chosen = _share_of_top(probabilities, top, weights)
    return chosen @ (is_positive * weights) / (chosen @ weights)


def precision_at_top_influence(
    probabilities: np.ndarray,
    is_positive: np.ndarray,
    top: float,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """The derivative in each row's weight. A row that enters pushes out one at the boundary."""
    weights = np.ones(len(is_positive)) if weights is None else weights
    chosen = _share_of_top(probabilities, top, weights)
    margin = max(min(top, 1 - top) / 2, 1 / len(weights))
    wider, narrower = min(top + margin, 1), max(top - margin, 0)
    near = _share_of_top(probabilities, wider, weights) - _share_of_top(
        probabilities, narrower, weights
    )
    at_boundary = np.nan_to_num(near @ (is_positive * weights) / (near @ weights))
    terms = chosen * (is_positive - at_boundary[..., None]) / (chosen @ weights)[..., None]
    return terms - (terms @ weights)[..., None] / len(weights)


@dataclass(frozen=True)
class MetricFunction:
    """A function of (y_true, y_pred) that a YAML names under `metrics`.

    As in scikit-learn, a loss is negated, so that a higher score is always better.
    """

    function: Callable[..., float]
    greater_is_better: bool = True
