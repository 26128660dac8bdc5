"""Our logistic regression. A grid of `C` shares one warm-started path."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._digest import source_digest
from runner._keys import number, one_of, spell, whole
from runner._models.arrays import pack, unpack, widen
from runner._models.base import FitFailed, Model, Note, Predictor, Settings, Trust
from runner._models.class_weight import CLASS_WEIGHT, check_classes, weights_by_code
from runner._predictions import Predictions

if TYPE_CHECKING:
    from algorithms._linear.fitting import LinearFit
    from runner._data.schema import Schema
    from runner._models.training import Training

_DESCENT = ("gd", "sgd")
_CURVE_POINTS = 200

_KEYS = {
    "C": number(
        "L2 strength: larger shrinks more (1/C in scikit-learn)",
        "a number of at least 0",
        lambda value: value >= 0,
        label="C (strength of the penalty)",
        footnote="C is the penalty's strength: larger shrinks more (scikit-learn's C is 1/C).",
        elsewhere="the inverse of the penalty's strength",
    ),
    "solver": one_of("auto, newton, lbfgs, gd or sgd", "auto", "newton", "lbfgs", *_DESCENT),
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


class Logreg(Model):
    kind = "logreg"
    KEYS = _KEYS
    tasks = ("classification",)
    largest_grid = 50
    rank = 0
    content = "linear"
    title = "logistic regression"
    effects_title = "Coefficients"
    gap_remedy = "a larger C"

    @classmethod
    def effects_meaning(cls, settings: Settings, positive: str | None, has_classes: bool) -> str:
        scale = "standardized columns" if settings.get("standardize") else "the columns' units"
        towards = "its row's class" if positive is None else positive
        return f"On {scale}; a positive coefficient points towards {towards}."

    def code_versions(self) -> Mapping[str, str]:
        return {"algorithms._linear": source_digest("algorithms/_linear")}

    def prepare(self, note: Note) -> None:
        import_module("algorithms._linear.fitting")

    def resolve(self, settings: Settings) -> Settings:
        resolved = dict(settings)
        if resolved["solver"] == "auto" and resolved["alpha"] is not None:
            resolved["solver"] = "gd"
        if resolved["solver"] == "gd" and resolved["alpha"] is None:
            resolved["alpha"] = 1.0
        if resolved["solver"] not in _DESCENT:
            del resolved["alpha"]
        if resolved["solver"] != "sgd":
            del resolved["batch_size"]
        return resolved

    def why_unused(self, key: str, settings: Settings) -> str:
        owner = "gd" if key == "alpha" else "sgd"
        return (
            f"solver={settings['solver']} has no such setting. "
            f"Use solver={owner}, or leave {key} out."
        )

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        check_classes(settings["class_weight"], schema)
        return settings

    def shared(self, settings: Settings) -> str:
        return spell({**settings, "C": None})

    def count_fits(self, grid: Sequence[Settings]) -> int:
        return len(grid) if grid[0]["solver"] in _DESCENT else 1

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        return (-settings["C"],)

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor | FitFailed]:
        present, path = _fit_path(grid, training)
        return [
            FitFailed(fit.message)
            if fit.status == "diverged"
            else _Coefficients(
                fit.coef,
                fit.intercept,
                present,
                training.schema,
                fit.seconds,
                (fit.message,) if fit.message else (),
                fit.status == "converged",
                np.asarray(fit.loss_curve) if fit.solver in _DESCENT else None,
            )
            for fit in path
        ]

    def predict_each(
        self, predictors: Sequence[Any], features: np.ndarray, threads: int
    ) -> Predictions:
        return _predict_each(predictors, features)

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        arrays = unpack(content)
        return _Coefficients(arrays["coef"], arrays["intercept"], arrays["classes"], schema)


@dataclass
class _Coefficients(Predictor):
    """`present` has the codes of the classes that training had."""

    coef: np.ndarray
    intercept: np.ndarray
    present: np.ndarray
    schema: Schema
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    converged: bool = True
    loss_curve: np.ndarray | None = None

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        return _predict_each([self], features)[0]

    def to_bytes(self) -> bytes:
        return pack({"coef": self.coef, "intercept": self.intercept, "classes": self.present})

    def effects(self) -> np.ndarray:
        """Towards the positive class for two classes, else a row for each class."""
        if len(self.schema.classes) == 2:
            return self.coef if self.schema.positive == 1 else -self.coef
        by_class = np.full((len(self.schema.classes), self.coef.shape[1]), np.nan)
        by_class[self.present] = self.coef if len(self.present) > 2 else self.coef * [[-0.5], [0.5]]
        return by_class

    def diagnostics(self, training: Training) -> dict[str, Any]:
        if (curve := self.loss_curve) is None:
            return {}
        steps = np.unique(np.geomspace(1, len(curve), _CURVE_POINTS).round().astype(int)) - 1
        return {"loss_curve": {"iteration": steps.tolist(), "loss": curve[steps].tolist()}}


def _predict_each(path: Sequence[_Coefficients], features: np.ndarray) -> Predictions:
    from algorithms._linear.loss import probabilities_of_each

    coefs, intercepts = np.stack([f.coef for f in path]), np.stack([f.intercept for f in path])
    stacked = np.stack(list(probabilities_of_each(features, coefs, intercepts)))
    first = path[0]
    return Predictions.from_probabilities(widen(stacked, first.present, len(first.schema.classes)))


def _fit_path(grid: Sequence[Settings], training: Training) -> tuple[np.ndarray, list[LinearFit]]:
    from algorithms._linear.fitting import fit_path

    present = np.flatnonzero(np.bincount(training.target))
    if len(present) < 2:
        raise FitFailed("The training rows hold one class only. Use more rows or another split.")
    settings = grid[0]
    weights = weights_by_code(settings["class_weight"], training)
    path = fit_path(
        training.features,
        np.searchsorted(present, training.target),
        len(present),
        [point["C"] for point in grid],
        solver=settings["solver"],
        alpha=settings.get("alpha"),
        tol=settings["tol"],
        max_iter=settings["max_iter"],
        batch_size=settings.get("batch_size"),
        class_weight=None if weights is None else weights[present],
        seed=training.seed,
    )
    return present, path
