"""How far some variants of a Candidate fall short of it, on the same test rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from runner._evaluation.bootstrap import totals_of, unit_totals
from runner._evaluation.comparison import mean_and_error
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.standings import mean_of_defined
from runner._predictions import Predictions


class Shortfalls(NamedTuple):
    """By variant, in the metric's units. Positive is worse, whichever way the metric runs."""

    mean: np.ndarray
    error: np.ndarray
    freedom: np.ndarray | float

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        reach = stdtrit(self.freedom, 0.975) * self.error
        return self.mean - reach, self.mean + reach

    @property
    def p_values(self) -> np.ndarray:
        """Two-sided."""
        with np.errstate(divide="ignore", invalid="ignore"):
            tails = 2 * stdtr(self.freedom, -np.abs(self.mean) / self.error)
        return np.where(self.mean == 0, 1.0, tails)


def shortfalls(design: TestDesign, entrants: Sequence[ScoredCandidate]) -> Shortfalls:
    """Of the other entrants from the first, with the uncertainty that the verdict's test has."""
    scores = np.array([entrant.scores for entrant in entrants])
    pulls = totals_of(design, entrants, np.random.default_rng(design.seed)).influences
    lost = _sign(design) * (scores[0] - scores[1:])
    mean, error, freedom = mean_and_error(design, lost, pulls[0] - pulls[1:])
    return Shortfalls(mean, error * np.nan if design.method == "none" else error, freedom)


def shortfalls_by_rows(design: TestDesign, stacks: Sequence[Predictions]) -> Shortfalls:
    """The same from stacked predictions by Split, with the uncertainty of the test rows alone."""
    scores = np.column_stack(list(map(design.score_each, design.tests, stacks)))
    pulls = unit_totals(design, scores, stacks, np.random.default_rng(design.seed)).influences
    freedom = pulls.shape[1] - 1 or np.nan
    error = np.sqrt(((pulls[1:] - pulls[0]) ** 2).sum(axis=1) * (freedom + 1) / freedom)
    lost = mean_of_defined(_sign(design) * (scores[0] - scores[1:]))
    return Shortfalls(lost + 0.0, error, freedom)


def _sign(design: TestDesign) -> int:
    return 1 if design.metric.higher_is_better else -1
