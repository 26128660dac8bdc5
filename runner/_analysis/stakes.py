"""The metrics that need a number from the user: what mistakes cost, or how many rows to flag."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from runner._analysis import thresholds
from runner._analysis.confusion import Counts
from runner._analysis.metrics import METRICS, Metric, counting
from runner._analysis.outcomes import Outcomes


@dataclass(frozen=True)
class Stakes:
    """`costs` has fn and fp, and may have tp and tn. `top` is the share of rows to flag."""

    costs: dict[str, float] | None = None
    top: float | None = None

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Those that these stakes define, by name."""
        defined = [self.costs and _cost(self.costs), self.top and _precision_at_top(self.top)]
        return {metric.name: metric for metric in defined if metric}

    def metric(self, name: str) -> Metric:
        return self.metrics.get(name) or METRICS[name]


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
        return outcomes.probabilities[..., positive], outcomes.truth.values == positive

    return replace(
        METRICS["precision_at_top"],
        compute=lambda outcomes: thresholds.precision_at_top(*sides(outcomes), top),
        influence=lambda outcomes: thresholds.precision_at_top_influence(*sides(outcomes), top),
    )
