"""Whether a saved model still holds on new rows, and whether it beats the model in service."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from runner._checks.drift import Drift, drifted_columns, drifted_texts
from runner._checks.unlike_rows import RowWatch
from runner._data.new_rows import read_new_rows
from runner._data.row_info import RowInfo
from runner._data.splits import SCHEMES
from runner._errors import ConfigError, DataError
from runner._evaluation.bootstrap import unit_totals
from runner._evaluation.comparison import SIGNIFICANCE
from runner._evaluation.design import TestDesign
from runner._evaluation.intervals import score_interval
from runner._evaluation.metrics import METRICS
from runner._evaluation.user_metrics import UserMetrics
from runner._io.options import DatasetOptions
from runner._models.base import Note, Trust
from runner._notices import Notice
from runner._pipeline.scored_rows import ScoredRows
from runner._pipeline.selection import design_of, mean_of
from runner._predictions import Predictions
from runner._records import read_record
from runner._store.record import ProblemRecord, RunRecord, no_estimate
from runner._store.saved_model import SavedModel, choose_problem, saved_model_folder
from runner._store.tables import Tables
from runner._text.notices import sentences
from runner._threads import thread_budget
from runner._tracking.destination import DEFINITION_TAG, Destination
from runner._tracking.fetch import fetch_version
from runner._wording import quote

# The effect, as a share of the predictions' spread, from which drift fails. Later rows and other
# subjects always differ a little, which a split by time or by group has allowed for.
_MOST_DRIFT, _MOST_DRIFT_IF_EXPECTED = 0.15, 0.4
_FALSE_ALARM = 0.015  # of the score's test
_FEWEST_SCORED = 10
_MOST_TOTAL_GAP, _TOTAL_ERRORS = 0.25, 3.5  # a share of the predicted total, and standard errors


@dataclass(frozen=True)
class Promise:
    """A saved model, and the score that it was expected to get."""

    name: str
    model: SavedModel
    metric: str | None
    user_metrics: UserMetrics
    expected: Mapping[str, float]
    scheme: str
    without_weights: float = math.nan  # what its test score gains if the rows count equally


@dataclass(frozen=True)
class ScoreTest:
    """A score on new rows, with its 95% interval, against the promise or the other model's.

    `verdict` is better, worse or tied.
    """

    metric: str
    rows: int
    score: float
    low: float
    high: float
    reference: float
    p_value: float
    verdict: str


@dataclass(frozen=True)
class Totals:
    """The sums of a count or an amount over the scored rows, which a deviance does not show."""

    observed: float
    predicted: float
    disagree: bool


@dataclass(frozen=True)
class Check:
    """What `check` found. `failures` has the codes drift, score, total, labels and challenger.

    Without a `score`, `untested` says why: no_target, few_rows or undefined.
    """

    model: str
    table: str
    rows: int
    drift: list[Drift]
    drift_limit: float
    score: ScoreTest | None
    untested: str | None
    totals: Totals | None
    against: str | None
    comparison: ScoreTest | None
    failures: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class _Predicted:
    """A file as one model read and predicted it. `truth` is NaN where a row has no target."""

    watch: RowWatch
    truth: np.ndarray
    weights: np.ndarray | None
    predictions: Predictions
    was_trained_on: np.ndarray


def promise_of_run(run: RunRecord, which: str | None, trust: Trust, note: Note) -> Promise:
    """The Promise of a Run's saved model."""
    problem = choose_problem(run, which)
    model = SavedModel(saved_model_folder(run, which), trust, thread_budget(None), note)
    name = f"{problem.saved_model} of {run.title}"
    return Promise(
        name,
        model,
        problem.metric,
        problem.user_metrics,
        problem.expected_score,
        problem.split["scheme"],
        _gain_without_weights(run, problem) if model.schema.weight else 0.0,
    )


def _gain_without_weights(run: RunRecord, problem: ProblemRecord) -> float:
    if problem.metric not in METRICS:
        return math.nan
    tables, candidate = Tables(run.problem_folder(problem)), problem.candidate(problem.saved_model)
    rows, metric = (
        replace(tables.rows(), row_info=RowInfo()),
        problem.user_metrics.metric(problem.metric),
    )
    design = design_of(rows, metric, "holdout", problem.classes, problem.positive, 0)
    scores = design.scores(list(tables.predictions(candidate.position).values()))
    return mean_of(scores) - candidate.means[problem.metric]


