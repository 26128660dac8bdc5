"""The metrics that the user defines: by what mistakes cost, how many rows to flag, or a scorer."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from runner._evaluation import thresholds
from runner._evaluation.confusion import Counts
from runner._evaluation.metrics import METRICS, Metric, counting, undefined
from runner._evaluation.outcomes import Outcomes


@dataclass(frozen=True)
class UserMetrics:
    """`costs` has fn and fp, and may have tp and tn. `top` is the share of rows to flag.

    `scorers` are only names, since a Run cannot store the objects.
    """

    costs: dict[str, float] | None = None
    top: float | None = None
    scorers: tuple[str, ...] = ()

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Those that these stakes define, by name."""
        defined = [self.costs and _cost(self.costs), self.top and _precision_at_top(self.top)]
        return {metric.name: metric for metric in [*defined, *map(_scorer, self.scorers)] if metric}

    def metric(self, name: str) -> Metric:
        return self.metrics.get(name) or METRICS[name]


def _scorer(name: str) -> Metric:
    return Metric(name, undefined, undefined, needs_probabilities=True, bounds=(-np.inf, np.inf))


def _cost(costs: dict[str, float]) -> Metric:
    def cost(counts: Counts, positive: int | None) -> np.ndarray:
        hits, predicted, actual = (part[..., positive] for part in counts)
        rows = counts.actual.sum(axis=-1)
        cells = {"tp": hits, "fp": predicted - hits, "fn": actual - hits}
        cells["tn"] = rows - predicted - cells["fn"]
        return sum(cells[cell] * price for cell, price in costs.items()) / rows

    bounds = (0.0, max(costs.values()))
    return replace(counting(cost), higher_is_better=False, bounds=bounds, needs="decision.costs")


def _precision_at_top(top: float) -> Metric:
    def sides(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
        positive = outcomes.truth.positive
        return outcomes.rank_scores[..., positive], outcomes.truth.values == positive

    return replace(
        METRICS["precision_at_top"],
        compute=lambda outcomes: thresholds.precision_at_top(*sides(outcomes), top),
        influence=lambda outcomes: thresholds.precision_at_top_influence(*sides(outcomes), top),
    )
