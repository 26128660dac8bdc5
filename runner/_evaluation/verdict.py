"""Which Candidate is best, which the data cannot tell from it, and which to recommend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from runner._evaluation.bootstrap import totals_of
from runner._evaluation.comparison import compare
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.expected import expected_score
from runner._evaluation.intervals import Estimate, interval
from runner._evaluation.selection_bias import Resamples, selection_score
from runner._evaluation.standings import ROUNDING, contenders, first_best

DEFAULT_MARGIN = 0.003


@dataclass(frozen=True)
class Standing:
    verdict: Literal["best", "tied", "worse"] | None
    low: float
    high: float
    p_value: float


class Verdict:
    """The verdict on some entrants, to which positions refer as given.

    `ranking` starts with the best. It and `standings` hold the complete entrants; dropped ones
    count only as chances that the winner had to be lucky. With a `margin` of None, simplicity
    decides between kinds of model, and the score within one.
    """

    def __init__(
        self, design: TestDesign, entrants: Sequence[ScoredCandidate], margin: float | None
    ) -> None:
        # The simplest first, so that it wins between equal scores, and the dropped last.
        self._order = sorted(
            range(len(entrants)),
            key=lambda index: (not entrants[index].is_complete, entrants[index].complexity),
        )
        self._design, self._margin = design, margin
        self._entrants = [entrants[index] for index in self._order]
        scores = np.array([entrant.scores for entrant in self._entrants if entrant.is_complete])
        rng = np.random.default_rng(design.seed)
        totals = totals_of(design, self._entrants, rng)
        self._resamples = Resamples(totals, rng)
        self._influences = totals.influences[: len(scores)]
        self._compared = compared = compare(design, scores, self._influences)
        self._may_win = np.append(contenders(scores), np.ones(len(entrants) - len(scores), bool))

        behind = self._behind(compared.mean, compared.mean[compared.best])
        # A mean above the best's rests on too few Splits to count, so it goes last.
        lags = np.where(behind >= 0, behind, np.inf)
        places = sorted(range(len(scores)), key=lambda p: (p != compared.best, lags[p]))
        self.ranking = [self._order[place] for place in places]
        self.standings = dict(zip(self._order, self._standings(), strict=False))
        self.recommended = self._order[self._recommend(compared.mean[None])[0]]
        self.more_splits_help = compared.more_splits_help

    @property
    def selection_score(self) -> Estimate:
        best, resamples = self._compared.best, self._resamples
        pick = resamples.pick(self._best(resamples.drawn), best)
        return selection_score(self._design, self._compared.mean[best], pick, resamples.units)

    def expected_score(self, saved: int, trivial: float) -> Estimate:
        """What a complete entrant should score once fitted on all rows, given the baseline's mean.

        The best or the recommended one is taken to have been picked for being so.
        """
        place, drawn = self._order.index(saved), self._resamples.drawn
        if saved == self.recommended:
            picks = self._recommend(drawn)
        else:
            picks = self._best(drawn) if saved == self.ranking[0] else np.full(len(drawn), place)
        return expected_score(
            self._design,
            self._entrants[place],
            self._resamples.pick(picks, place),
            error=self._compared.error[place],
            influences=self._influences[place],
            trivial=trivial,
            adaptive=any(entrant.sampled for entrant in self._entrants),
        )

    def _standings(self) -> list[Standing]:
        design, compared = self._design, self._compared
        ends = interval(design, compared.mean, compared.error, compared.freedom, self._influences)
        verdicts = np.where(compared.worse, "worse", "tied").tolist()
        verdicts = [None] * len(verdicts) if design.method == "none" else verdicts
        verdicts[compared.best] = "best"
        return list(map(Standing, verdicts, *ends.tolist(), compared.p_value.tolist()))

    def _best(self, means: np.ndarray) -> np.ndarray:
        """The best place in each row of means."""
        means = np.where(self._may_win[: means.shape[1]], means, np.nan)
        return first_best(means, self._design.metric.higher_is_better)

    def _behind(self, means: np.ndarray, top: np.ndarray) -> np.ndarray:
        behind = top - means if self._design.metric.higher_is_better else means - top
        return np.where(np.abs(behind) <= ROUNDING * np.abs(top), 0, behind)

    def _recommend(self, means: np.ndarray) -> np.ndarray:
        """The recommended place for each row of means: of the simplest close ones, the best."""
        best = self._best(means)[:, None]
        top = np.take_along_axis(means, best, axis=1)
        behind, margin = self._behind(means, top), self._margin
        allowed = DEFAULT_MARGIN if margin is None else margin
        # Scores from 0 to 1 have a natural unit; errors are in the target's units.
        allowed = allowed if self._design.metric.higher_is_better else allowed * np.abs(top)
        tied = np.zeros(means.shape[1], bool)
        tied[: len(self._compared.worse)] = ~self._compared.worse & (self._design.method != "none")
        close = tied & (behind <= allowed + ROUNDING * np.abs(top))
        np.put_along_axis(close, best, True, axis=1)
        keys = [
            (not entrant.converged, entrant.complexity[: 1 if margin is None else None])
            for entrant in self._entrants[: means.shape[1]]
        ]
        rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
        ranks = np.where(close, [rank_of[key] for key in keys], len(keys))
        simplest = ranks == ranks.min(axis=1, keepdims=True)
        return np.where(simplest, np.nan_to_num(behind), np.inf).argmin(axis=1)
