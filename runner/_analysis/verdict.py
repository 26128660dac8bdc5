"""Which Candidate is best, which the data cannot tell from it, and which to recommend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from runner._analysis.comparison import Comparison, compare, compare_on_rows
from runner._analysis.metrics import Metric, score
from runner._analysis.selection import SelectionScore, selection_score
from runner._analysis.standings import ROUNDING
from runner._data.splits import Method, Scheme
from runner._predictions import Predictions


@dataclass(frozen=True)
class Entrant:
    """A Candidate that has a score, and ran on every Split. Its scores are those of the table."""

    scores: np.ndarray
    predictions: Sequence[Predictions]
    complexity: tuple[float, ...]
    converged: bool


@dataclass(frozen=True)
class TestDesign:
    """The metric, test rows and resampling unit of a comparison. `tests` is by Split."""

    __test__ = False  # not one of pytest's

    metric: Metric
    scheme: Scheme
    target: np.ndarray
    tests: Sequence[np.ndarray]
    test_train_ratio: float
    groups: np.ndarray | None
    n_classes: int
    positive: int | None
    seed: int

    @property
    def method(self) -> Method:
        return self.scheme.method(len(self.tests))

    def scores(self, predictions: Sequence[Predictions]) -> np.ndarray:
        """The metric on each Split, of one Candidate's predictions."""
        how = {"n_classes": self.n_classes, "positive": self.positive, "only": self.metric}
        by_split = (
            score(self.target[rows], predicted[None], **how)  # type: ignore[arg-type]
            for rows, predicted in zip(self.tests, predictions, strict=True)
        )
        return np.array([scores[self.metric.name][0] for scores in by_split])

    def stacked(self, entrants: Sequence[Entrant]) -> Iterator[Predictions]:
        """The entrants' predictions, one Split at a time since together they are large."""
        for split in range(len(self.tests)):
            own = [entrant.predictions[split] for entrant in entrants]
            needed = self.metric.needs_probabilities
            yield Predictions.stack(own if needed else [Predictions(each.values) for each in own])

    def compare(self, entrants: Sequence[Entrant]) -> Comparison:
        """Who is worse than the best. Under the method "none" only the means count."""
        scores = np.array([entrant.scores for entrant in entrants])
        if self.method == "row_bootstrap":
            return compare_on_rows(
                self.metric,
                self.target[self.tests[0]],
                scores,
                next(self.stacked(entrants)),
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
        """The interval within the metric's range, allowing for mistakes too rare to have been seen.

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

    def selection_score(self, entrants: Sequence[Entrant]) -> SelectionScore:
        groups = self.groups
        if self.scheme.unit == "time" and len(self.tests) > 1:
            # Rows close in time are alike. Drawn apart, they would let a lucky streak both pick
            # the winner and score it.
            groups = np.zeros(len(self.target), np.intp)
            for window, rows in enumerate(self.tests):
                groups[rows] = window
        found = selection_score(
            self.metric,
            self.target,
            self.tests,
            np.array([entrant.scores for entrant in entrants]),
            self.stacked(entrants),
            n_classes=self.n_classes,
            positive=self.positive,
            groups=groups,
            seed=self.seed,
        )
        return SelectionScore(found.estimate, *self.interval(found.estimate, found.low, found.high))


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


def judge(design: TestDesign, entrants: Sequence[Entrant], margin: float) -> Judgement:
    # Simplest first, so that the simplest wins between equal scores.
    order = sorted(range(len(entrants)), key=lambda index: entrants[index].complexity)
    ordered = [entrants[index] for index in order]
    compared = design.compare(ordered)
    standings = [_standing(compared, place, design) for place in range(len(order))]
    top = compared.mean[compared.best]
    behind = top - compared.mean if design.metric.higher_is_better else compared.mean - top
    behind[compared.best] = 0
    rounding = ROUNDING * abs(top)
    behind[np.abs(behind) <= rounding] = 0
    # Scores from 0 to 1 have a natural unit; errors are in the target's units.
    allowed = margin if design.metric.higher_is_better else margin * abs(top)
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
        design.selection_score(ordered),
        bool(compared.more_splits_help) if design.method == "corrected_t" else None,
    )


def _standing(compared: Comparison, place: int, design: TestDesign) -> Standing:
    is_best = place == compared.best
    if design.method == "none":
        return Standing("best" if is_best else None, np.nan, np.nan, np.nan)
    return Standing(
        "best" if is_best else "worse" if compared.worse[place] else "tied",
        *design.interval(compared.mean[place], compared.low[place], compared.high[place]),
        float(compared.p_value[place]),
    )
