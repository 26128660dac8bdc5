"""A user's scikit-learn scorers as Metrics, which score stored predictions without a fit."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._errors import ConfigError
from runner._evaluation.metrics import Metric
from runner._evaluation.user_metrics import MetricFunction, UserMetrics
from runner._predictions import Predictions

_TRIED_ROWS = 500


def own_metrics(
    user_metrics: UserMetrics,
    scorers: Mapping[str, Any],
    dataset: Dataset,
    frame: pd.DataFrame | None = None,
    ranking: str | None = None,
) -> dict[str, Metric]:
    """The metrics that the request defines. Raises ConfigError if a scorer does not suit.

    `frame` is what scorers get, if it has more columns than the Dataset's own. `ranking` names
    the metric that chooses the model.
    """
    metrics = dict(user_metrics.metrics)
    for name, given in scorers.items():
        shown = dataset.frame if frame is None else frame
        call = partial(_call, _as_scorer(name, given), dataset, shown)
        good, poor = _try_out(name, call, dataset)
        if name == ranking and isinstance(given, MetricFunction) and good < poor:
            right = str(not given.greater_is_better).lower()
            raise ConfigError(
                f"metrics.{name} prefers poor predictions to good ones, so it would choose the "
                f"worst model. Add metrics.{name}.greater_is_better={right}."
            )
        of_rows = partial(_or_undefined, call)
        metrics[name] = replace(metrics[name], task=dataset.schema.task, of_rows=of_rows)
    return metrics


def _as_scorer(name: str, given: Any) -> Any:
    from sklearn.metrics import get_scorer, get_scorer_names

    if isinstance(given, MetricFunction):
        return given
    if isinstance(given, str) and given in get_scorer_names():
        return get_scorer(given)
    try:
        inspect.signature(given).bind("estimator", "X", "y")
    except (TypeError, ValueError):
        raise ConfigError(
            f"metrics[{name!r}] is not a scorer. Give one that takes (estimator, X, y), or one of "
            "scikit-learn's by name. For a function of (y_true, y_pred), say which way is better: "
            "sklearn.metrics.make_scorer(function, greater_is_better=...)."
        ) from None
    return given


def _try_out(
    name: str, call: Callable[[np.ndarray, Predictions], float], dataset: Dataset
) -> tuple[float, float]:
    """The scores of good predictions for some rows of every class, and of the same, shuffled."""
    target, classes = dataset.target, len(dataset.schema.classes)
    rows = np.arange(0, len(target), 1 + len(target) // _TRIED_ROWS)
    if classes:
        rows = np.union1d(rows, np.unique(target, return_index=True)[1])
    # Halfway to the mean, since a deviance cannot take a prediction of 0.
    values = target[rows] if classes else (target[rows] + target.mean()) / 2
    good = Predictions(values, np.eye(classes)[values] if classes else None)
    try:
        score = call(rows, good)
    except Exception as error:
        if isinstance(error, TypeError) and "sample_weight" in str(error):
            raise ConfigError(
                f"metrics[{name!r}] cannot take the weights of dataset.weight. Give it an argument "
                "sample_weight."
            ) from error
        raise ConfigError(
            f"metrics[{name!r}] cannot score '{dataset.schema.target}' in {dataset.name}: {error}"
        ) from error
    return score, _or_undefined(call, rows, good[np.random.default_rng(0).permutation(len(rows))])


def _or_undefined(call: Callable[..., float], rows: np.ndarray, predictions: Predictions) -> float:
    """As with the built-in metrics, a Split may lack a class, or a model probabilities."""
    try:
        return call(rows, predictions)
    except (ValueError, AttributeError, ArithmeticError):
        return math.nan


def _call(
    scorer: Any, dataset: Dataset, frame: Any, rows: np.ndarray, predictions: Predictions
) -> float:
    frame, schema = frame.take(rows), dataset.schema
    truth = pd.Series(schema.labels(dataset.target[rows]), frame.index, name=schema.target)
    weights = dataset.row_info.weights_of(rows)
    weighted = {} if weights is None else {"sample_weight": weights}
    if isinstance(scorer, MetricFunction):
        labels = dataset.target[rows], predictions.values
        if schema.positive is not None:
            labels = (labels[0] == schema.positive) * 1, (labels[1] == schema.positive) * 1
        elif schema.classes:
            labels = schema.labels(labels[0]), schema.labels(labels[1])
        return float(scorer.function(*labels, **weighted)) * (1 if scorer.greater_is_better else -1)
    return float(scorer(_Replayed(dataset, frame.index, predictions), frame, truth, **weighted))


class _Replayed:
    """An estimator that answers with stored predictions, for the rows that they were made for."""

    def __init__(self, dataset: Dataset, index: pd.Index, predictions: Predictions) -> None:
        self._schema, self._index, self._predictions = dataset.schema, index, predictions

        # A scorer asks which of these two there are, and finds them again by their __name__.
        def predict_proba(X: pd.DataFrame) -> np.ndarray:
            return self._of(X).probabilities[:, self._order]

        def decision_function(X: pd.DataFrame) -> np.ndarray:
            values = self._of(X).decision_values[:, self._order]
            return values[:, 1] if len(self._order) == 2 else values

        if dataset.schema.classes:
            labels = dataset.schema.labels(np.arange(len(dataset.schema.classes)))
            self._order = labels.argsort()  # scikit-learn's
            self.classes_ = labels[self._order]
            if predictions.answered.all():
                self.predict_proba = predict_proba
            elif predictions.decision_values is not None:
                self.decision_function = decision_function

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self._schema.labels(self._of(X).values)

    def fit(self, X: pd.DataFrame, y: pd.Series) -> None:
        raise TypeError("a scorer is given stored predictions, and cannot fit the model again.")

    def _of(self, X: pd.DataFrame) -> Any:
        if X.index.equals(self._index):
            return self._predictions
        places = pd.Series(np.arange(len(self._index)), self._index)
        return self._predictions[places[~self._index.duplicated()].loc[X.index].to_numpy()]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        kind = "classifier" if self._schema.classes else "regressor"
        return Tags(kind, TargetTags(required=True), requires_fit=False)
