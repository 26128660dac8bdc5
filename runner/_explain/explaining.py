"""Explaining one Candidate on test rows: its importances, and its predictions by column."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from runner._data.dataset import Dataset
from runner._evaluation.association import associations, related_sets
from runner._evaluation.design import TestDesign
from runner._execution.results import Results
from runner._explain.dependence import dependence
from runner._explain.effort import plan_effort
from runner._explain.explanation import Explanation, Importance
from runner._explain.importance import Shuffler, permutation_importances
from runner._explain.probing import Probe
from runner._explain.unseen import unseen_scores
from runner._predictions import Predictions

_MOST_DEPENDENCES, _DEPENDENCE_ROWS = 4, 20_000
_MOST_RELATED_SETS = 8
_RELATED_ROWS, _RELATED_CELLS = 2000, 100_000
_CORRELATED_ROWS = 1000


def explain(results: Results, position: int, design: TestDesign, threads: int) -> Explanation:
    """What the Candidate at `position` depends on. `design` has all of the Problem's Splits."""
    dataset, candidate = results.problem.dataset, results.candidates[position]
    splits = list(results.undecided(position))
    if design.scheme.unit == "time":  # the last windows are the most like the saved model
        splits.reverse()
    members = [results.candidates[member] for member in results.members.get(position, [position])]
    is_slow = any(member.model.slow_to_predict for member in members)
    effort = plan_effort(dataset, len(splits), len(design.tests[splits[0]]), is_slow)
    splits = splits[: effort.splits]

    rng, positions = np.random.default_rng(design.seed), dataset.schema.positions
    tests = [rng.permutation(design.tests[split]) for split in splits]
    probes = [Probe(results, position, split, threads) for split in splits]
    columns = list(positions)
    if len(columns) > effort.columns:
        columns = _by_correlation(dataset, probes[0], rng)[: effort.columns]
    related = _related_sets(dataset, columns, rng)
    unmeasured = [column for column in positions if column not in columns]
    if candidate.model.encoding == "frame":  # it also reads columns that give no feature
        frame_columns = [column.name for column in dataset.schema.frame_columns]
        columns += [column for column in frame_columns if column not in positions]

    shuffler = Shuffler(replace(design, tests=tests), probes, len(columns) + len(unmeasured))
    sets = [[column] for column in columns] + related
    measured = permutation_importances(shuffler, sets, effort)
    importances = _largest_first(measured[: len(columns)])
    drivers = [importance.columns[0] for importance in importances if importance.is_driver]
    features = [positions[column][0] for column in drivers if column in positions]
    features = [index for index in features if dataset.schema.features[index].kind != "text"]
    tested = results.predictions(position)
    shown = list(tested)[: 1 + _DEPENDENCE_ROWS // len(design.tests[0])]
    rows, pooled = (
        np.concatenate([design.tests[s] for s in shown]),
        Predictions.concatenate([tested[s] for s in shown]),
    )
    unseen = unseen_scores(
        results, position, design, [each for each in importances if each.is_driver], threads
    )
    importances += [Importance([column], math.nan, math.nan, math.nan) for column in unmeasured]
    return Explanation(
        splits=len(splits),
        rows=shuffler.distinct_rows(effort.rows),
        importances=importances,
        related=_largest_first(measured[len(columns) :]),
        dependences=[
            dependence(dataset, feature, rows, pooled) for feature in features[:_MOST_DEPENDENCES]
        ],
        candidate=candidate.name,
        unseen=unseen,
        screening_rows=shuffler.distinct_rows(effort.screening_rows) if effort.screens else None,
    )


def _largest_first(importances: Iterable[Importance]) -> list[Importance]:
    return sorted(importances, key=lambda each: math.inf if math.isnan(each.mean) else -each.mean)


def _by_correlation(dataset: Dataset, probe: Probe, rng: np.random.Generator) -> list[str]:
    """The columns, first those that go most closely with the predictions."""
    rows = rng.permutation(len(dataset.target))[:_CORRELATED_ROWS]
    table, outputs = dataset.features[rows], probe.outputs(rows, [([], rows)])[0]
    present = ~np.isnan(table)
    means = np.nansum(table, axis=0) / np.maximum(present.sum(axis=0), 1)
    centred = np.where(present, table - means, 0)
    covariance = np.linalg.norm((outputs - outputs.mean(axis=0)).T @ centred, axis=0)
    closeness = covariance / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
    positions = dataset.schema.positions
    return sorted(positions, key=lambda column: -closeness[positions[column]].max())


def _related_sets(
    dataset: Dataset, columns: Sequence[str], rng: np.random.Generator
) -> list[list[str]]:
    """Sets of columns that say much the same. Each column is judged by its first feature."""
    schema = dataset.schema
    positions = schema.positions
    features = [positions[column][0] for column in columns]
    count = min(_RELATED_ROWS, _RELATED_CELLS // len(columns))
    rows = rng.permutation(len(dataset.target))[:count]
    is_category = np.array([schema.features[feature].kind == "category" for feature in features])
    sets = related_sets(associations(dataset.features[rows][:, features], is_category))
    return [[columns[index] for index in indices] for indices in sets[:_MOST_RELATED_SETS]]
