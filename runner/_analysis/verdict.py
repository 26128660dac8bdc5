"""Which Candidate is best, which the data cannot tell from it, and which to recommend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from runner._analysis.comparison import Comparison, compare, compare_on_rows
from runner._analysis.metrics import Metric
from runner._analysis.predictions import Predictions
from runner._analysis.selection import SelectionScore, selection_score
from runner._analysis.standings import ROUNDING

Method = Literal["corrected_t", "row_bootstrap", "none"]


@dataclass(frozen=True)
class Trial:
    """How a Problem's Candidates are put to the test. `tests` holds each Split's test rows."""

    metric: Metric
    scheme: str
    target: np.ndarray
    tests: Sequence[np.ndarray]
    test_train_ratio: float
    groups: np.ndarray | None
    n_classes: int
    positive: int | None
    seed: int

    @property
    def method(self) -> Method:
        if self.scheme == "time":  # neighbouring windows depend on each other in unknown ways
            return "none"
        if len(self.tests) > 1:
            return "corrected_t"
        return "row_bootstrap" if self.groups is None else "none"

    def compare(self, scores: np.ndarray, predictions: Sequence[Predictions]) -> Comparison:
        """`scores` is (candidates, splits). Under the method "none" only the means count."""
        if self.method == "row_bootstrap":
            return compare_on_rows(
                self.metric,
                self.target[self.tests[0]],
                predictions[0],
                n_classes=self.n_classes,
                positive=self.positive,
                seed=self.seed,
            )
        counts_rows = self.n_classes and not self.metric.needs_probabilities
        return compare(
            scores,
            higher_is_better=self.metric.higher_is_better,
            test_train_ratio=self.test_train_ratio,
            groups=np.inf if self.groups is None else len(np.unique(self.groups)),
            step=1 / max(map(len, self.tests)) if counts_rows else 0.0,
        )

    def interval(self, estimate: float, low: float, high: float) -> tuple[float, float]:
        """Within the metric's range, and allowing for mistakes too rare to have been seen.

        A flawless score never varies, but on few rows it does not promise a flawless model.
        """
        if self.n_classes and self.metric.higher_is_better:
            low = np.minimum(low, estimate - (1 - 0.025 ** (1 / self._tested_rows)))
        low, high = np.clip([low, high], *self.metric.bounds).tolist()
        return low, high

    @cached_property
    def _tested_rows(self) -> int:
        tested = np.zeros(len(self.target), bool)
        for rows in self.tests:
            tested[rows] = True
        return int(tested.sum())

    def selection_score(self, predictions: Sequence[Predictions]) -> SelectionScore:
        groups = self.groups
        if self.scheme == "time" and len(self.tests) > 1:
            # Rows close in time are alike. Drawn apart, they would let a lucky streak both pick
            # the winner and score it.
            groups = np.zeros(len(self.target), np.intp)
            for window, rows in enumerate(self.tests):
                groups[rows] = window
        found = selection_score(
            self.metric,
            self.target,
            self.tests,
            predictions,
            n_classes=self.n_classes,
            positive=self.positive,
            groups=groups,
            seed=self.seed,
        )
        return SelectionScore(found.estimate, *self.interval(found.estimate, found.low, found.high))


@dataclass(frozen=True)
class Entrant:
    """A Candidate that has a score. The arrays are by Split."""

    scores: np.ndarray
    values: Sequence[np.ndarray]
    probabilities: Sequence[np.ndarray] | None
    complexity: tuple[float, ...]
    converged: bool


@dataclass(frozen=True)
class Standing:
    verdict: Literal["best", "tied", "worse"] | None
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Judgement:
    """Positions refer to the entrants as given. `ranking` starts with the best."""

    standings: list[Standing]
    ranking: list[int]
    recommended: int
    selection_score: SelectionScore
    more_splits_help: bool | None


def judge(trial: Trial, entrants: Sequence[Entrant], margin: float) -> Judgement:
    # Simplest first, so that the simplest wins between equal scores.
    order = sorted(range(len(entrants)), key=lambda index: entrants[index].complexity)
    ordered = [entrants[index] for index in order]
    predictions = StackedPredictions(trial, ordered)
    compared = trial.compare(np.array([entrant.scores for entrant in ordered]), predictions)
    standings = [_standing(compared, place, trial) for place in range(len(order))]
    top = compared.mean[compared.best]
    behind = top - compared.mean if trial.metric.higher_is_better else compared.mean - top
    behind[compared.best] = 0
    rounding = ROUNDING * abs(top)
    behind[np.abs(behind) <= rounding] = 0
    # Scores from 0 to 1 have a natural unit; errors are in the target's units.
    allowed = margin if trial.metric.higher_is_better else margin * abs(top)
    eligible = [
        place
        for place, standing in enumerate(standings)
        if place == compared.best
        or (standing.verdict == "tied" and behind[place] <= allowed + rounding)
    ]
    recommended = min(
        eligible, key=lambda p: (not ordered[p].converged, ordered[p].complexity, behind[p])
    )
    # A mean above the best's rests on too few Splits to count, so it goes last.
    lags = np.where(behind >= 0, behind, np.inf)
    ranking = sorted(range(len(order)), key=lambda p: (p != compared.best, lags[p]))
    return Judgement(
        [standings[place] for place in np.argsort(order)],
        [order[place] for place in ranking],
        order[recommended],
        trial.selection_score(predictions),
        bool(compared.more_splits_help) if trial.method == "corrected_t" else None,
    )


class StackedPredictions(Sequence[Predictions]):
    """The entrants' Predictions by Split, each made when asked for, since together they are large.

    Probabilities come along only if the metric needs them.
    """

    def __init__(self, trial: Trial, entrants: Sequence[Entrant]) -> None:
        self._trial, self._entrants = trial, entrants

    def __len__(self) -> int:
        return len(self._trial.tests)

    def __getitem__(self, split: Any) -> Any:
        values = np.stack([entrant.values[split] for entrant in self._entrants])
        if not self._trial.metric.needs_probabilities:
            return Predictions(values)
        shares = [e.probabilities[split] for e in self._entrants if e.probabilities is not None]
        return Predictions(values, np.stack(shares))


def _standing(compared: Comparison, place: int, trial: Trial) -> Standing:
    is_best = place == compared.best
    if trial.method == "none":
        return Standing("best" if is_best else None, np.nan, np.nan, np.nan)
    return Standing(
        "best" if is_best else "worse" if compared.worse[place] else "tied",
        *trial.interval(compared.mean[place], compared.low[place], compared.high[place]),
        float(compared.p_value[place]),
    )
