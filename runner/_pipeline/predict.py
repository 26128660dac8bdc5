"""Streaming a file through a saved model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from runner._checks.unlike_rows import RowWatch
from runner._data.new_rows import read_new_rows
from runner._data.schema import Schema
from runner._evaluation.metrics import score
from runner._evaluation.user_metrics import UserMetrics
from runner._explain.shapley import reasons, shapley_values
from runner._io.options import DatasetOptions
from runner._notices import Notice
from runner._predictions import Predictions
from runner._store.record import ProblemRecord
from runner._store.saved_model import SavedModel
from runner._text.notices import warnings_unless_unlike
from runner._wording import quote

_MOST_SCORED_NUMBERS = 10_000_000  # ranking metrics need all their rows in memory at once


@dataclass(frozen=True)
class Extras:
    """What is asked beside the predictions: columns to copy, an interval's level, and reasons."""

    keep: Sequence[str] = ()
    level: float | None = None
    reasons: int = 0
    force: bool = False


@dataclass(frozen=True)
class PredictionSummary:
    """How many rows were predicted, and the scores of those that had a target."""

    rows: int
    scored_rows: int
    scores: dict[str, float]
    warnings: list[Notice]


def predict_file(
    model: SavedModel,
    problem: ProblemRecord,
    location: str,
    options: DatasetOptions,
    extras: Extras,
    write: Callable[[pd.DataFrame], object],
) -> PredictionSummary:
    """Predict every row, and give `write` the table in pieces.

    It raises DataError at the end if the rows are unlike training's, so the caller must hold the
    pieces back until it returns.
    """
    watch, outcomes = RowWatch(model.schema), ScoredRows(model.schema)
    for rows in read_new_rows(
        location, model.schema, options, model.wanted(extras.keep, extras.force)
    ):
        predictions = model.predictions(rows.inputs)
        table = model.table(rows.inputs, predictions, extras.level)
        if extras.reasons:
            values = shapley_values(model.fitted, rows.inputs, model.threads)
            table = table.assign(**reasons(model.schema, rows.inputs, values, extras.reasons))
        write(
            pd.concat(
                [rows.kept.rename(columns={name: f"input_{name}" for name in table}), table], axis=1
            )
        )
        watch.add(rows)
        outcomes.add(rows.target, predictions, rows.weights)
    warnings = warnings_unless_unlike(model.judge(watch), extras.force, "add --force")
    scores = outcomes.scores(problem.metric, problem.user_metrics)
    return PredictionSummary(watch.rows, outcomes.rows, scores, [*warnings, *outcomes.notices()])


class ScoredRows:
    """The predictions of the rows that have a target, gathered over chunks."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.rows = schema, 0
        self._truths: list[np.ndarray] = []
        self._predictions: list[Predictions] = []
        self._weights: list[np.ndarray | None] = []
        self._room = _MOST_SCORED_NUMBERS // max(len(schema.classes), 2)
        self._unknown = self._beyond = 0

    def add(
        self, target: np.ndarray | None, predictions: Predictions, weights: np.ndarray | None
    ) -> None:
        """Take in one more chunk."""
        if target is None:
            return
        usable = np.flatnonzero(~np.isnan(target) & (True if weights is None else weights > 0))
        taken = usable[: self._room - self.rows]
        self.rows += len(taken)
        self._beyond += len(usable) - len(taken)
        self._unknown += int((target[taken] < 0).sum()) if self.schema.classes else 0
        self._truths.append(target[taken])
        self._predictions.append(predictions[taken])
        self._weights.append(None if weights is None else weights[taken])

    @property
    def weights(self) -> np.ndarray | None:
        """Those of the rows, if every chunk had them."""
        known = [weights for weights in self._weights if weights is not None]
        return np.concatenate(known) if known and len(known) == len(self._weights) else None

    def joined(self) -> tuple[np.ndarray, Predictions, int]:
        """The truth, the predictions and the number of classes.

        A class that training never saw counts as an error. With two classes, the row is given the
        class that was not predicted; with more, a further class that has no probability.
        """
        truth, predictions = (
            np.concatenate(self._truths),
            Predictions.concatenate(self._predictions),
        )
        classes = len(self.schema.classes)
        if not classes:
            return truth, predictions, 0
        if classes == 2:
            return np.where(truth < 0, 1 - predictions.values, truth).astype(int), predictions, 2
        if self._unknown:
            tables = (predictions.probabilities, predictions.decision_values)
            wider = (t if t is None else np.pad(t, [(0, 0), (0, 1)]) for t in tables)
            return (
                np.where(truth < 0, classes, truth).astype(int),
                Predictions(predictions.values, *wider),
                classes + 1,
            )
        return truth.astype(int), predictions, classes

    def scores(self, ranking: str, user_metrics: UserMetrics) -> dict[str, float]:
        """Every metric of the task, with the Run's own first."""
        if not self.rows:
            return {}
        truth, predictions, classes = self.joined()
        scored = partial(
            score,
            truth,
            predictions[None],
            n_classes=classes,
            positive=self.schema.positive,
            weights=self.weights,
        )
        scores = scored()
        for name, metric in user_metrics.metrics.items():
            if name not in user_metrics.scorers:
                scores |= scored(only=metric)
        return {
            name: float(scores[name][0])
            for name in sorted(scores, key=lambda name: name != ranking)
        }

    def notices(self) -> Iterator[Notice]:
        """What a reader of the scores should know."""
        for code, rows in ("unknown_classes", self._unknown), ("rows_unscored", self._beyond):
            if rows:
                yield Notice(code, facts={"rows": rows})
        if self.rows and self.schema.weight and self.weights is None:
            yield Notice("scores_unweighted", quote(self.schema.weight))