def promise_of_version(
    uri: str, destination: Destination, scratch: Path, trust: Trust, note: Note
) -> Promise:
    """The Promise of a registered model. One from release 1.1.0 has no expected score."""
    folder, tags = fetch_version(uri, destination, scratch)
    keys = {"estimate": "expected_score", "low": "expected_low", "high": "expected_high"}
    return Promise(
        uri,
        SavedModel(folder, trust, thread_budget(None), note),
        tags.get("metric"),
        read_record(UserMetrics, json.loads(tags.get(DEFINITION_TAG, "{}"))),
        {part: float(tags.get(key, "nan")) for part, key in keys.items()},
        tags.get("split", "random"),
    )


def check(promise: Promise, location: str, options: DatasetOptions, rival: Promise | None) -> Check:
    """Hold the rows against training's and, if they have the target, test the score."""
    model = promise.model
    if rival:
        _require_same_target(promise, rival)
    by_model = [_read(each.model, location, options) for each in (promise, rival) if each]
    new = by_model[0]
    is_seen = np.any([each.was_trained_on for each in by_model], axis=0)
    scored = [ScoredRows(model.schema) for _ in by_model]
    for rows, each in zip(scored, by_model, strict=True):
        rows.add(np.where(is_seen, np.nan, new.truth), each.predictions, new.weights)
    if rival and scored[0].rows < _FEWEST_SCORED:
        raise DataError(
            f"--against needs rows with the target {quote(model.schema.target)} that neither model "
            f"was trained on, and {new.watch.label} has {scored[0].rows}. Give it newer rows."
        )
    notices = [*model.judge(new.watch).warnings, *scored[0].notices()]
    if is_seen.any():
        notices.append(Notice("training_rows_unscored", facts={"rows": int(is_seen.sum())}))

    tested = comparison = totals = None
    untested: str | None = "no_target" if np.isnan(new.truth).all() else "few_rows"
    if scored[0].rows >= _FEWEST_SCORED:
        (tested, comparison), untested = _test_scores(promise, scored), None
        if comparison and math.isnan(comparison.reference):  # as for log_loss without probabilities
            _, comparison = _test_scores(replace(promise, metric=None), scored)
        if tested.metric.endswith("_deviance"):
            totals = _test_totals(scored[0])
        if math.isnan(tested.score):
            tested, comparison, untested = None, None, "undefined"

    drift = _drift(model, new)
    limit = _MOST_DRIFT if SCHEMES[promise.scheme].unit == "row" else _MOST_DRIFT_IF_EXPECTED
    failed = {
        "drift": any(each.fails(limit) for each in drift),
        "score": tested and tested.verdict == "worse",
        "total": totals and totals.disagree,
        "labels": untested == "undefined" and _lacks_a_class(scored[0]),
        "challenger": comparison and comparison.verdict == "worse",
    }
    return Check(
        model=promise.name,
        table=new.watch.label,
        rows=new.watch.rows,
        drift=drift,
        drift_limit=limit,
        score=tested,
        untested=untested,
        totals=totals,
        against=rival.name if rival else None,
        comparison=comparison,
        failures=[code for code, has_failed in failed.items() if has_failed],
        warnings=sentences(notices, shared=True),
    )


def _read(model: SavedModel, location: str, options: DatasetOptions) -> _Predicted:
    watch, truths, weights, predictions, hashes = RowWatch(model.schema), [], [], [], []
    wanted = replace(model.wanted(), needs_weights=True)
    for rows in read_new_rows(location, model.schema, options, wanted):
        watch.add(rows)
        unknown = np.full(len(rows.inputs), np.nan)
        truths.append(unknown if rows.target is None else rows.target)
        weights.append(unknown if rows.weights is None else rows.weights)
        predictions.append(model.predictions(rows.inputs))
        hashes.append(model.row_hashes(rows))
    all_weights = np.concatenate(weights)
    return _Predicted(
        watch,
        np.concatenate(truths),
        None if np.isnan(all_weights).any() else all_weights,
        Predictions.concatenate(predictions),
        model.was_trained_on(np.concatenate(hashes)),
    )


