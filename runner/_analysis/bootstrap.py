"""Scoring thousands of resamples of the test rows, for any metric, by one matrix product.

A row's *pseudo-value* is its Split's score plus the row's influence on that score times the
number of rows. The score of a resample is the weighted mean of the pseudo-values. That is exact
for a metric that is a mean over rows (accuracy, log_loss, brier, mae), whose pseudo-values are
its terms, and right to first order for the others.

A *unit* is what is drawn: a row or a group, with its pseudo-values from every Split.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from runner._analysis.metrics import Metric
from runner._analysis.outcomes import batches
from runner._predictions import Predictions

RESAMPLES = 1000

# More units than this are dealt at random into this many. Sums of independent units are
# independent too, so the spread of the scores is the same and its cost is bounded.
MAX_UNITS = 2000


@dataclass(frozen=True)
class UnitTotals:
    """Each Candidate's pseudo-values, summed by unit. Every Split has a total weight of 1."""

    totals: np.ndarray  # (candidates, units)
    weights: np.ndarray  # (candidates, units)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """How often each resample holds each unit, (resamples, units)."""
        units = self.totals.shape[1]
        drawn = rng.integers(units, size=(RESAMPLES, units))
        drawn += np.arange(0, drawn.size, units)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(-1, units).astype(float)

    def scores(self, counts: np.ndarray, candidates: np.ndarray | slice) -> np.ndarray:
        """These Candidates' scores on each resample, (resamples, candidates)."""
        weights = self.weights[candidates]
        if (weights == weights[0]).all():  # they differ only where a score is undefined
            weights = weights[:1]
        with np.errstate(invalid="ignore"):
            return (counts @ self.totals[candidates].T) / (counts @ weights.T)


def unit_totals(
    metric: Metric,
    target: np.ndarray,
    tests: Sequence[np.ndarray],
    scores: np.ndarray,
    predictions: Iterable[Predictions],
    *,
    n_classes: int,
    positive: int | None,
    groups: np.ndarray | None,
    rng: np.random.Generator,
) -> UnitTotals:
    """`scores` is (candidates, splits), as the table has them; `predictions` are stacked."""
    unit_of_row, units = _assign_units(len(target), tests, groups, rng)
    totals, weights = np.zeros((2, len(scores), units))
    for split, (rows, predicted) in enumerate(zip(tests, predictions, strict=True)):
        unit = unit_of_row[rows]
        portion = np.bincount(unit, minlength=units) / max(len(rows), 1)
        for batch, outcomes in batches(target[rows], predicted, n_classes, positive):
            own = scores[batch, split]
            with np.errstate(all="ignore"):
                influence = _sum_by_unit(metric.influence(outcomes), unit, units)
                # Influences sum to 0; taking out the remainder keeps the score exact.
                sums = influence + (own - influence.sum(axis=1))[:, None] * portion
            defined = np.isfinite(own)[:, None]
            totals[batch] += np.where(defined, sums, 0)
            weights[batch] += defined * portion
    return UnitTotals(totals, weights)


def _assign_units(
    n_rows: int, tests: Sequence[np.ndarray], groups: np.ndarray | None, rng: np.random.Generator
) -> tuple[np.ndarray, int]:
    """Number the units among the rows that are ever tested."""
    tested = np.zeros(n_rows, bool)
    for rows in tests:
        tested[rows] = True
    if groups is None:
        numbers = np.arange(np.count_nonzero(tested))
    else:
        numbers = np.unique(groups[tested], return_inverse=True)[1]
    units = int(numbers.max(initial=0)) + 1
    if units > MAX_UNITS:
        numbers, units = rng.permutation(units)[numbers] % MAX_UNITS, MAX_UNITS
    unit_of_row = np.zeros(n_rows, np.intp)
    unit_of_row[tested] = numbers
    return unit_of_row, units


def _sum_by_unit(by_row: np.ndarray, unit: np.ndarray, units: int) -> np.ndarray:
    size = len(by_row) * units
    cells = unit + np.arange(0, size, units)[:, None]
    return np.bincount(cells.ravel(), by_row.ravel(), size).reshape(-1, units)


def central_interval(metric: Metric, scores: np.ndarray) -> np.ndarray:
    """The middle 95% along the first axis, within the values that the metric can take."""
    return np.clip(np.nanquantile(scores, [0.025, 0.975], axis=0), *metric.bounds)
