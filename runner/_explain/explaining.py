"""Explaining one Candidate on test rows: permutation importance and partial dependence."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runner._data.dataset import Dataset
from runner._data.schema import Feature
from runner._evaluation.association import associations, frequency_ranks, related_sets
from runner._evaluation.design import TestDesign
from runner._explain.effort import Effort
from runner._explain.explanation import Dependence, Explanation, Importance
from runner._explain.importance import Predict, permutation_importance
from runner._predictions import Predictions

_MOST_DEPENDENCES, _MOST_VALUES, _MOST_CATEGORIES = 4, 12, 8
_MOST_RELATED = 8  # sets
_RELATED_ROWS, _RELATED_CELLS = 2000, 100_000


def explain(
    dataset: Dataset,
    design: TestDesign,
    predictors: Sequence[Predict],
    effort: Effort,
    takes_frame: bool,
) -> Explanation:
    """`predictors` has a trained model for each of `design.tests`."""
    rng, positions = np.random.default_rng(design.seed), dataset.schema.positions
    tests = [rng.permutation(rows)[: effort.rows] for rows in design.tests]
    columns = list(positions)
    if len(columns) > effort.columns:
        columns = _likeliest(dataset, positions, predictors[0], tests[0], effort.columns)
    related = _related(dataset, {column: positions[column][0] for column in columns}, rng)
    if takes_frame:
        columns += [own.name for own in dataset.schema.frame_columns if own.name not in positions]
    sets = [*([column] for column in columns), *related]
    lost = permutation_importance(
        replace(design, tests=tests * effort.shuffles, blocks=design.blocks * effort.shuffles),
        list(predictors) * effort.shuffles,
        sets,
    )
    numbers = np.column_stack([lost.mean, *lost.interval]).tolist()
    found = [Importance(own, *each) for own, each in zip(sets, numbers, strict=True)]
    singles, together = _largest_first(found[: len(columns)]), _largest_first(found[len(columns) :])
    rows = tests[0][: effort.dependence_rows]
    leading = [each.columns[0] for each in singles[:_MOST_DEPENDENCES] if each.mean > 0]
    leading = [column for column in leading if column in positions]
    unmeasured = [column for column in positions if column not in set(columns)]
    return Explanation(
        splits=len(tests),
        rows=len(np.unique(np.concatenate(tests))),
        importances=singles + [Importance([c], math.nan, math.nan, math.nan) for c in unmeasured],
        related=together,
        dependences=[_dependence(dataset, positions[c][0], predictors[0], rows) for c in leading],
    )


def _largest_first(importances: Sequence[Importance]) -> list[Importance]:
    return sorted(importances, key=lambda each: math.inf if math.isnan(each.mean) else -each.mean)


def _likeliest(
    dataset: Dataset, positions: dict[str, list[int]], predict: Predict, rows: np.ndarray, most: int
) -> list[str]:
    """Of a very wide table, the columns that go most closely with the predictions."""
    others = np.random.default_rng(0).permutation(len(dataset.target))[: 10 * len(rows)]
    table = dataset.features[others]
    outputs = _outputs(dataset, predict(others, [([], others)]))[0]
    gaps = np.isnan(table)
    centred = np.where(gaps, 0, table - np.nansum(table, axis=0) / np.maximum((~gaps).sum(0), 1))
    together = np.linalg.norm((outputs - outputs.mean(axis=0)).T @ centred, axis=0)
    closeness = together / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
    return sorted(positions, key=lambda column: -closeness[positions[column]].max())[:most]


def _related(dataset: Dataset, firsts: dict[str, int], rng: np.random.Generator) -> list[list[str]]:
    """Sets of related columns, each of which is known by its first feature."""
    columns, features = list(firsts), list(firsts.values())
    rows = rng.permutation(len(dataset.target))[: min(_RELATED_ROWS, _RELATED_CELLS // len(firsts))]
    is_category = np.array([dataset.schema.features[f].kind == "category" for f in features])
    sets = related_sets(associations(dataset.features[rows][:, features], is_category))
    return [[columns[index] for index in own] for own in sets[:_MOST_RELATED]]


def _dependence(dataset: Dataset, feature: int, predict: Predict, tested: np.ndarray) -> Dependence:
    """At values that occur: the commonest categories, or else from the 5th to the 95th centile."""
    first, values = dataset.schema.features[feature], dataset.features[:, feature]
    rows = np.flatnonzero(~np.isnan(values))
    if first.kind == "category":
        rows = rows[np.unique(frequency_ranks(values[rows]), return_index=True)[1]]
        rows = rows[:_MOST_CATEGORIES]
    elif len(np.unique(values[rows])) > _MOST_VALUES:
        centiles = (np.linspace(0.05, 0.95, _MOST_VALUES) * len(rows)).astype(int)
        rows = rows[np.argsort(values[rows], kind="stable")[centiles]]
    rows = rows[np.unique(values[rows], return_index=True)[1]]
    changes = [([first.column], np.full(len(tested), row)) for row in rows]
    if not changes:
        return Dependence(first.column, [], None, [])
    means = _outputs(dataset, predict(tested, changes)).mean(axis=1).T
    places = None if first.kind == "category" else values[rows].tolist()
    return Dependence(
        first.column, [_label(first, v) for v in values[rows]], places, means.tolist()
    )


def _outputs(dataset: Dataset, said: Predictions) -> np.ndarray:
    """With a last axis of classes, or of one value. Without probabilities, 1 marks the class."""
    if said.probabilities is None:
        return said.values[..., None]
    if said.answered.all():
        return said.probabilities
    return np.eye(len(dataset.schema.classes))[said.values]


def _label(feature: Feature, value: float) -> str:
    if feature.kind == "category":
        return feature.categories[int(value)]
    return str(np.datetime64(int(value // 1), "D")) if feature.part == "date" else f"{value:g}"
