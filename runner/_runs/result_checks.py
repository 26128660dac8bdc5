"""Signs in the scores that the answer could be better, or should be doubted."""

import math
from collections.abc import Iterator, Sequence

from runner._analysis.data_checks import Check
from runner._analysis.metrics import Metric
from runner._keys import spell
from runner._runs.record import CandidateRecord

_SCORE_GAP = 0.15
_ERROR_GAP = 0.3  # of the trivial model's error, where the test error is also twice the training's
_NO_LIMIT_IF_NULL = ("depth", "max_depth", "max_leaf_nodes")
_LIMITED_BY_ONE = ("depth", "max_depth", "min_samples_leaf", "n_estimators", "max_features")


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
            side = "larger" if value > values[0] else "smaller"
            yield (
                "edge",
                f"The best {key}, {spell(value)}, is at the edge of the grid; "
                f"add {side} values to see whether the score improves further.",
            )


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


def _gap(candidate: CandidateRecord, metric: Metric, trivial: float) -> Iterator[Check]:
    test, train = candidate.means[metric.name], candidate.means["train_score"]
    if metric.higher_is_better:
        large = train - test >= _SCORE_GAP
    else:
        large = test >= 2 * train and test - train >= _ERROR_GAP * trivial
    if large:
        sign, remedy = candidate.model_class.gap_meaning, candidate.model_class.gap_remedy
        yield (
            "gap",
            f"{candidate.name} has a large train-test gap ({metric.name} {train:.3g} on training "
            f"rows, {test:.3g} on test rows), {sign}; try {remedy} or more rows.",
        )


def _unconverged(ranked: Sequence[CandidateRecord]) -> Iterator[Check]:
    by_reason: dict[str, list[str]] = {}
    for candidate in ranked:
        if not candidate.converged:
            by_reason.setdefault(next(iter(candidate.warnings), ""), []).append(candidate.name)
    for reason, names in by_reason.items():
        yield "convergence", f"{listed(names)} did not converge. {reason}".strip()


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
