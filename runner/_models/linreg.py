"""Our linear regression: ridge, the lasso and the elastic net."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from algorithms._linear.least_squares import fit_regression_path
from runner._models.base import FitFailed, Predictor, Settings
from runner._models.linear import L1_RATIO, STRENGTH, Linear, LinearPredictor, as_predictors
from runner._models.losses import LOSS_KEYS, objective_of

if TYPE_CHECKING:
    from runner._models.training import Training

_KEYS = {
    "C": replace(
        STRENGTH,
        help="penalty's strength: larger shrinks more (alpha in scikit-learn's Ridge)",
        footnote="C is the penalty's strength: larger shrinks more.",
    ),
    "l1_ratio": L1_RATIO,
    **LOSS_KEYS,
}


class Linreg(Linear):
    """The Model behind `model=linreg`: least squares or another loss, with a penalty."""

    kind = "linreg"
    KEYS = _KEYS
    tasks = ("regression",)
    has_losses = True
    title = "linear regression"

    @classmethod
    def effects_meaning(cls, settings: Settings, positive: str | None, has_classes: bool) -> str:
        is_log = settings.get("prepare.log_target") or settings.get("loss") in (
            "poisson",
            "gamma",
            "tweedie",
        )
        predicted = "prediction's logarithm" if is_log else "prediction"
        return f"The change in the {predicted} when a column rises and the others stay."

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor | FitFailed]:

        from algorithms._linear.standard_errors import standard_errors

        objective = objective_of(grid[0])
        path = fit_regression_path(
            training.features,
            training.target,
            [settings["C"] for settings in grid],
            objective,
            l1_ratio=grid[0]["l1_ratio"],
            sample_weight=training.weights,
            monotone=training.monotone,
        )
        predictors = as_predictors(path, np.empty(0, int), training, objective.link)
        is_free = not grid[0]["l1_ratio"] and training.monotone is None
        # The saved model is fitted alone, and only its coefficients are shown with intervals.
        if (
            len(grid) == 1
            and objective.link == "log"
            and is_free
            and isinstance(predictors[0], LinearPredictor)
        ):
            rows = training.features, training.target, training.weights, training.row_info.groups
            predictors[0].errors = standard_errors(path[0], objective, grid[0]["C"], *rows)
        return predictors