def _drift(model: SavedModel, new: _Predicted) -> list[Drift]:
    predict = None if model.takes_frame else model.outputs
    found = drifted_columns(new.watch, predict, model.fitted.spread)
    found += drifted_texts(new.watch, new.predictions.outputs[:, -1], model.fitted, found)
    return sorted(found, key=lambda drift: -drift.effect)


def _test_totals(scored: ScoredRows) -> Totals:
    truth, predictions, _ = scored.joined()
    weights = np.ones(len(truth)) if scored.weights is None else scored.weights
    observed, predicted = float(weights @ truth), float(weights @ predictions.values)
    errors = weights * (truth - predictions.values)
    is_chance = abs(errors.sum()) <= _TOTAL_ERRORS * np.linalg.norm(errors - errors.mean())
    is_large = abs(observed - predicted) > _MOST_TOTAL_GAP * predicted
    return Totals(observed, predicted, bool(is_large and not is_chance))


def _lacks_a_class(scored: ScoredRows) -> bool:
    """Whether all rows have one class, although the model expects many of another."""
    truth, predictions, classes = scored.joined()
    if not classes or np.ptp(truth):
        return False
    return bool((1 - predictions.outputs[:, truth[0]]).sum() >= _FEWEST_SCORED)


def _require_same_target(promise: Promise, rival: Promise) -> None:
    ours, theirs = promise.model.schema, rival.model.schema
    if (ours.target, ours.classes) != (theirs.target, theirs.classes):
        raise ConfigError(
            f"{promise.name} and {rival.name} do not predict the same target with "
            "the same classes, "
            "so they cannot be compared. Name another model after --against."
        )


def _test_scores(
    promise: Promise, gathered: Sequence[ScoredRows]
) -> tuple[ScoreTest, ScoreTest | None]:
    """The first model's score against the promise, and against any second model's."""
    schema, row_info = promise.model.schema, RowInfo(weights=gathered[0].weights)
    truth, _, classes = gathered[0].joined()
    stacked = Predictions.stack([each.joined()[1] for each in gathered])
    is_known = promise.metric in METRICS
    metric = promise.user_metrics.metric(
        str(promise.metric) if is_known else "accuracy" if classes else "rmse"
    )
    rows = np.arange(len(truth))
    design = TestDesign(
        metric, SCHEMES["holdout"], truth, [rows], 1.0, row_info, classes, schema.positive, 0
    )
    scores = design.score_each(rows, stacked)
    influences = unit_totals(
        design, scores[:, None], [stacked], np.random.default_rng(0)
    ).influences
    error, sign = float(np.linalg.norm(influences[0])), 1 if metric.higher_is_better else -1
    low, high = score_interval(
        design, scores[0], np.array(error), len(rows) - 1, influences[0]
    ).tolist()

    def tested(reference: float, standard_error: float, level: float) -> ScoreTest:
        lead = sign * (scores[0] - reference)
        p_value = float(ndtr(-abs(lead) / max(standard_error, 1e-300)))
        verdict = "tied" if not p_value < level else "better" if lead > 0 else "worse"
        return ScoreTest(
            metric.name, len(rows), float(scores[0]), low, high, reference, p_value, verdict
        )

    expected = promise.expected if is_known else no_estimate()
    if schema.weight and row_info.weights is None:
        expected = {part: score + promise.without_weights for part, score in expected.items()}
    promised_error = abs(expected["low" if sign > 0 else "high"] - expected["estimate"]) / 1.96
    # A score that is better than its sample shows has the longer side of the interval to go.
    own_error = max(error, abs((high if sign > 0 else low) - scores[0]) / 1.96)
    against_promise = tested(
        expected["estimate"], math.hypot(own_error, promised_error), _FALSE_ALARM
    )
    paired_error = float(np.linalg.norm(influences[0] - influences[-1]))
    comparison = (
        tested(float(scores[1]), paired_error, SIGNIFICANCE / 2) if len(scores) > 1 else None
    )
    return against_promise, comparison
