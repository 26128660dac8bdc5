"""Prediction intervals from test errors: normalized conformal prediction.

A row's *spread* says how large its error tends to be, relative to other rows'. It is a product of
a few factors, each a function of the prediction or of one feature. An interval reaches as far as
a quantile of `|error| / spread` times the new row's spread. Those ratios are cross-fitted, so the
intervals cover as promised however well or badly the spread was learned.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runner._evaluation.association import frequency_ranks, mid_ranks
from runner._postfit.out_of_fold import OutOfFold
from runner._predictions import Predictions

PREDICTION = -1  # in place of a feature's position

_MOST_FACTORS = 5
_MOST_BINS, _ROWS_PER_BIN = 8, 30
_MOST_ROWS, _MOST_CELLS = 5000, 500_000  # that the spread is learned from
_MOST_RATIOS = 999
_PRIOR_ROWS = 10  # of average error, added to each bin


@dataclass(frozen=True)
class SpreadFactor:
    """How the size of errors varies with one feature, as a factor at each of some knots."""

    feature: int
    is_category: bool
    knots: tuple[float, ...]
    factors: tuple[float, ...]
    if_missing: float

    def at(self, values: np.ndarray) -> np.ndarray:
        """The factor at each value. Numbers are interpolated; a category must match a knot."""
        found = np.interp(values, self.knots, self.factors)
        if self.is_category:
            found[~np.isin(values, self.knots)] = 1.0
        return np.where(np.isnan(values), self.if_missing, found)


@dataclass(frozen=True)
class Conformal:
    """A regressor's prediction intervals.

    `ratios` ascend, and cut the ratios of new rows into equally likely parts.
    `floor` is 0 for a target that was never below it, such as a price or a count.
    """

    spread: tuple[SpreadFactor, ...]
    ratios: tuple[float, ...]
    floor: float | None = None

    @property
    def highest_level(self) -> float:
        """The highest coverage that so many test rows can promise."""
        return len(self.ratios) / (len(self.ratios) + 1)

    def apply(
        self, features: np.ndarray, predicted: np.ndarray, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ends of each row's interval, which always holds its prediction."""
        half_width = self.half_width(features, predicted, level)
        low, high = predicted - half_width, predicted + half_width
        if self.floor is not None:
            low = np.clip(self.floor, low, predicted)
        return low, high

    def half_width(self, features: np.ndarray, predicted: np.ndarray, level: float) -> np.ndarray:
        """Half the width of each row's interval."""
        rank = max(1, math.ceil(round(level * (len(self.ratios) + 1), 9)))
        return self.ratios[rank - 1] * _spread_of(self.spread, features, predicted)


