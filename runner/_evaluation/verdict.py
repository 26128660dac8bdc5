"""Which Candidate is best, which the data cannot tell from it, and which to recommend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from runner._evaluation.bootstrap import totals_of
from runner._evaluation.comparison import ROUNDING, compare, contenders, first_best
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.expected import Resamples, expected_score
from runner._evaluation.intervals import Estimate, score_interval

DEFAULT_MARGIN = 0.003


@dataclass(frozen=True)
class Standing:
    """A Candidate's verdict, the 95% interval of its score, and its test against the best."""

    verdict: Literal["best", "tied", "worse"] | None
    low: float
    high: float
    p_value: float


class Verdict:
    """The verdict on some Candidates, to which positions refer as given.

    `ranking` starts with the best. It and `standings` hold the complete Candidates; dropped ones
    count only toward the selection bias. With a `margin` of None, simplicity
    decides between kinds of model, and the score within one.
    """

    def __init__(
        self, design: TestDesign, candidates: Sequence[ScoredCandidate], margin: float | None
    ) -> None:
        # The simplest first, so that it wins between equal scores, and the dropped last.
        self._order = sorted(
            range(len(candidates)),
            key=lambda index: (not candidates[index].is_complete, candidates[index].complexity),
        )
        self._design, self._margin = design, margin
        self._candidates = [candidates[index] for index in self._order]
        scores = np.array(
            [candidate.scores for candidate in self._candidates if candidate.is_complete]
        )
        rng = np.random.default_rng(design.seed)
        totals = totals_of(design, self._candidates, rng)
        self._resamples = Resamples(totals, rng)
        self._influences = totals.influences[: len(scores)]
        self._compared = compared = compare(design, scores, self._influences)
        self._may_win = np.append(contenders(scores), np.ones(len(candidates) - len(scores), bool))

        behind = self._behind(compared.mean, compared.mean[compared.best])
        # A mean above the best's rests on too few Splits to count, so it goes last.
        lags = np.where(behind >= 0, behind, np.inf)
        places = sorted(range(len(scores)), key=lambda p: (p != compared.best, lags[p]))
        self.ranking = [self._order[place] for place in places]
        self.standings = dict(zip(self._order, self._standings(), strict=False))
        self.recommended = self._order[self._recommend(compared.mean[None])[0]]
        self.more_splits_help = compared.more_splits_help

    def expected_score(self, saved: int, trivial: float) -> Estimate:
        """What a complete Candidate should score after a fit on all rows, given the baseline's.

        The best or the recommended one is taken to have been picked for being so.
        """
        place, drawn = self._order.index(saved), self._resamples.drawn
        if saved == self.recommended:
            picks = self._recommend(drawn)
        elif saved == self.ranking[0]:
            picks = self._best(drawn)
        else:
            picks = np.full(len(drawn), place)
        return expected_score(
            self._design,
            self._candidates[place],
            self._resamples.selection_bias(picks, place),
            standard_error=self._compared.standard_error[place],
            influences=self._influences[place],
            trivial=trivial,
            adaptive=any(candidate.sampled for candidate in self._candidates),
        )

    def _standings(self) -> list[Standing]:
        design, compared = self._design, self._compared
        ends = score_interval(
            design,
            compared.mean,
            compared.standard_error,
            compared.degrees_of_freedom,
            self._influences,
        )
        verdicts = np.where(compared.worse, "worse", "tied").tolist()
        if design.method == "none":
            verdicts = [None] * len(verdicts)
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
            (not candidate.converged, candidate.complexity[: 1 if margin is None else None])
            for candidate in self._candidates[: means.shape[1]]
        ]
        rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
        ranks = np.where(close, [rank_of[key] for key in keys], len(keys))
        simplest = ranks == ranks.min(axis=1, keepdims=True)
        return np.where(simplest, np.nan_to_num(behind), np.inf).argmin(axis=1)
