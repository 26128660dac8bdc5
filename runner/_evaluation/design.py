"""What a comparison rests on: the Candidates' test predictions, and the rows that they are for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runner._data.row_info import RowInfo, effective_rows
from runner._data.splits import Method, Scheme
from runner._evaluation.metrics import Metric
from runner._predictions import Predictions

_FEWEST_FOLDS = 5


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
        return [predictions for predictions in self.predictions if predictions is not None]

    @property
    def is_complete(self) -> bool:
        """Whether it ran on every Split."""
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
    inflation: float = 1.0  # of standard errors, where neighbouring units are alike

    @cached_property
    def method(self) -> Method:
        """How differences are tested. With a single unit they cannot be."""
        if self.units.max() < 1:
            return "none"
        # The first few folds of a partition are one test set, and too few for a t-test.
        tested = sum(map(len, self.tests))
        is_part = tested == np.count_nonzero(self.units >= 0) < len(self.target)
        is_one = is_part and self.scheme.unit != "time" and len(self.tests) < _FEWEST_FOLDS
        return self.scheme.method(1 if is_one else len(self.tests))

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
        tested = np.flatnonzero(self.units >= 0)
        worth = effective_rows(self.row_info.weights_of(tested), len(tested)) / len(tested)
        sizes = worth * np.bincount(self.target[tested], minlength=self.n_classes)
        if self.metric.evidence == "all rows":
            return float(sizes.sum())
        if self.n_classes == 2 and self.metric.evidence == "positives":
            return float(max(sizes[1 if self.positive is None else self.positive], 1))
        return float(np.count_nonzero(sizes) * sizes[sizes > 0].min())  # for a mean over classes

    def score(self, rows: np.ndarray, predictions: Predictions) -> float:
        """The metric of one Candidate's predictions for these rows."""
        return float(self.score_each(rows, predictions[None])[0])

    def score_each(self, rows: np.ndarray, stacked: Predictions) -> np.ndarray:
        """The metric of each of the stacked Candidates, on these rows."""
        return self.metric.score(
            self.target, rows, stacked, self.n_classes, self.positive, self.row_info.weights
        )

    def scores(self, predictions: Sequence[Predictions]) -> np.ndarray:
        """The metric on each Split, of one Candidate's predictions."""
        return np.array([self.score(*pair) for pair in zip(self.tests, predictions, strict=True)])

    def stacked(self, candidates: Sequence[ScoredCandidate]) -> Iterator[Predictions]:
        """The predictions of those that ran, one Split at a time since together they are large."""
        for split in range(len(self.tests)):
            on_split = (candidate.predictions[split] for candidate in candidates)
            ran = [predictions for predictions in on_split if predictions is not None]
            if not self.metric.needs_probabilities:
                ran = [Predictions(predictions.values) for predictions in ran]
            yield Predictions.stack(ran)
