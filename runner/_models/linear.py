"""What our linear and logistic regression share. A grid of `C` is one path."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from algorithms._objectives import inverse_link
from runner._digest import source_digest
from runner._io.options import Task
from runner._keys import number, spell
from runner._models.arrays import pack, unpack, widen
from runner._models.base import FitFailed, Model, Note, Predictor, Settings, Trust
from runner._predictions import Predictions

if TYPE_CHECKING:
    from algorithms._linear.solution import LinearFit
    from runner._data.schema import Schema
    from runner._models.training import Training

DESCENT_SOLVERS = ("gd", "sgd")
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
    """The base of the Models behind `model=linreg` and `model=logreg`."""

    largest_grid = 50
    rank = 0
    takes_sparse = keeps_monotone = True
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

    def takes_weights(self, settings: Settings, task: Task) -> bool:
        return True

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
        link = str(arrays.get("link", "identity"))
        fit = arrays["coef"], arrays["intercept"], arrays["classes"]
        return LinearPredictor(*fit, schema, link, arrays.get("means"), arrays.get("errors"))


def as_predictors(
    path: Sequence[LinearFit], present: np.ndarray, training: Training, link: str = "identity"
) -> list[Predictor | FitFailed]:
    """Return a Predictor for each fit of a path, or a FitFailed for one that diverged.

    `present` has the codes of the classes that training had, and is empty for regression.
    """
    predictors: list[Predictor | FitFailed] = []
    rows = len(training.target)
    means = (
        training.features.T
        @ (np.ones(rows) if training.weights is None else training.weights)
        / rows
    )
    for fit in path:
        if fit.status == "diverged":
            predictors.append(FitFailed(fit.message))
            continue
        predictor = LinearPredictor(
            fit.coef,
            fit.intercept,
            present,
            training.schema,
            link,
            means,
            seconds=fit.seconds,
            warnings=(fit.message,) if fit.message else (),
            converged=fit.status == "converged",
            descent=fit.loss_curve if fit.solver in DESCENT_SOLVERS else None,
        )
        predictors.append(predictor)
    return predictors


@dataclass
class LinearPredictor(Predictor):
    """The coefficients and intercepts of a fitted linear model."""

    coef: np.ndarray
    intercept: np.ndarray
    present: np.ndarray  # the codes of the classes that training had
    schema: Schema
    regression_link: str = "identity"
    means: np.ndarray | None = None  # of the training features; release 1.1.0 stored none
    errors: np.ndarray | None = None  # the coefficients' standard errors, under a log link
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    converged: bool = True
    descent: np.ndarray | None = None  # the objective at each step of gradient descent

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        return _predict_each([self], features)[0]

    def to_bytes(self) -> bytes:
        fit = {"coef": self.coef, "intercept": self.intercept, "classes": self.present}
        known = {"link": self.regression_link, "means": self.means, "errors": self.errors}
        return pack(fit | {name: value for name, value in known.items() if value is not None})

    @property
    def link(self) -> Any:
        return "logit" if self.schema.classes else self.regression_link

    def used_features(self) -> np.ndarray:
        return np.count_nonzero(self.coef, axis=0) > 0

    def contributions(self, features: Any, threads: int) -> np.ndarray | None:
        if self.means is None or len(self.present) < len(self.schema.classes):
            return None
        features = features if isinstance(features, np.ndarray) else features.toarray()
        parts = (features - self.means)[:, None] * self.coef
        base = np.broadcast_to(self.coef @ self.means + self.intercept, parts.shape[:2])
        return np.concatenate([parts, base[..., None]], axis=2)

    def effects(self) -> np.ndarray:
        """Return the slopes of the target or the positive class; with more classes, of each."""
        return self._by_class(self.coef)

    def intercepts(self) -> np.ndarray:
        return self._by_class(self.intercept[:, None])[:, 0]

    def _by_class(self, weights: np.ndarray) -> np.ndarray:
        if len(self.schema.classes) <= 2:
            # Subtracting, unlike negating, does not turn a coefficient of 0 into -0.
            return 0.0 - weights if self.schema.positive == 0 else weights
        by_class = np.full((len(self.schema.classes), weights.shape[1]), np.nan)
        if len(self.present) > 2:
            by_class[self.present] = weights
        else:  # the log-odds of the two classes that training had, split evenly between them
            by_class[self.present] = weights * [[-0.5], [0.5]]
        return by_class

    def diagnostics(self, training: Training) -> dict[str, Any]:
        if (curve := self.descent) is None:
            return {}
        steps = np.unique(np.geomspace(1, len(curve), _CURVE_POINTS).round().astype(int)) - 1
        curves = {
            "title": "Loss by iteration",
            "x_label": "iteration",
            "y_label": "objective",
            "caption": "The objective of gradient descent on the first split, penalty included.",
            "x": steps.tolist(),
            "lines": {"objective": curve[steps].tolist()},
        }
        return {"curves": curves}


def _predict_each(path: Sequence[LinearPredictor], features: np.ndarray) -> Predictions:
    from algorithms._linear.loss import probabilities_of_each

    coefs = np.array([predictor.coef for predictor in path])
    intercepts = np.array([predictor.intercept for predictor in path])
    first = path[0]
    if not first.schema.classes:
        return Predictions(
            inverse_link(first.regression_link, coefs[:, 0] @ features.T + intercepts)
        )
    stacked = np.stack(list(probabilities_of_each(features, coefs, intercepts)))
    return Predictions.from_probabilities(widen(stacked, first.present, len(first.schema.classes)))
