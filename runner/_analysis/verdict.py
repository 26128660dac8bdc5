"""Which Candidate is best, which the data cannot tell from it, and which to recommend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from runner._analysis.comparison import Comparison, compare, compare_on_rows
from runner._analysis.metrics import Metric
from runner._analysis.predictions import Predictions
from runner._analysis.selection import SelectionScore, selection_score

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
        return compare(
            scores,
            higher_is_better=self.metric.higher_is_better,
            test_train_ratio=self.test_train_ratio,
        )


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
    predictions = stack_predictions(trial, ordered)
    compared = trial.compare(np.array([entrant.scores for entrant in ordered]), predictions)
    sign = 1 if trial.metric.higher_is_better else -1
    means = np.array([np.nanmean(entrant.scores) for entrant in ordered])
    behind = sign * (means[compared.best] - means)
    standings = [_standing(compared, place, trial.method) for place in range(len(order))]
    # Scores from 0 to 1 have a natural unit; errors are in the target's units.
    allowed = margin if trial.metric.higher_is_better else margin * abs(means[compared.best])
    eligible = [
        place
        for place, standing in enumerate(standings)
        if standing.verdict in ("best", "tied") and behind[place] <= allowed + 1e-12 * allowed
    ]
    recommended = min(
        eligible, key=lambda p: (not ordered[p].converged, ordered[p].complexity, behind[p])
    )
    ranking = sorted(range(len(order)), key=lambda p: (p != compared.best, round(behind[p], 12)))
    selected = selection_score(
        trial.metric,
        trial.target,
        trial.tests,
        predictions,
        n_classes=trial.n_classes,
        positive=trial.positive,
        groups=trial.groups,
        seed=trial.seed,
    )
    return Judgement(
        [standings[place] for place in np.argsort(order)],
        [order[place] for place in ranking],
        order[recommended],
        selected,
        bool(compared.more_splits_help) if trial.method == "corrected_t" else None,
    )


def stack_predictions(trial: Trial, entrants: Sequence[Entrant]) -> list[Predictions]:
    """By Split. Probabilities are large, so they come along only if the metric needs them."""
    shares = [e.probabilities for e in entrants if e.probabilities is not None]
    return [
        Predictions(
            np.stack([entrant.values[split] for entrant in entrants]),
            np.stack([by_split[split] for by_split in shares])
            if trial.metric.needs_probabilities
            else None,
        )
        for split in range(len(trial.tests))
    ]


def _standing(compared: Comparison, place: int, method: Method) -> Standing:
    is_best = place == compared.best
    if method == "none":
        return Standing("best" if is_best else None, np.nan, np.nan, np.nan)
    return Standing(
        "best" if is_best else "worse" if compared.worse[place] else "tied",
        float(compared.low[place]),
        float(compared.high[place]),
        float(compared.p_value[place]),
    )
