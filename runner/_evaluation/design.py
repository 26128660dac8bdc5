"""What a comparison rests on: the Candidates' test predictions, and the rows that they are for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runner._data.row_info import RowInfo
from runner._data.splits import Method, Scheme
from runner._evaluation.metrics import Metric
from runner._predictions import Predictions

_CLASSWISE = {"balanced_accuracy", "roc_auc"}
_ROWWISE = {"accuracy", "brier", "log_loss", "cost"}


@dataclass(frozen=True)
class ScoredCandidate:
    """A Candidate that has a score. Both sequences are by Split; the scores are the table's.

    One that a Search dropped has NaN and None for the Splits that it missed.
    """

    scores: np.ndarray
    predictions: Sequence[Predictions | None]
    complexity: tuple[float, ...]
    converged: bool
    train_score: float = np.nan
    training_share: float = np.nan  # of the test loss, where there is no training score
    sampled: bool = False  # its settings were drawn, in the light of earlier scores

    @property
    def answers(self) -> list[Predictions]:
        """Its predictions, without the holes."""
        return [own for own in self.predictions if own is not None]

    @property
    def is_complete(self) -> bool:
        return len(self.answers) == len(self.predictions)


@dataclass(frozen=True)
class TestDesign:
    """The metric, test rows and resampling unit of a comparison. `tests` is by Split."""

    __test__ = False  # not one of pytest's

    metric: Metric
    scheme: Scheme
    target: np.ndarray
    tests: Sequence[np.ndarray]
    test_train_ratio: float
    row_info: RowInfo  # under a time Scheme, no times means the order of the rows
    n_classes: int
    positive: int | None
    seed: int
    blocks: int = 5  # under a time Scheme, there are at least this many units

    @cached_property
    def method(self) -> Method:
        return self.scheme.method(len(self.tests)) if self.units.max() > 0 else "none"

    @cached_property
    def units(self) -> np.ndarray:
        """By row, the number of what it is resampled with; -1 for one that is never tested."""
        units = np.full(len(self.target), -1)
        if self.scheme.unit == "time":
            # Rows close in time are alike, so a unit is a window, or a block of one of few.
            pieces = -(-self.blocks // len(self.tests))
            for window, rows in enumerate(self.tests):
                times = rows if self.row_info.times is None else self.row_info.times[rows]
                earlier = np.searchsorted(np.sort(times), times)
                units[rows] = window * pieces + earlier * pieces // len(rows)
        else:
            for rows in self.tests:
                units[rows] = rows if self.row_info.groups is None else self.row_info.groups[rows]
        tested = units >= 0
        units[tested] = np.cumsum(np.bincount(units[tested]) > 0)[units[tested]] - 1
        return units

    @cached_property
    def cases(self) -> float:
        """How many tested rows a classification score rests on: with a rare class, that class's."""
        sizes = np.bincount(self.target[self.units >= 0], minlength=self.n_classes)
        if self.metric.name in _ROWWISE:
            return float(sizes.sum())
        if self.n_classes == 2 and self.metric.name not in _CLASSWISE:
            return float(max(sizes[1 if self.positive is None else self.positive], 1))
        return float(np.count_nonzero(sizes) * sizes[sizes > 0].min())  # for a mean over classes

    def score(self, rows: np.ndarray, predictions: Predictions) -> float:
        return float(self.score_each(rows, predictions[None])[0])

    def score_each(self, rows: np.ndarray, stacked: Predictions) -> np.ndarray:
        return self.metric.score(self.target, rows, stacked, self.n_classes, self.positive)

    def scores(self, predictions: Sequence[Predictions]) -> np.ndarray:
        """The metric on each Split, of one Candidate's predictions."""
        return np.array([self.score(*pair) for pair in zip(self.tests, predictions, strict=True)])

    def stacked(self, entrants: Sequence[ScoredCandidate]) -> Iterator[Predictions]:
        """The predictions of those that ran, one Split at a time since together they are large."""
        needed = self.metric.needs_probabilities
        for split in range(len(self.tests)):
            ran = [own for e in entrants if (own := e.predictions[split]) is not None]
            yield Predictions.stack(ran if needed else [Predictions(own.values) for own in ran])
