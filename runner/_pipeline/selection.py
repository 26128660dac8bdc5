"""Ranking a Problem's Candidates, and selecting the one that the Run is about."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from runner._data.splits import SCHEMES
from runner._evaluation.baseline import unskilled
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.metrics import Metric
from runner._evaluation.verdict import DEFAULT_MARGIN, Verdict
from runner._execution.candidate_record import CandidateRecord
from runner._models.naming import find_name
from runner._predictions import Predictions
from runner._store.record import Selection
from runner._store.tables import Rows


@dataclass(frozen=True)
class Ranking:
    """The fields of a ProblemRecord that the verdict decides."""

    method: str
    margin: float
    margin_within_kind: bool
    baseline: float
    candidates: list[CandidateRecord]
    best: str | None = None
    recommended: str | None = None
    selection: Selection | None = None
    more_splits_help: bool | None = None

    def fields(self) -> dict[str, Any]:
        """As keywords for a ProblemRecord."""
        return dict(vars(self))


def design_of(
    rows: Rows, metric: Metric, scheme: str, classes: Sequence[str], positive: str | None, seed: int
) -> TestDesign:
    """What a comparison on these rows and Splits rests on."""
    return TestDesign(
        metric,
        SCHEMES[scheme],
        rows.target,
        [split.test for split in rows.splits],
        float(np.mean([len(split.test) / len(split.train) for split in rows.splits])),
        rows.row_info,
        len(classes),
        None if positive is None else classes.index(positive),
        seed,
    )


def scored_candidate(
    candidate: CandidateRecord, predictions: Mapping[int, Predictions], scores: np.ndarray
) -> ScoredCandidate:
    """A Candidate as the verdict takes it. Both `predictions` and `scores` are by Split."""
    return ScoredCandidate(
        scores,
        [predictions.get(split) for split in range(len(scores))],
        tuple(candidate.complexity),
        candidate.converged,
        candidate.means.get("train_score", np.nan),
        sampled="space" in candidate.origin,
    )


def mean_of(scores: np.ndarray) -> float:
    """The mean over the Splits where the score is defined."""
    return float(pd.Series(scores).mean())


def rank_and_select(
    candidates: Sequence[CandidateRecord],
    scored: Mapping[int, ScoredCandidate],
    design: TestDesign,
    margin: float | None,
    trivial: ScoredCandidate,
    save_model: str = "recommended",
) -> Ranking:
    """Give each Candidate its verdict, and select the one that `save_model` asks for.

    `candidates` and `scored` are by position; the latter has only those with a score.
    """
    unjudged = [c for c in candidates if c.position not in scored or not c.is_judged]
    ranking = Ranking(
        method=design.method,
        margin=DEFAULT_MARGIN if margin is None else margin,
        margin_within_kind=margin is not None,
        baseline=mean_of(trivial.scores),
        candidates=_dropped_first(unjudged, design.metric),
    )
    if not any(candidate.is_complete for candidate in scored.values()):
        return ranking

    positions = list(scored)
    verdict = Verdict(design, list(scored.values()), margin)
    judged = [
        replace(candidates[positions[index]], **asdict(verdict.standings[index]))
        for index in verdict.ranking
    ]
    recommended = candidates[positions[verdict.recommended]]
    named = find_name(save_model, [candidate.name for candidate in candidates])
    selected, reason = _select(judged, recommended, named or save_model, design.metric.name)
    floor = mean_of(unskilled(design, scored[selected.position], trivial).scores)
    expected = verdict.expected_score(positions.index(selected.position), floor)
    rows = round(len(design.target) * selected.settings.get("prepare.train_share", 1))
    return replace(
        ranking,
        candidates=[*judged, *ranking.candidates],
        best=judged[0].name,
        recommended=recommended.name,
        selection=Selection(selected.name, reason, rows, asdict(expected)),
        more_splits_help=verdict.more_splits_help,
    )


_CLOSE = 0.03  # of the best score; on few rows, even a far worse ensemble is tied


def _select(
    judged: Sequence[CandidateRecord], recommended: CandidateRecord, save_model: str, metric: str
) -> tuple[CandidateRecord, Literal["best", "simplest", "ensemble", "named"]]:
    """The Candidate and the reason for it. If a named one has no score, it is the recommended."""
    best = judged[0]
    if save_model == "auto":
        # The best mean is partly luck, and a cross-fitted ensemble's is not: if tied, it wins.
        for candidate in judged:
            is_close = math.isclose(candidate.means[metric], best.means[metric], rel_tol=_CLOSE)
            if len(candidate.members) > 1 and candidate.verdict == "tied" and is_close:
                return candidate, "ensemble"
    if save_model in ("auto", "best", best.name):
        return best, "best"
    for candidate in judged:
        if candidate.name == save_model:
            return candidate, "named"
    return recommended, "best" if recommended.name == best.name else "simplest"


def _dropped_first(unjudged: Sequence[CandidateRecord], metric: Metric) -> list[CandidateRecord]:
    """Those that a search dropped, by how far they got and then by score; then the others."""
    sign = -1 if metric.higher_is_better else 1
    dropped = [candidate for candidate in unjudged if candidate.verdict == "dropped"]
    dropped.sort(key=lambda c: (-(c.splits or 0), sign * c.means[metric.name]))
    return dropped + [candidate for candidate in unjudged if candidate.verdict != "dropped"]
