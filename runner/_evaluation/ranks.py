"""Comparing Candidates across data sets: mean ranks, Friedman's test and Wilcoxon-Holm.

scipy.stats is the tests' oracle and is not used here: it takes a second to import, and another
for each pair with a tie.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy.special import chdtrc, ndtr

from runner._evaluation.association import mid_ranks
from runner._evaluation.comparison import SIGNIFICANCE

_DIGITS = 10  # beyond these, scores differ only by rounding
_MOST_ALWAYS_TESTED = 12  # Candidates whose pairs are tested although no test could succeed


@dataclass(frozen=True)
class RankComparison:
    """The Candidates' mean ranks over several data sets, and the tests of their differences.

    The arrays are by Candidate. Rank 1 is the best, and equal scores share their ranks.
    `p_values` are two-sided for each pair, with Holm's correction over all pairs.
    `critical_difference` is Nemenyi's, between two mean ranks.
    """

    datasets: int
    mean_ranks: np.ndarray
    friedman_statistic: float
    friedman_p: float
    p_values: np.ndarray
    critical_difference: float

    @property
    def order(self) -> list[int]:
        """The Candidates, best first."""
        return np.argsort(self.mean_ranks, kind="stable").tolist()

    @property
    def datasets_needed(self) -> int:
        """The fewest data sets that could tell so many Candidates apart."""
        return datasets_needed(len(self.mean_ranks))

    @property
    def differ(self) -> np.ndarray:
        """For each pair, whether both Friedman's test and Wilcoxon's tell them apart."""
        return (self.p_values < SIGNIFICANCE) & (self.friedman_p < SIGNIFICANCE)

    @property
    def verdicts(self) -> list[str]:
        """For each Candidate, "best", "tied" or "worse"."""
        best = self.order[0]
        others = ["worse" if differs else "tied" for differs in self.differ[best]]
        return [*others[:best], "best", *others[best + 1 :]]

    def cliques(self) -> list[tuple[int, int]]:
        """The first and last place in `order` of each longest stretch in which no pair differs."""
        differ = self.differ[np.ix_(self.order, self.order)]
        found: list[tuple[int, int]] = []
        last = 0
        for first in range(len(differ)):
            last = reached = max(last, first)
            while last + 1 < len(differ) and not differ[first : last + 1, last + 1].any():
                last += 1
            if last > reached:
                found.append((first, last))
        return found


def datasets_needed(candidates: int) -> int:
    """The fewest data sets on which winning every time passes the test, whose p is 2 / 2ⁿ."""
    return math.floor(math.log2(2 * math.comb(candidates, 2) / SIGNIFICANCE)) + 1


def compare_ranks(merits: np.ndarray, has_units: np.ndarray) -> RankComparison:
    """The RankComparison of `merits`, which are (data sets, candidates) with higher as better.

    On a data set that `has_units`, such as an error in dollars, differences count relative to
    the scores' size, since Wilcoxon's test weighs one data set's against another's.
    """
    datasets, candidates = merits.shape
    sizes = np.where(has_units, np.abs(merits).max(axis=1), 1)[:, None]
    merits = merits / np.where(sizes > 0, sizes, 1)
    ranks = np.array([mid_ranks(row) for row in -merits.round(_DIGITS)])
    centred = ranks - (candidates + 1) / 2
    # Friedman's statistic in the form that allows for ties, and for two Candidates.
    statistic = (candidates - 1) * (centred.sum(axis=0) ** 2).sum() / ((centred**2).sum() or 1)
    p_values = np.full((candidates, candidates), np.nan)
    if candidates <= _MOST_ALWAYS_TESTED or datasets >= datasets_needed(candidates):
        first, second = np.array(list(combinations(range(candidates), 2))).T
        raw = [
            _wilcoxon(merits[:, a], merits[:, b], has_units)
            for a, b in zip(first, second, strict=True)
        ]
        p_values[first, second] = p_values[second, first] = holm(np.array(raw))
    return RankComparison(
        datasets,
        ranks.mean(axis=0),
        float(statistic),
        float(chdtrc(candidates - 1, statistic)),
        p_values,
        _critical_range(candidates) * math.sqrt(candidates * (candidates + 1) / (12 * datasets)),
    )


def holm(p_values: np.ndarray) -> np.ndarray:
    """The p-values with Holm's correction for their number."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def _wilcoxon(first: np.ndarray, second: np.ndarray, has_units: np.ndarray) -> float:
    """The exact two-sided p of the signed-rank test. A data set with equal scores drops out."""
    sizes = np.where(has_units, (np.abs(first) + np.abs(second)) / 2, 1)
    differences = ((first - second) / np.where(sizes > 0, sizes, 1)).round(_DIGITS)
    differences = differences[differences != 0]
    doubled = (2 * mid_ranks(np.abs(differences))).astype(int)  # whole numbers, despite ties
    lesser = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    return min(1.0, 2 * float(_sum_chances(tuple(sorted(doubled)))[: lesser + 1].sum()))


@lru_cache(64)
def _sum_chances(ranks: tuple[int, ...]) -> np.ndarray:
    """The chance of each sum, when a coin decides whether each rank is in it."""
    chances = np.zeros(sum(ranks) + 1)
    chances[0] = 1
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return chances


def _critical_range(count: int) -> float:
    """The range that so many standard normal values exceed with the chance SIGNIFICANCE."""
    lowest, step = np.linspace(-8, 8, 161, retstep=True)
    ranges = np.linspace(2, 10, 801)
    density = np.exp(-(lowest**2) / 2) / math.sqrt(2 * math.pi)
    others_within = (ndtr(lowest + ranges[:, None]) - ndtr(lowest)) ** (count - 1)
    return float(np.interp(1 - SIGNIFICANCE, count * step * (others_within @ density), ranges))
