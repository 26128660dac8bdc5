"""How much of a picked Candidate's score is the luck that got it picked.

Bootstrap bias correction (Tsamardinos, Greasidou and Borboudakis 2018): pick on a resample of the
rows, score the pick on the rows left out, and repeat. Nothing is fitted again.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from runner._evaluation.bootstrap import UnitTotals
from runner._evaluation.design import TestDesign
from runner._evaluation.intervals import Estimate
from runner._evaluation.standings import mean_of_defined


@dataclass(frozen=True)
class Pick:
    """What to add to the picked Candidate's mean, and how that sum strays from draw to draw."""

    correction: float
    deviations: np.ndarray

    @property
    def variance(self) -> float:
        return float(mean_of_defined(self.deviations**2))


class Resamples:
    """The Candidates' scores on the units `drawn` and `left_out`, each (resamples, candidates)."""

    def __init__(self, totals: UnitTotals, rng: np.random.Generator) -> None:
        counts = totals.draw(rng)
        self.units = counts.shape[1]
        self.drawn = totals.scores(counts)
        self.left_out = totals.scores((counts == 0).astype(float))

    def pick(self, picks: np.ndarray, picked: int) -> Pick:
        """`picks` is the choice on each resample, by the rule that chose `picked` on all units."""
        honest = self.left_out[np.arange(len(picks)), picks]
        # The left-out scores of `picked` average to its mean. Measuring against them cancels the
        # noise of the draws, so a Candidate that is always picked keeps exactly its own score.
        correction = float(mean_of_defined(honest - self.left_out[:, picked]))
        # They rest on about a third of the units, and so vary more than a score on them all.
        share = (1 - 1 / self.units) ** self.units
        return Pick(correction, (honest - mean_of_defined(honest)) * np.sqrt(share / (1 - share)))


def selection_score(design: TestDesign, mean: float, pick: Pick, units: int) -> Estimate:
    """The score of picking the best `mean`, for models trained on a Split's training rows."""
    if np.isnan(pick.correction):
        return Estimate()
    metric = design.metric
    estimate = float(np.clip(mean + pick.correction, *metric.bounds))
    student = stdtrit(units - 1, 0.975) / ndtri(0.975)
    low, high = estimate + student * np.nanquantile(pick.deviations, [0.025, 0.975])
    if design.n_classes and metric.higher_is_better:  # mistakes too rare to have been seen
        low = min(low, estimate - (1 - 0.025 ** (1 / np.count_nonzero(design.units >= 0))))
    low, high = np.clip([min(low, estimate), max(high, estimate)], *metric.bounds).tolist()
    return Estimate(estimate, low, high)
