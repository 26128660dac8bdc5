"""Signs in the test predictions, which the mean scores do not show."""

from collections.abc import Iterator, Sequence

import numpy as np

from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._notices import Notice

_FLAGGED = 0.1  # rows flagged, for each that truly is of the rare class
_SPLITS = 6
FEW_POSITIVES = 10


def no_positives(
    design: TestDesign, candidate: ScoredCandidate, name: str, classes: Sequence[str]
) -> Iterator[Notice]:
    """The Candidate never, or next to never, predicts the rarer of two classes."""
    if design.n_classes != 2:
        return
    sizes = np.bincount(design.target, minlength=2)
    rare = int(sizes.argmin())
    flagged = sum(np.count_nonzero(predicted.values == rare) for predicted in candidate.answers)
    actual = sum(np.count_nonzero(design.target[rows] == rare) for rows in design.tests)
    # A ranking by probabilities is of use even where few rows pass one half.
    if flagged < (min(actual, 1) if design.metric.needs_probabilities else _FLAGGED * actual):
        facts = {"label": classes[rare], "never": not flagged, "metric": design.metric.name}
        yield Notice("no_positives", name, facts)


def instability(design: TestDesign, candidate: ScoredCandidate) -> float:
    """How much two Splits' models disagree on a row, as a share of how much they miss it by.

    It is near 1 for a model that follows the noise, and 0 if no row is tested twice.
    """
    last = np.full(len(design.target), np.nan)
    apart = missed = 0.0
    for rows, predicted in zip(design.tests[:_SPLITS], candidate.answers, strict=False):
        again = ~np.isnan(last[rows])
        steps = predicted.values[again] - np.array([last[rows][again], design.target[rows][again]])
        sums = (steps != 0 if design.n_classes else steps**2).sum(axis=1)
        apart, missed, last[rows] = apart + sums[0], missed + sums[1], predicted.values
    return apart / missed if missed else 0.0


def few_positives(design: TestDesign, classes: Sequence[str]) -> Iterator[Notice]:
    """One of two classes has too few rows for any score to be trusted."""
    if (
        design.n_classes == 2
        and (sizes := np.bincount(design.target, minlength=2)).min() < FEW_POSITIVES
    ):
        yield Notice("few_positives", classes[int(sizes.argmin())], {"rows": int(sizes.min())})
