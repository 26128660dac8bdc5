"""Our linear regression: ridge, the lasso and the elastic net."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from runner._models.base import FitFailed, Predictor, Settings
from runner._models.linear import L1_RATIO, STRENGTH, Linear, outcomes

if TYPE_CHECKING:
    from runner._models.training import Training

_KEYS = {
    "C": replace(
        STRENGTH,
        help="penalty's strength: larger shrinks more (alpha in scikit-learn's Ridge)",
        footnote="C is the penalty's strength: larger shrinks more.",
    ),
    "l1_ratio": L1_RATIO,
}


class Linreg(Linear):
    kind = "linreg"
    KEYS = _KEYS
    tasks = ("regression",)
    title = "linear regression"

    @classmethod
    def effects_meaning(cls, settings: Settings, positive: str | None, has_classes: bool) -> str:
        predicted = "prediction's logarithm" if settings.get("prepare.log_target") else "prediction"
        return f"The change in the {predicted} when a column rises and the others stay."

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor | FitFailed]:
        from algorithms._linear.least_squares import fit_least_squares

        strengths, l1_ratio = [point["C"] for point in grid], grid[0]["l1_ratio"]
        path = fit_least_squares(training.features, training.target, strengths, l1_ratio=l1_ratio)
        return outcomes(path, np.empty(0, int), training.schema)
