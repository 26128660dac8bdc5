"""Signs in the scores that the answer could be better, or should be doubted."""

import math
from collections.abc import Iterator, Sequence

from runner._analysis.data_checks import Check
from runner._analysis.metrics import Metric
from runner._keys import spell
from runner._runs.record import CandidateRecord

_SCORE_GAP = 0.15
_ERROR_GAP = 0.3  # of the trivial model's error, where the test error is also twice the training's
_HARD_LIMITS = {("C", 0), ("tol", 0), ("depth", 1), ("min_samples_leaf", 1), ("max_features", 1)}


def result_checks(
    ranked: Sequence[CandidateRecord],
    recommended: CandidateRecord,
    metric: Metric,
    trivial: float,
    beats_trivial: bool,
) -> Iterator[Check]:
    if not beats_trivial:
        guess = "the majority class" if metric.task == "classification" else "the mean"
        yield (
            "baseline",
            f"The best Candidate is no better than the baseline of always predicting {guess}, as "
            "far as this data can tell; try other columns, other models or more rows.",
        )
    else:
        yield from _edges(ranked, metric)
    yield from _gap(recommended, metric, trivial)
    yield from _unconverged(ranked)


def _edges(ranked: Sequence[CandidateRecord], metric: Metric) -> Iterator[Check]:
    """The best value is the last one tried, and the setting demonstrably matters."""
    best = ranked[0]
    for key, value in best.settings.items():
        if not _is_number(value) or (key, value) in _HARD_LIMITS:
            continue
        line = [other for other in ranked[1:] if _differs_only_in(key, best, other)]
        values = [_as_number(other.settings[key]) for other in line]
        if not any(other.verdict in ("worse", None) for other in line):
            continue
        if line[0].means[metric.name] == best.means[metric.name]:
            continue
        if value > max(values) or value < min(values):
            side = "larger" if value > max(values) else "smaller"
            yield (
                "edge",
                f"The best {key}, {spell(value)}, is at the edge of the grid; "
                f"add {side} values to see whether the score improves further.",
            )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _as_number(value: object) -> float:
    """Null and words such as "all" mean no limit."""
    return float(value) if isinstance(value, int | float) else math.inf


def _differs_only_in(key: str, one: CandidateRecord, other: CandidateRecord) -> bool:
    comparable = other.model == one.model and key in other.settings and other.failure is None
    return comparable and {**other.settings, key: None} == {**one.settings, key: None}


def _gap(candidate: CandidateRecord, metric: Metric, trivial: float) -> Iterator[Check]:
    test, train = candidate.means[metric.name], candidate.means["train_score"]
    if metric.higher_is_better:
        large = train - test >= _SCORE_GAP
    else:
        large = test >= 2 * train and test - train >= _ERROR_GAP * trivial
    if large:
        remedy = {"logreg": "a larger C", "external": "stronger regularization"}.get(
            candidate.kind, "a smaller depth, a larger min_samples_leaf"
        )
        yield (
            "gap",
            f"{candidate.name} has a large train-test gap ({metric.name} {train:.3g} on training "
            f"rows, {test:.3g} on test rows), a sign of overfitting; try {remedy} or more rows.",
        )


def _unconverged(ranked: Sequence[CandidateRecord]) -> Iterator[Check]:
    by_reason: dict[str, list[str]] = {}
    for candidate in ranked:
        if not candidate.converged:
            by_reason.setdefault(candidate.warnings[0], []).append(candidate.name)
    for reason, names in by_reason.items():
        yield "convergence", f"{listed(names)} did not converge. {reason}"


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
