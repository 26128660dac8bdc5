"""What our linear and logistic regression share. A grid of `C` is one path."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._digest import source_digest
from runner._keys import number, spell
from runner._models.arrays import pack, unpack, widen
from runner._models.base import FitFailed, Model, Note, Predictor, Settings, Trust
from runner._predictions import Predictions

if TYPE_CHECKING:
    from algorithms._linear.solution import LinearFit
    from runner._data.schema import Schema
    from runner._models.training import Training

DESCENT = ("gd", "sgd")
_CURVE_POINTS = 200

STRENGTH = number(
    "penalty's strength: larger shrinks more (1/C in scikit-learn)",
    "a number of at least 0",
    lambda value: value >= 0,
    label="C (strength of the penalty)",
    footnote="C is the penalty's strength: larger shrinks more (scikit-learn's C is 1/C).",
    elsewhere="the inverse of the penalty's strength",
)
L1_RATIO = number(
    "the kind of penalty: 0 is ridge, 1 is the lasso, which drops columns",
    "a number from 0 to 1",
    lambda value: 0 <= value <= 1,
    label="l1_ratio (0 is ridge, 1 is the lasso)",
)


class Linear(Model):
    largest_grid = 50
    rank = 0
    content = "linear"
    effects_title = "Coefficients"
    effects_are_slopes = True
    gap_remedy = "a larger C"

    @classmethod
    def drops_columns(cls, settings: Settings) -> bool:
        return bool(settings.get("l1_ratio") and settings["C"])

    def code_versions(self) -> Mapping[str, str]:
        return {"algorithms._linear": source_digest("algorithms/_linear", "algorithms/_kernels")}

    def prepare(self, note: Note) -> None:
        import_module("algorithms._linear.fitting")

    def shared(self, settings: Settings) -> str:
        return spell({**settings, "C": None})

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        return (-settings["C"], -settings["l1_ratio"])

    def predict_each(
        self, predictors: Sequence[Any], features: np.ndarray, threads: int
    ) -> Predictions:
        return _predict_each(predictors, features)

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        arrays = unpack(content)
        return _Coefficients(arrays["coef"], arrays["intercept"], arrays["classes"], schema)


def outcomes(
    path: Sequence[LinearFit], present: np.ndarray, schema: Schema
) -> list[Predictor | FitFailed]:
    """`present` has the codes of the classes that training had, if any."""
    return [
        FitFailed(fit.message)
        if fit.status == "diverged"
        else _Coefficients(
            fit.coef,
            fit.intercept,
            present,
            schema,
            fit.seconds,
            (fit.message,) if fit.message else (),
            fit.status == "converged",
            fit.loss_curve if fit.solver in DESCENT else None,
        )
        for fit in path
    ]


@dataclass
class _Coefficients(Predictor):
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
        """Towards a larger target or the positive class; for more classes, a row for each."""
        return self._by_class(self.coef)

    def intercepts(self) -> np.ndarray:
        return self._by_class(self.intercept[:, None])[:, 0]

    def _by_class(self, weights: np.ndarray) -> np.ndarray:
        if len(self.schema.classes) <= 2:
            return 0.0 - weights if self.schema.positive == 0 else weights
        by_class = np.full((len(self.schema.classes), weights.shape[1]), np.nan)
        by_class[self.present] = weights if len(self.present) > 2 else weights * [[-0.5], [0.5]]
        return by_class

    def diagnostics(self, training: Training) -> dict[str, Any]:
        if (curve := self.loss_curve) is None:
            return {}
        steps = np.unique(np.geomspace(1, len(curve), _CURVE_POINTS).round().astype(int)) - 1
        return {"loss_curve": {"iteration": steps.tolist(), "loss": curve[steps].tolist()}}


def _predict_each(path: Sequence[_Coefficients], features: np.ndarray) -> Predictions:
    from algorithms._linear.loss import probabilities_of_each

    coefs, intercepts = np.array([f.coef for f in path]), np.array([f.intercept for f in path])
    first = path[0]
    if not first.schema.classes:
        return Predictions(coefs[:, 0] @ features.T + intercepts)
    stacked = np.stack(list(probabilities_of_each(features, coefs, intercepts)))
    return Predictions.from_probabilities(widen(stacked, first.present, len(first.schema.classes)))
