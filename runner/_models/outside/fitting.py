"""Fitting one outside estimator on training rows."""

from __future__ import annotations

import inspect
import time
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._keys import spell
from runner._models.base import Settings
from runner._models.outside.libraries import MOST_ROUNDS, PLAIN, SEED, library_of
from runner._models.outside.predictor import EstimatorPredictor, contained
from runner._models.outside.recipe import Recipe, signature

if TYPE_CHECKING:
    from runner._data.schema import Schema
    from runner._models.training import Training

_VALIDATION_SHARE = 0.15
_UNVALIDATED_ROUNDS = 100


def fit_estimator(recipe: Recipe, settings: Settings, training: Training) -> EstimatorPredictor:
    """Fit an outside estimator, and return it as a Predictor."""
    schema, takes_frame = training.schema, training.preprocessor.encoding == "frame"
    target, present = training.target, np.empty(0, dtype=int)
    if schema.classes:
        present, target = np.unique(target, return_inverse=True)
    if takes_frame:
        target = schema.labels(training.target)
    else:
        settings = weights_in_codes(settings, schema, present)
    settings = _weight_on_positive(settings, target, training)
    with contained(training.threads) as raised:
        start, learned = time.perf_counter(), {}
        predictor = EstimatorPredictor(
            None, present, schema, training.preprocessor.categories, takes_frame
        )
        if key := _early_stopping_key(recipe, settings):
            made = recipe.make(settings)
            settings = {**library_of(type(made)).held_steady(made), **settings}
            rounds = _choose_rounds(recipe, settings, key, training, predictor, target)
            settings, learned = {**settings, key: rounds}, {key: rounds}
        estimator, supplied = _make(recipe, settings, training)
        predictor.estimator = estimator
        arguments = predictor.library.fit_arguments(estimator, predictor.categories)
        arguments |= _weight_argument(estimator, training.weights)
        estimator.fit(predictor.inputs(training.features), target, **arguments)
        predictor.seconds, predictor.chosen = time.perf_counter() - start, learned
    predictor.supplied = supplied
    predictor.note(raised)
    return predictor


def _early_stopping_key(recipe: Recipe, settings: Settings) -> str | None:
    """The setting for the number of rounds, if it is `auto` in a library that can stop early."""
    library = library_of(recipe.maker or type(recipe.held))
    return next((key for key in library.rounds if settings.get(key) == "auto"), None)


def _choose_rounds(
    recipe: Recipe,
    settings: Settings,
    key: str,
    training: Training,
    predictor: EstimatorPredictor,
    target: np.ndarray,
) -> int:
    held_out = training.validation_rows(_VALIDATION_SHARE)
    if training.schema.classes:  # every library refuses to validate on a class it did not learn
        held_out = held_out & np.isin(training.target, training.target[~held_out])
    if not held_out.any():
        warnings.warn(f"Too few rows to stop early, so {key}={_UNVALIDATED_ROUNDS}.", stacklevel=1)
        return _UNVALIDATED_ROUNDS
    estimator = predictor.estimator = _make(recipe, {**settings, key: MOST_ROUNDS}, training)[0]
    kept, left = (
        (predictor.inputs(training.features[r]), target[r]) for r in (~held_out, held_out)
    )
    arguments = predictor.library.fit_arguments(estimator, predictor.categories)
    if training.weights is not None:
        arguments |= _weight_argument(estimator, training.weights[~held_out])
    best = predictor.library.best_rounds(estimator, kept, left, **arguments)
    return round(best / np.mean(~held_out))  # more rows bear more rounds


def _make(recipe: Recipe, settings: Settings, training: Training) -> tuple[Any, tuple[str, ...]]:
    """The estimator, and the names of the settings that were supplied to it."""
    settings = {**library_of(recipe.maker or type(recipe.held)).implied(settings), **settings}
    if recipe.is_plain_class:
        supplied = library_of(recipe.maker).supplied(training, signature(recipe.maker)[0], settings)
        estimator = recipe.make({**supplied, **settings})
        parts = _parts(estimator)
    else:
        estimator, supplied = recipe.make(settings), {}
        parts = [estimator, *_parts(estimator)]
    for part in parts:
        _supply(part, training)
    return estimator, tuple(supplied)


def _parts(estimator: Any) -> list[Any]:
    nested = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [part for part in nested if hasattr(part, "fit") and not isinstance(part, type)]


def _supply(part: Any, training: Training) -> None:
    """Fill in what an estimator that is made already has left open."""
    if not hasattr(part, "set_params"):
        return
    own, library = part.get_params(deep=False), library_of(type(part))
    given = [name for name, value in own.items() if value is not None]
    # Given n_jobs, a search or a ColumnTransformer would start processes.
    named = own.keys() & set(SEED) if library is PLAIN else signature(type(part))[0]
    if supplied := library.supplied(training, named, given):
        part.set_params(**supplied)


def weights_in_codes(settings: Settings, schema: Schema, present: Any = None) -> Settings:
    """The estimator sees codes, so weights that are given by label are passed on by code."""
    codes = range(len(schema.classes)) if present is None else present
    converted = dict(settings)
    for key, weights in settings.items():
        if key.endswith(("class_weight", "class_weights")) and isinstance(weights, Mapping):
            by_label = {spell(label): weight for label, weight in weights.items()}
            for label in by_label.keys() - set(schema.classes):
                raise ValueError(f"{key} names '{label}', which is not a class of the target.")
            labels = (schema.classes[code] for code in codes)
            converted[key] = {own: by_label.get(label, 1.0) for own, label in enumerate(labels)}
    return converted


def _weight_on_positive(settings: Settings, target: np.ndarray, training: Training) -> Settings:
    """Libraries put scale_pos_weight on the class that sorts last, which may be the negative."""
    positive = training.schema.positive
    if positive is None or (training.target[target == target.max()] == positive).all():
        return settings
    return {
        key: 1 / value if key.endswith("scale_pos_weight") and value else value
        for key, value in settings.items()
    }


def weight_parameter(estimator: Any) -> str | None:
    """The argument by which its `fit` takes row weights, if it has one."""
    if steps := getattr(estimator, "steps", None):  # a pipeline hands them to a step by name
        name, last = steps[-1]
        return (inner := weight_parameter(last)) and f"{name}__{inner}"
    if "sample_weight" in inspect.signature(estimator.fit).parameters:
        return "sample_weight"
    # A search passes them on to the estimator that it tunes.
    return weight_parameter(estimator.estimator) if hasattr(estimator, "refit") else None


def _weight_argument(estimator: Any, weights: np.ndarray | None) -> dict[str, np.ndarray]:
    return {} if weights is None else {str(weight_parameter(estimator)): weights}
