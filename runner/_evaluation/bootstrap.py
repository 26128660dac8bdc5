"""Scoring thousands of resamples of the test rows, for any metric, by one matrix product.

A row's *pseudo-value* is its Split's score plus the row's influence on that score times the
number of rows. The score of a resample is the weighted mean of the pseudo-values. That is exact
for a metric that is a mean over rows (accuracy, log_loss, brier, mae), whose pseudo-values are
its terms, and right to first order for the others.

A *unit* is what is drawn: a row, a group or a block of time, with its pseudo-values from every
Split. Otherwise a winner would be scored on rows that had helped to pick it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.outcomes import batches
from runner._predictions import Predictions

RESAMPLES = 1000
_PIECES = 8  # of each window, to measure autocorrelation in

# More units than this are dealt at random into this many. Sums of independent units are
# independent too, so the spread of the scores is the same and its cost is bounded.
MAX_UNITS = 2000
MAX_JACKKNIFE_UNITS = 16  # each costs a call of the user's scorer, for each Candidate and Split


@dataclass(frozen=True)
class UnitTotals:
    """Each Candidate's pseudo-values, summed by unit. Every Split has a total weight of 1."""

    totals: np.ndarray  # (candidates, units)
    weights: np.ndarray  # (candidates, units)

    @property
    def influences(self) -> np.ndarray:
        """What each unit adds to each Candidate's mean score. Their squares sum to its variance."""
        weight = self.weights.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            means = self.totals.sum(axis=1, keepdims=True) / weight
            return (self.totals - means * self.weights) / weight

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """How often each resample holds each unit, (resamples, units)."""
        units = self.totals.shape[1]
        drawn = rng.integers(units, size=(RESAMPLES, units))
        drawn += np.arange(0, drawn.size, units)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(-1, units).astype(float)

    def scores(self, counts: np.ndarray) -> np.ndarray:
        """The Candidates' scores on each resample, (resamples, candidates)."""
        weights = self.weights
        if (weights == weights[0]).all():  # they differ only where a score is undefined
            weights = weights[:1]
        with np.errstate(invalid="ignore"):
            return (counts @ self.totals.T) / (counts @ weights.T)


def totals_of(
    design: TestDesign, candidates: Sequence[ScoredCandidate], rng: np.random.Generator
) -> UnitTotals:
    """The UnitTotals of these Candidates."""
    scores = np.array([candidate.scores for candidate in candidates])
    holes = np.array([[p is None for p in candidate.predictions] for candidate in candidates])
    return unit_totals(design, scores, design.stacked(candidates), rng, holes)


def unit_totals(
    design: TestDesign,
    scores: np.ndarray,
    stacks: Iterable[Predictions],
    rng: np.random.Generator,
    holes: np.ndarray | None = None,
) -> UnitTotals:
    """The UnitTotals of the Candidates that ran on each Split, from their stacked predictions.

    `scores` and `holes` are (candidates, splits). On a Split that it missed, a Candidate borrows
    the values of a complete one. It then wins a resample only where the Splits that it ran on
    would have kept it in the race.
    """
    holes = np.zeros(scores.shape, bool) if holes is None else holes
    unit_of_row, units = design.units, int(design.units.max()) + 1
    if units > (most := MAX_JACKKNIFE_UNITS if design.metric.of_rows else MAX_UNITS):
        unit_of_row, units = rng.permutation(units)[unit_of_row] % most, most
    lenders = np.resize(np.flatnonzero(~holes.any(axis=1)), len(scores))
    totals, weights = np.zeros((2, len(scores), units))
    for split, (rows, predicted) in enumerate(zip(design.tests, stacks, strict=True)):
        ran = np.flatnonzero(~holes[:, split])
        unit = unit_of_row[rows]
        row_weights = design.row_info.weights_of(rows)
        portion = np.bincount(unit, row_weights, units)
        portion = portion / (portion.sum() or 1)
        sums = np.zeros(totals.shape)
        for batch, outcomes in batches(
            design.target[rows], predicted, design.n_classes, design.positive, row_weights
        ):
            with np.errstate(all="ignore"):
                if design.metric.of_rows:
                    influence = _jackknife(design, rows, predicted[batch], unit, units)
                else:
                    by_row = design.metric.influence(outcomes)
                    if row_weights is not None:
                        by_row = by_row * outcomes.truth.weights
                    influence = _sum_by_unit(by_row, unit, units)
                # Influences sum to 0; taking out the remainder keeps the score exact.
                remainder = scores[ran[batch], split] - influence.sum(axis=1)
                sums[ran[batch]] = influence + remainder[:, None] * portion
        source = lenders.copy()
        source[ran] = ran
        defined = np.isfinite(scores[source, split])[:, None]
        totals += np.where(defined, sums[source], 0)
        weights += defined * portion
    return UnitTotals(totals, weights)


def _jackknife(
    design: TestDesign, rows: np.ndarray, stacked: Predictions, unit: np.ndarray, units: int
) -> np.ndarray:
    """Each unit's influence on a score that has no formula: what leaving the unit out changes."""
    influence = np.zeros((len(stacked.values), units))
    for index, line in enumerate(influence):
        whole = design.score(rows, stacked[index])
        for number in np.unique(unit):
            rest = unit != number
            line[number] = (whole - design.score(rows[rest], stacked[index][rest])) * rest.mean()
    return np.nan_to_num(influence)


def _sum_by_unit(by_row: np.ndarray, unit: np.ndarray, units: int) -> np.ndarray:
    size = len(by_row) * units
    cells = unit + np.arange(0, size, units)[:, None]
    return np.bincount(cells.ravel(), by_row.ravel(), size).reshape(-1, units)


def with_autocorrelation(design: TestDesign, leaders: Sequence[ScoredCandidate]) -> TestDesign:
    """The design, with standard errors raised for good and bad spells that outlast a window."""
    if design.scheme.unit != "time" or design.method == "none" or not leaders:
        return design
    finer = replace(design, blocks=_PIECES * (design.units.max() + 1))
    influences = totals_of(finer, leaders, np.random.default_rng(design.seed)).influences
    series = np.vstack([influences[0], influences[0] - influences[1:]])
    series = series[(series**2).sum(axis=1) > 0]
    if not len(series):
        return design
    by_piece = np.mean((series[:, 1:] * series[:, :-1]).sum(axis=1) / (series**2).sum(axis=1))
    by_window = float(np.clip(by_piece, 0, 0.9)) ** 2
    return replace(design, inflation=((1 + by_window) / (1 - by_window)) ** 0.5)
