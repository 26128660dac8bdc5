"""Whether a saved model still holds on new rows, and whether it beats the model in service."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from runner._checks.drift import Drift, drifted_columns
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
from runner._pipeline.predict import ScoredRows
from runner._predictions import Predictions
from runner._records import read_record
from runner._store.record import RunRecord, no_estimate
from runner._store.saved_model import SavedModel, choose_problem, saved_model_folder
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


@dataclass(frozen=True)
class Promise:
    """A saved model, and the score that it was expected to get."""

    name: str
    model: SavedModel
    metric: str | None
    user_metrics: UserMetrics
    expected: Mapping[str, float]
    scheme: str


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
class Check:
    """What `check` found. `failures` has the codes drift, score and challenger."""

    model: str
    table: str
    rows: int
    drift: list[Drift]
    drift_limit: float
    score: ScoreTest | None
    against: str | None
    comparison: ScoreTest | None
    failures: list[str]
    warnings: list[str]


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
    )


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
    watch, truth, predictions, is_seen = _read(model, location, options)
    rival_predictions = None
    if rival:
        _require_same_target(promise, rival)
        _, _, rival_predictions, rival_has_seen = _read(rival.model, location, options)
        is_seen |= rival_has_seen
    is_unseen = ~is_seen & ~np.isnan(truth)
    if rival and is_unseen.sum() < _FEWEST_SCORED:
        raise DataError(
            f"--against needs rows with the target {quote(model.schema.target)} that "
            "neither model was "
            f"trained on, and {watch.label} has {is_unseen.sum()}. Give it newer rows."
        )
    notices = model.judge(watch).warnings
    if is_seen.any():
        notices.append(Notice("training_rows_unscored", facts={"rows": int(is_seen.sum())}))
    tested = comparison = None
    if is_unseen.sum() >= _FEWEST_SCORED:
        both = [predictions, *([rival_predictions] if rival_predictions else [])]
        tested, comparison, told = _test_scores(
            promise, truth[is_unseen], [each[is_unseen] for each in both]
        )
        notices += told
    drift = drifted_columns(
        watch, None if model.takes_frame else model.outputs, model.fitted.spread
    )
    limit = _MOST_DRIFT if SCHEMES[promise.scheme].unit == "row" else _MOST_DRIFT_IF_EXPECTED
    failed = {
        "drift": any(each.effect >= limit and not each.is_expected for each in drift),
        "score": tested and tested.verdict == "worse",
        "challenger": comparison and comparison.verdict == "worse",
    }
    failures = [code for code, has_failed in failed.items() if has_failed]
    against, warnings = rival.name if rival else None, sentences(notices, shared=True)
    return Check(
        promise.name,
        watch.label,
        watch.rows,
        drift,
        limit,
        tested,
        against,
        comparison,
        failures,
        warnings,
    )


def _read(
    model: SavedModel, location: str, options: DatasetOptions
) -> tuple[RowWatch, np.ndarray, Predictions, np.ndarray]:
    """The watched rows, their targets and predictions, and which of them trained the model."""
    watch, truths, predictions, seen = RowWatch(model.schema), [], [], []
    for rows in read_new_rows(location, model.schema, options, model.wanted()):
        watch.add(rows)
        truths.append(np.full(len(rows.inputs), np.nan) if rows.target is None else rows.target)
        predictions.append(model.predictions(rows.inputs))
        seen.append(model.was_trained_on(rows))
    return watch, np.concatenate(truths), Predictions.concatenate(predictions), np.concatenate(seen)


def _require_same_target(promise: Promise, rival: Promise) -> None:
    ours, theirs = promise.model.schema, rival.model.schema
    if (ours.target, ours.classes) != (theirs.target, theirs.classes):
        raise ConfigError(
            f"{promise.name} and {rival.name} do not predict the same target with "
            "the same classes, "
            "so they cannot be compared. Name another model after --against."
        )


def _test_scores(
    promise: Promise, target: np.ndarray, predictions: Sequence[Predictions]
) -> tuple[ScoreTest, ScoreTest | None, list[Notice]]:
    """The first model's score against the promise, and against any second model's."""
    schema, gathered = promise.model.schema, []
    for each in predictions:
        gathered.append(ScoredRows(schema))
        gathered[-1].add(target, each)
    truth, _, classes = gathered[0].joined()
    stacked = Predictions.stack([each.joined()[1] for each in gathered])
    is_known = promise.metric in METRICS
    metric = promise.user_metrics.metric(
        str(promise.metric) if is_known else "accuracy" if classes else "rmse"
    )
    rows = np.arange(len(truth))
    design = TestDesign(
        metric, SCHEMES["holdout"], truth, [rows], 1.0, RowInfo(), classes, schema.positive, 0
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
    return against_promise, comparison, list(gathered[0].notices())
