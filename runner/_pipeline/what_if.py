"""More of the selected Candidate: whom it flags, and what columns and rows add to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from runner._evaluation.comparison import SIGNIFICANCE
from runner._evaluation.contrasts import shortfalls
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.ranks import holm
from runner._execution.candidate_record import CandidateRecord
from runner._execution.deciding import final_rule
from runner._execution.results import Results
from runner._explain.subgroups import score_subgroups
from runner._predictions import Predictions
from runner._store.record import Contrast, ProblemRecord
from runner._text import findings

# A loss is small below this much of a score from 0 to 1, or this share of an error.
_SMALL_SCORE, _SMALL_ERROR = 0.01, 0.02


def with_findings(
    problem: ProblemRecord,
    results: Results,
    design: TestDesign,
    scored: Mapping[int, ScoredCandidate],
) -> ProblemRecord:
    """The record, with the threshold and the answers to what else was asked."""
    if problem.selected is None:
        return problem
    position = problem.candidate(problem.selected).position
    rule = results.candidates[position].decision
    threshold = final_rule(results.problem, rule, results.undecided(position)).threshold
    assert threshold != "auto"
    problem = replace(
        problem,
        threshold=threshold,
        column_worth=_column_worth(problem, design, scored),
        row_worth=_row_worth(problem, design, scored),
        subgroups=score_subgroups(design, scored[position].answers, results.problem.subgroups),
    )
    sentences: list[str] = []
    if threshold is not None or problem.user_metrics.costs or problem.user_metrics.top:
        truth = design.target[np.concatenate(design.tests)]
        values = np.concatenate([predicted.values for predicted in scored[position].answers])
        weights = design.row_info.weights_of(np.concatenate(design.tests))
        sentences += findings.flagging(
            problem, truth == design.positive, values == design.positive, weights
        )
    if problem.user_metrics.quantile:
        rows = np.concatenate(design.tests)
        is_under = design.target[rows] <= Predictions.concatenate(scored[position].answers).values
        sentences.append(
            findings.coverage(float(np.average(is_under, weights=design.row_info.weights_of(rows))))
        )
    sentences += [
        *findings.column_worth(problem),
        *findings.row_worth(problem),
        *findings.few_columns(problem),
        *findings.subgroups(problem),
    ]
    return replace(problem, findings=sentences)


def _column_worth(
    problem: ProblemRecord, design: TestDesign, scored: Mapping[int, ScoredCandidate]
) -> list[Contrast]:
    """Each variant that lacks columns against the one that has them all, the worst first."""
    variants = _variants(problem, "prepare.without", scored)
    variants.sort(key=lambda candidate: candidate.settings["prepare.without"] is not None)
    if len(variants) < 2 or variants[0].settings["prepare.without"] is not None:
        return []
    found = _contrasts(design, variants, scored, adjusted=True)
    return sorted(found, key=lambda contrast: -contrast.mean)


def _row_worth(
    problem: ProblemRecord, design: TestDesign, scored: Mapping[int, ScoredCandidate]
) -> list[Contrast]:
    """Each smaller share of the training rows against the largest, the smallest first."""
    variants = _variants(problem, "prepare.train_share", scored)
    variants.sort(key=lambda candidate: -candidate.settings["prepare.train_share"])
    return _contrasts(design, variants, scored, adjusted=False)[::-1] if variants[1:] else []


def _variants(
    problem: ProblemRecord, key: str, scored: Mapping[int, ScoredCandidate]
) -> list[CandidateRecord]:
    """The selected Candidate, and those with a score that differ from it in this key alone."""
    chosen = problem.candidate(problem.selected)
    same = (chosen.model, {**chosen.spelled, key: None})
    return [
        c
        for c in problem.candidates
        if key in c.settings and c.is_judged and c.position in scored
        if (c.model, {**c.spelled, key: None}) == same
    ]


def _contrasts(
    design: TestDesign,
    variants: Sequence[CandidateRecord],
    scored: Mapping[int, ScoredCandidate],
    adjusted: bool,
) -> list[Contrast]:
    reference, *others = variants
    lost = shortfalls(design, [scored[candidate.position] for candidate in variants])
    score = abs(reference.means[design.metric.name])
    small = _SMALL_SCORE if design.metric.higher_is_better else _SMALL_ERROR * score
    p_values = np.nan_to_num(lost.p_values, nan=1)
    differs = (holm(p_values) if adjusted else p_values) < SIGNIFICANCE
    low, high = lost.interval
    # On many rows even a trifle is certain. That counts for a column, but not for a curve's slope.
    worse = differs & (lost.mean > 0) & (adjusted | (high >= small))
    verdicts = np.select(
        [worse, differs & (lost.mean < 0), high < small], ["worse", "better", "close"], "unclear"
    )
    rows = zip(
        others, verdicts.tolist(), lost.mean.tolist(), low.tolist(), high.tolist(), strict=True
    )
    return [Contrast(reference.name, variant.name, *rest) for variant, *rest in rows]
