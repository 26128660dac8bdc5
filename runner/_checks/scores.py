"""Signs in the scores that the answer could be better, or should be doubted."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from runner._checks import Check
from runner._evaluation.metrics import Metric
from runner._keys import spell
from runner._wording import listed

if TYPE_CHECKING:
    from runner._store.record import CandidateRecord

_GAP = 0.25  # of the way from the baseline to a perfect score
_KEPT = 1 / 3  # of its lead over the baseline on training rows
_UNSTABLE = 0.6
_NO_LIMIT_IF_NULL = ("depth", "max_depth", "max_leaf_nodes")
_LIMITED_BY_ONE = ("depth", "max_depth", "min_samples_leaf", "n_estimators", "max_features")


def result_checks(
    ranked: Sequence[CandidateRecord], metric: Metric, beats_trivial: bool
) -> Iterator[Check]:
    if not beats_trivial:
        guess = "the majority class" if metric.task == "classification" else "the mean"
        yield (
            "baseline",
            f"The best candidate is no better than the baseline of always predicting {guess}, as "
            "far as this data can tell; try other columns, other models or more rows.",
        )
    else:
        yield from _edges(ranked, metric)
    yield from _unconverged(ranked)


def _edges(ranked: Sequence[CandidateRecord], metric: Metric) -> Iterator[Check]:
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


def gap(
    candidate: CandidateRecord,
    judged: Sequence[CandidateRecord],
    metric: Metric,
    trivial: float,
    instability: float,
) -> Iterator[Check]:
    """Most of what the Candidate learned is noise, and nothing more cautious was tried.

    A gap alone changes no conclusion: a forest has one, and is none the worse for it.
    """
    test, train = candidate.means[metric.name], candidate.means["train_score"]
    sign, perfect = (1, metric.bounds[1]) if metric.higher_is_better else (-1, metric.bounds[0])
    kept, learned = sign * (test - trivial), sign * (train - trivial)
    large = learned - kept >= _GAP * abs(perfect - trivial) and kept <= _KEPT * learned
    simplest = all(other.complexity >= candidate.complexity for other in judged)
    if large and simplest and instability >= _UNSTABLE:
        yield (
            "gap",
            f"{candidate.name} has a large train-test gap ({metric.name} {train:.3g} on training "
            f"rows, {test:.3g} on test rows) and its answers change from split to split, a sign "
            f"of overfitting; try {candidate.model_class.gap_remedy} or more rows.",
        )


def distorted_probabilities(
    judged: Sequence[CandidateRecord], saved: CandidateRecord | None, metric: Metric
) -> Iterator[Check]:
    """Class weights shift the probabilities of a Candidate that is saved, or is scored on them."""
    scored = metric.needs_probabilities and not metric.higher_is_better  # ranks are not harmed
    names = [
        candidate.name
        for candidate in (judged if scored else [saved] if saved else [])
        if any(key.endswith("class_weight") and value for key, value in candidate.settings.items())
        if not candidate.settings.get("decision.calibrate")
    ]
    if names:
        harm = (
            f"which worsens {metric.name}" if scored else "so the saved model's are no real chances"
        )
        yield (
            "class_weight",
            f"class_weight distorts the probabilities of {listed(names)}, {harm}; add "
            "decision.calibrate=true, or use decision.threshold=auto in its place.",
        )


def _unconverged(ranked: Sequence[CandidateRecord]) -> Iterator[Check]:
    by_reason: dict[str, list[str]] = {}
    for candidate in ranked:
        if not candidate.converged:
            by_reason.setdefault(next(iter(candidate.warnings), ""), []).append(candidate.name)
    for reason, names in by_reason.items():
        yield "convergence", f"{listed(names)} did not converge. {reason}".strip()
