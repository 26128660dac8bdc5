"""Signs in the scores that the answer could be better, or should be doubted."""

import math
from collections.abc import Iterator, Sequence

from runner._evaluation.metrics import Metric
from runner._execution.candidate_record import CandidateRecord
from runner._notices import Notice
from runner._wording import listed

_GAP = 0.25  # of the way from the baseline to a perfect score
_KEPT = 1 / 3  # of its lead over the baseline on training rows
_UNSTABLE = 0.6
_NO_LIMIT_IF_NULL = ("depth", "max_depth", "max_leaf_nodes")
_LIMITED_BY_ONE = ("depth", "max_depth", "min_samples_leaf", "n_estimators", "max_features")


def result_checks(
    ranked: Sequence[CandidateRecord], metric: Metric, unbeaten: str | None
) -> Iterator[Notice]:
    """The checks `baseline`, `edge` and `convergence`, on the Candidates from the best down.

    `unbeaten` is the baseline's name, unless the selected Candidate beats it.
    """
    if unbeaten:
        yield Notice("baseline", unbeaten)
    else:
        yield from _edges(ranked, metric)
    yield from _unconverged(ranked)


def _edges(ranked: Sequence[CandidateRecord], metric: Metric) -> Iterator[Notice]:
    """The best value is the last one tried, and the setting demonstrably matters."""
    best = ranked[0]
    if best.origin.keys() & {"space", "rung"}:  # a Search chose its values
        return
    for key, value in best.settings.items():
        if not _is_number(value) or value == 0 or (value == 1 and key in _LIMITED_BY_ONE):
            continue
        line = [other for other in ranked[1:] if _differs_only_in(key, best, other)]
        if not any(other.verdict in ("worse", None) for other in line):
            continue
        if line[0].means[metric.name] == best.means[metric.name]:
            continue
        # A value that failed has been tried too.
        values = [_as_number(key, other.settings[key]) for other in line]
        if all(value > other for other in values) or all(value < other for other in values):
            yield Notice("edge", key, {"value": value, "is_largest": value > values[0]})


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _as_number(key: str, value: object) -> float:
    """NaN for a word such as "auto", which may lie on either side."""
    if value == "all" or (value is None and key in _NO_LIMIT_IF_NULL):
        return math.inf
    return float(value) if isinstance(value, int | float) else math.nan


def _differs_only_in(key: str, one: CandidateRecord, other: CandidateRecord) -> bool:
    comparable = other.model == one.model and key in other.settings
    return comparable and {**other.settings, key: None} == {**one.settings, key: None}


def gap(
    candidate: CandidateRecord,
    judged: Sequence[CandidateRecord],
    metric: Metric,
    trivial: float,
    instability: float,
) -> Iterator[Notice]:
    """Most of what the Candidate learned is noise, and nothing more cautious was tried.

    A gap alone changes no conclusion: a forest has one, and is none the worse for it.
    """
    test, train = candidate.means[metric.name], candidate.means["train_score"]
    sign, perfect = (1, metric.bounds[1]) if metric.higher_is_better else (-1, metric.bounds[0])
    kept, learned = sign * (test - trivial), sign * (train - trivial)
    large = learned - kept >= _GAP * abs(perfect - trivial) and kept <= _KEPT * learned
    simplest = all(other.complexity >= candidate.complexity for other in judged)
    if large and simplest and instability >= _UNSTABLE:
        remedy = candidate.model_class.gap_remedy
        facts = {"metric": metric.name, "train": train, "test": test, "remedy": remedy}
        yield Notice("gap", candidate.name, facts)


def _unconverged(ranked: Sequence[CandidateRecord]) -> Iterator[Notice]:
    by_reason: dict[str, list[str]] = {}
    for candidate in ranked:
        if not candidate.converged:
            by_reason.setdefault(next(iter(candidate.warnings), ""), []).append(candidate.name)
    for reason, names in by_reason.items():
        yield Notice("convergence", listed(names), {"reason": reason})
