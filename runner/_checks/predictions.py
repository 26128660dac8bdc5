"""Signs in the test predictions, which the mean scores do not show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from runner._checks import Check
from runner._evaluation.bootstrap import totals_of
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._wording import counted, quote

_FLAGGED = 0.1  # rows flagged, for each that truly is of the rare class
_PIECES = 8  # of each window or block
_LINGERING = 0.4  # the correlation from one piece to the next
_SPLITS = 6


def no_positives(
    design: TestDesign, entrant: ScoredCandidate, name: str, classes: Sequence[str]
) -> Iterator[Check]:
    """The Candidate never, or next to never, predicts the rarer of two classes."""
    if design.n_classes != 2:
        return
    sizes = np.bincount(design.target, minlength=2)
    rare = int(sizes.argmin())
    flagged = sum(np.count_nonzero(own.values == rare) for own in entrant.answers)
    actual = sum(np.count_nonzero(design.target[rows] == rare) for rows in design.tests)
    # A ranking by probabilities is of use even where few rows pass one half.
    if flagged < (min(actual, 1) if design.metric.needs_probabilities else _FLAGGED * actual):
        remedy = "class_weight=balanced or decision.threshold=auto"
        if design.metric.name == "accuracy":
            remedy = f"metric=balanced_accuracy with {remedy}"
        message = (
            f"{name} {'hardly ever' if flagged else 'never'} predicts {quote(classes[rare])} "
            f"({counted(sizes[rare], 'row')} of {len(design.target):,}), so it flags "
            f"{'next to ' * bool(flagged)}nobody, whatever its {design.metric.name}; try {remedy}."
        )
        yield "no_positives", message


def autocorrelation(design: TestDesign, leaders: Sequence[ScoredCandidate]) -> Iterator[Check]:
    """Good and bad spells last so long that neighbouring windows are not independent."""
    if design.scheme.unit != "time" or design.method == "none":
        return
    finer = replace(design, blocks=_PIECES * (design.units.max() + 1))
    influences = totals_of(finer, leaders, np.random.default_rng(design.seed)).influences
    series = np.vstack([influences[0], influences[0] - influences[1:]])
    series = series[(series**2).sum(axis=1) > 0]
    if not len(series):
        return
    lingering = np.mean((series[:, 1:] * series[:, :-1]).sum(axis=1) / (series**2).sum(axis=1))
    if lingering >= _LINGERING:
        remedy = "lower split.repeats, " * (len(design.tests) > design.blocks)
        message = (
            "Good and bad spells last nearly as long as a test window, so the intervals are too "
            "narrow and an equal candidate is too often called worse; "
            f"{remedy}raise split.test_size or use a longer history."
        )
        yield "autocorrelation", message


def instability(design: TestDesign, entrant: ScoredCandidate) -> float:
    """How much two Splits' models disagree on a row, as a share of how much they miss it by.

    It is near 1 for a model that follows the noise, and 0 if no row is tested twice.
    """
    last = np.full(len(design.target), np.nan)
    apart = missed = 0.0
    for rows, own in zip(design.tests[:_SPLITS], entrant.answers, strict=False):
        again = ~np.isnan(last[rows])
        steps = own.values[again] - np.array([last[rows][again], design.target[rows][again]])
        sums = (steps != 0 if design.n_classes else steps**2).sum(axis=1)
        apart, missed, last[rows] = apart + sums[0], missed + sums[1], own.values
    return apart / missed if missed else 0.0
