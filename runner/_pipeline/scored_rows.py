"""Scoring new rows that have a target, as they arrive in chunks."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from runner._data.schema import Schema
from runner._evaluation.metrics import score
from runner._evaluation.user_metrics import UserMetrics
from runner._notices import Notice
from runner._predictions import Predictions
from runner._wording import quote

_MOST_SCORED_NUMBERS = 10_000_000  # ranking metrics need all their rows in memory at once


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
        """The scored rows' weights, or None unless every chunk had weights."""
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
