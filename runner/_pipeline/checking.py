"""Every check on a judged Problem: of its data, its test predictions and its scores."""

from collections.abc import Iterator, Mapping

from runner._checks import Check
from runner._checks.data import data_checks
from runner._checks.predictions import autocorrelation, instability, no_positives
from runner._checks.scores import distorted_probabilities, gap, result_checks
from runner._evaluation.baseline import beats
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.intervals import loss
from runner._execution.problem import Problem
from runner._store.record import ProblemRecord

_LEADERS = 4


def all_checks(
    record: ProblemRecord,
    problem: Problem,
    design: TestDesign,
    entrants: Mapping[int, ScoredCandidate],
    trivial: ScoredCandidate,
    save_model: str,
) -> Iterator[Check]:
    """`entrants` are by position."""
    metric, best = design.metric, record.candidates[0]
    test, train = loss(design, [best.means[metric.name], best.means["train_score"]])
    yield from data_checks(problem.dataset, problem.splits, metric.name, 2 * train < test)
    if record.recommended is None:
        return
    judged = [c for c in record.candidates if c.is_judged and c.position in entrants]
    given = record.candidate(record.expected_for or record.recommended)
    own = entrants[given.position]
    yield from no_positives(design, own, given.name, record.classes)
    yield from autocorrelation(design, [entrants[c.position] for c in judged[:_LEADERS]])
    yield from result_checks(
        record.candidates, metric, beats(design, entrants[best.position], trivial)
    )
    yield from gap(given, judged, metric, record.baseline, instability(design, own))
    yield from distorted_probabilities(judged, None if save_model == "none" else given, metric)
