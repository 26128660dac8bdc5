"""How far some variants of a Candidate fall short of it, on the same test rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from runner._evaluation.bootstrap import totals_of, unit_totals
from runner._evaluation.comparison import mean_and_error, mean_of_defined
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._predictions import Predictions


class Shortfalls(NamedTuple):
    """How much worse each variant scores, in the metric's units, whichever way the metric runs."""

    mean: np.ndarray
    standard_error: np.ndarray
    degrees_of_freedom: np.ndarray | float

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The ends of the 95% intervals."""
        half_width = stdtrit(self.degrees_of_freedom, 0.975) * self.standard_error
        return self.mean - half_width, self.mean + half_width

    @property
    def p_values(self) -> np.ndarray:
        """The two-sided p-values, for no difference."""
        with np.errstate(divide="ignore", invalid="ignore"):
            tails = 2 * stdtr(self.degrees_of_freedom, -np.abs(self.mean) / self.standard_error)
        return np.where(self.mean == 0, 1.0, tails)


def shortfalls(design: TestDesign, candidates: Sequence[ScoredCandidate]) -> Shortfalls:
    """How far the others fall short of the first, with the standard error of the verdict's test."""
    scores = np.array([candidate.scores for candidate in candidates])
    influences = totals_of(design, candidates, np.random.default_rng(design.seed)).influences
    lost = _sign(design) * (scores[0] - scores[1:])
    mean, standard_error, degrees_of_freedom = mean_and_error(
        design, lost, influences[0] - influences[1:]
    )
    if design.method == "none":
        standard_error = np.full_like(standard_error, np.nan)
    return Shortfalls(mean, standard_error, degrees_of_freedom)


def shortfalls_by_rows(design: TestDesign, stacks: Sequence[Predictions]) -> Shortfalls:
    """The same from stacked predictions by Split, with the uncertainty of the test rows alone."""
    scores = np.column_stack(list(map(design.score_each, design.tests, stacks)))
    influences = unit_totals(design, scores, stacks, np.random.default_rng(design.seed)).influences
    degrees_of_freedom = influences.shape[1] - 1 or np.nan
    standard_error = np.sqrt(
        ((influences[1:] - influences[0]) ** 2).sum(axis=1)
        * (degrees_of_freedom + 1)
        / degrees_of_freedom
    )
    lost = mean_of_defined(_sign(design) * (scores[0] - scores[1:]))
    return Shortfalls(lost + 0.0, standard_error, degrees_of_freedom)  # 0.0 in place of -0.0


def _sign(design: TestDesign) -> int:
    return 1 if design.metric.higher_is_better else -1