def learn_conformal(
    out_of_fold: OutOfFold, features: np.ndarray, is_category: np.ndarray
) -> Conformal:
    """The intervals that a regressor's test errors give. `features` are the Dataset's."""
    predicted = out_of_fold.predictions().values
    errors = np.abs(predicted - out_of_fold.truth)
    most_rows = max(_MOST_BINS * _ROWS_PER_BIN, min(_MOST_ROWS, _MOST_CELLS // features.shape[1]))
    # One entry stands for each row: its errors on other Splits are nearly the same evidence.
    firsts = np.unique(out_of_fold.rows, return_index=True)[1]
    sample = np.random.default_rng(0).permutation(firsts)[:most_rows]
    table = np.column_stack([features[out_of_fold.rows[sample]], predicted[sample]])
    bins = _binned(table, np.append(is_category, False))

    def learn(training: OutOfFold) -> tuple[SpreadFactor, ...]:
        known = np.isin(sample, training.entries, kind="table")
        return _learn_spread(table[known], bins[known], is_category, errors[sample[known]])

    def apply(spread: Sequence[SpreadFactor], fold: OutOfFold) -> Predictions:
        return Predictions(_spread_of(spread, features, predicted[fold.entries], fold.rows))

    spreads = Predictions.concatenate(out_of_fold.cross_fit(learn, apply)).values
    rows, kept = len(firsts), min(len(firsts), _MOST_RATIOS)
    levels = np.arange(1, kept + 1) / (kept + 1) * (rows + 1) / rows
    ranks = np.ceil(np.round(levels * len(errors), 6)).astype(int).clip(1, len(errors))
    ratios = np.sort(errors / spreads)[ranks - 1]
    if (weights := out_of_fold.weights) is not None:
        ratios = np.quantile(
            errors / spreads, levels.clip(0, 1), weights=weights, method="inverted_cdf"
        )
    return Conformal(learn(out_of_fold), tuple(ratios.tolist()))


def _spread_of(
    spread: Sequence[SpreadFactor],
    features: np.ndarray,
    predicted: np.ndarray,
    rows: np.ndarray | slice = slice(None),
) -> np.ndarray:
    product = np.ones(len(predicted))
    for factor in spread:
        values = predicted if factor.feature == PREDICTION else features[rows, factor.feature]
        product *= factor.at(values)
    return product


def _binned(table: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """Each cell's bin: by quantile, or one for each common category.

    Two more bins follow those, for the other categories and for missing cells.
    """
    count = int(np.clip(len(table) // (2 * _ROWS_PER_BIN), 2, _MOST_BINS))
    bins = np.full(table.shape, _MOST_BINS + 1)
    for column, values in enumerate(table.T):
        present = ~np.isnan(values)
        if is_category[column]:
            bins[present, column] = np.minimum(frequency_ranks(values[present]), _MOST_BINS)
        else:
            bins[present, column] = (mid_ranks(values[present]) - 0.5) * count // present.sum()
    return bins


def _learn_spread(
    table: np.ndarray, bins: np.ndarray, is_category: np.ndarray, errors: np.ndarray
) -> tuple[SpreadFactor, ...]:
    """Add the column that best explains what is left of the errors, while it beats chance."""
    from scipy.special import chdtri  # predicting does without scipy

    if len(errors) < 2 * _ROWS_PER_BIN or not errors.any():
        return ()
    columns, width = table.shape[1], _MOST_BINS + 2
    cells = (bins + np.arange(columns) * width).ravel()
    sizes = np.bincount(cells, minlength=columns * width).reshape(columns, width)
    degrees_of_freedom = np.maximum(np.count_nonzero(sizes, axis=1) - 1, 1)
    chance = chdtri(degrees_of_freedom, np.append(np.full(columns - 1, 0.05 / columns), 0.2))
    spread: list[SpreadFactor] = []
    for _ in range(_MOST_FACTORS):
        residuals = np.minimum(errors / errors.mean(), 6.0)  # one wild error is no pattern
        residuals = residuals / residuals.mean() - 1
        sums = np.bincount(cells, np.repeat(residuals, columns), sizes.size).reshape(sizes.shape)
        excess = (sums**2 / (sizes + _PRIOR_ROWS)).sum(axis=1) - chance * residuals.var()
        if excess[column := int(excess.argmax())] <= 0:
            break
        factors = 1 + sums[column] / (sizes[column] + _PRIOR_ROWS)
        feature = PREDICTION if column == columns - 1 else column
        category = feature != PREDICTION and bool(is_category[column])
        spread.append(_factor(feature, category, table[:, column], bins[:, column], factors))
        errors = errors / spread[-1].at(table[:, column])
    return tuple(spread)


def _factor(
    feature: int, is_category: bool, values: np.ndarray, bins: np.ndarray, factors: np.ndarray
) -> SpreadFactor:
    filled = np.unique(bins[bins < _MOST_BINS])
    points = sorted((float(np.median(values[bins == b])), float(factors[b])) for b in filled)
    knots, heights = zip(*points or [(0.0, 1.0)], strict=True)
    return SpreadFactor(feature, is_category, knots, heights, float(factors[-1]))
