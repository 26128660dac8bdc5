"""Our logistic regression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from runner._keys import number, one_of, whole
from runner._models.base import FitFailed, Predictor, Settings
from runner._models.class_weight import CLASS_WEIGHT, check_classes, weights_by_code
from runner._models.linear import DESCENT_SOLVERS, L1_RATIO, STRENGTH, Linear, as_predictors

if TYPE_CHECKING:
    from runner._data.schema import Schema
    from runner._models.training import Training

_KEYS = {
    "C": STRENGTH,
    "l1_ratio": L1_RATIO,
    "solver": one_of("auto, newton, lbfgs, gd or sgd", "auto", "newton", "lbfgs", *DESCENT_SOLVERS),
    "alpha": number(
        "learning rate of gd and sgd",
        "a number above 0",
        lambda value: value > 0,
        nullable=True,
        label="alpha (learning rate)",
        elsewhere="the penalty's strength",
    ),
    "batch_size": whole("rows in each step of sgd", 1, nullable=True),
    "tol": number("when to stop", "a number of at least 0", lambda v: v >= 0, nullable=True),
    "max_iter": whole("most iterations", 1, nullable=True),
    "class_weight": CLASS_WEIGHT,
}


class Logreg(Linear):
    """The Model behind `model=logreg`: logistic regression with a penalty."""

    kind = "logreg"
    KEYS = _KEYS
    tasks = ("classification",)
    title = "logistic regression"

    @classmethod
    def effects_meaning(cls, settings: Settings, positive: str | None, has_classes: bool) -> str:
        changed = "score of the row's class" if positive is None else f"log-odds of {positive}"
        return f"The change in the {changed} when a column rises and the others stay."

    def resolve(self, settings: Settings) -> Settings:
        resolved = dict(settings)
        if resolved["solver"] == "auto" and resolved["alpha"] is not None:
            resolved["solver"] = "gd"
        if resolved["solver"] == "gd" and resolved["alpha"] is None:
            resolved["alpha"] = 1.0
        if resolved["solver"] not in DESCENT_SOLVERS:
            del resolved["alpha"]
        if resolved["solver"] != "sgd":
            del resolved["batch_size"]
        return resolved

    def why_unused(self, key: str, settings: Settings) -> str:
        suitable = "gd" if key == "alpha" else "sgd"
        return (
            f"solver={settings['solver']} has no such setting. "
            f"Use solver={suitable}, or leave {key} out."
        )

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        check_classes(settings["class_weight"], schema)
        return settings

    def count_fits(self, grid: Sequence[Settings]) -> int:
        return len(grid) if grid[0]["solver"] in DESCENT_SOLVERS else 1

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor | FitFailed]:
        from algorithms._linear.fitting import fit_path

        present = np.flatnonzero(np.bincount(training.target))
        if len(present) < 2:
            raise FitFailed(
                "The training rows hold one class only. Use more rows or another split."
            )
        settings = grid[0]
        weights = weights_by_code(settings["class_weight"], training)
        path = fit_path(
            training.features,
            np.searchsorted(present, training.target),
            len(present),
            [point["C"] for point in grid],
            l1_ratio=settings["l1_ratio"],
            solver=settings["solver"],
            alpha=settings.get("alpha"),
            tol=settings["tol"],
            max_iter=settings["max_iter"],
            batch_size=settings.get("batch_size"),
            class_weight=None if weights is None else weights[present],
            sample_weight=training.weights,
            monotone=training.monotone,
            seed=training.seed,
        )
        return as_predictors(path, present, training)
