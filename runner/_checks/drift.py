"""Which columns of new rows have drifted from training's, and what that does to predictions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from runner._checks.unlike_rows import Predict, RowWatch, Trial
from runner._data.columns import COLUMNS, FEW_ROWS
from runner._data.schema import Feature, InputColumn
from runner._models.fitted import Fitted

_Side = Literal["left", "right"]

_FALSE_ALARM = 0.02  # for all the columns together
_REFIT_SHIFT = 0.15  # of their spread, by which the saved model's predictions differ from a Split's
_BEYOND_RANGE, _WITHIN_RANGE = 0.1, 0.9  # of training's range; of the new values
_BLANKS = 0.1  # by which the share of blanks must change, beyond chance


@dataclass(frozen=True)
class Drift:
    """A column whose values differ from training's by more than chance.

    `effect` is how far that moves the predictions, as a share of their spread. It `is_expected` of
    a date, of a column that kept changing in training too, and of a season that training had.
    """

    column: str
    effect: float
    was: str
    now: str
    is_expected: bool

    def fails(self, limit: float) -> bool:
        """Whether it was not to be expected, and has an effect of at least this limit."""
        return self.effect >= limit and not self.is_expected


def drifted_columns(watch: RowWatch, predict: Predict | None, spread: float | None) -> list[Drift]:
    """The columns that a Kolmogorov-Smirnov test tells from training's, by falling effect."""
    schema, found = watch.schema, []
    trial = Trial(schema, watch.host, predict, spread) if predict else None
    certainty = _certainty(len(watch.columns))
    suspects = {suspect.column for suspect in watch.suspects()}
    for column in watch.columns:
        features = schema.positions[column.name]
        feature, values = schema.features[features[0]], watch.sample[:, features]
        present = values[~np.isnan(values[:, 0])]
        noise = certainty * math.sqrt(1 / max(len(present), 1) + 1 / max(schema.sampled_units, 1))
        blank_share = 1 - len(present) / len(values)
        blank_noise = certainty * math.sqrt(1 / len(values) + 1 / max(schema.sampled_units, 1))
        has_new_blanks = blank_share - column.blank_share > max(_BLANKS, blank_noise)
        has_moved = (
            bool(feature.typical and len(present))
            and _distance(feature.typical, present[:, 0]) > noise
        )
        if has_moved or has_new_blanks or column.name in suspects:
            tried = values if has_new_blanks or not len(present) else present
            effect = (
                trial.effect(column.name, tried) if trial and column.kind != "text" else math.inf
            )
            now = _described(column, feature, present[:, 0], len(present), blank_share)
            was = _described(
                column, feature, np.array(feature.typical), schema.sampled_units, column.blank_share
            )
            is_usual = not has_new_blanks and _is_a_usual_period(column, feature, present[:, 0])
            moves_on = column.kind == "date" or column.keeps_changing
            is_expected = is_usual or (moves_on and column.name not in suspects)
            found.append(Drift(column.name, effect, was, now, is_expected))
    if (exposure := schema.exposure) and exposure.name in suspects:
        found.append(Drift(exposure.name, math.inf, "one unit", "another unit", False))
    return sorted(found, key=lambda drift: -drift.effect)


def drifted_texts(
    watch: RowWatch, predicted: np.ndarray, fitted: Fitted, others: Sequence[Drift]
) -> list[Drift]:
    """The text columns, if the predictions have moved further than the other columns explain.

    A text has no typical values to be held against, but the predictions have.
    """
    told = {drift.column for drift in others}
    names = [c.name for c in watch.columns if c.kind == "text" and c.name not in told]
    if not (names and fitted.typical and fitted.spread):
        return []
    noise = _certainty(1) * math.sqrt(1 / len(predicted) + 1 / max(watch.schema.sampled_units, 1))
    spread = float(np.std(fitted.typical)) or 1
    levels = (np.arange(len(fitted.typical)) + 0.5) / len(fitted.typical)
    shifts = np.quantile(predicted, levels) - fitted.typical
    explained = sum(drift.effect for drift in others) + _REFIT_SHIFT
    effect = float(np.sqrt(np.mean(shifts**2))) / spread - explained
    if effect <= 0 or _distance(fitted.typical, predicted, explained * spread) <= noise:
        return []
    was, now = (_described_predictions(own) for own in (np.array(fitted.typical), predicted))
    return [Drift(" or ".join(names), effect, was, now, is_expected=False)]


def _described_predictions(values: np.ndarray) -> str:
    return f"predicts {values.mean():.3g} ± {values.std():.2g}"


def _certainty(tests: int) -> float:
    """The Kolmogorov-Smirnov statistic that chance seldom passes in so many tests."""
    return math.sqrt(math.log(2 * max(tests, 1) / _FALSE_ALARM) / 2)


def _is_a_usual_period(column: InputColumn, feature: Feature, values: np.ndarray) -> bool:
    """Whether the values lie where training's did, in a column that has seasons or spells."""
    if not (column.moves_in_time and feature.typical and len(values)):
        return False
    low, high = feature.typical[0], feature.typical[-1]
    reach = _BEYOND_RANGE * (high - low)
    return bool(np.mean((values >= low - reach) & (values <= high + reach)) >= _WITHIN_RANGE)


def _distance(typical: Sequence[float], values: np.ndarray, slack: float = 0) -> float:
    """The largest gap between two distribution functions, less what so few quantiles can hide.

    Values that have moved by no more than `slack` leave no gap.
    """
    values, points = np.sort(values), np.unique(typical)

    def share_under(sample: ArrayLike, limits: np.ndarray, side: _Side) -> np.ndarray:
        return np.searchsorted(sample, limits, side) / np.size(sample)

    too_low = share_under(values, points - slack, "left") - share_under(typical, points, "left")
    too_high = share_under(typical, points, "right") - share_under(values, points + slack, "right")
    return float(max(too_low.max(), too_high.max()) - 1 / len(typical))


def _described(
    column: InputColumn, feature: Feature, values: np.ndarray, rows: int, blank_share: float
) -> str:
    """What values that stand for so many `rows` are like. No label of a few rows is named."""
    blanks = f"{blank_share:.0%} blank{' or new' if column.kind == 'category' else ''}"
    if not len(values) or column.kind == "text":
        return blanks
    if column.kind == "category":
        counts = np.bincount(values.astype(int))
        text = f"{counts.max() / len(values):.0%} {feature.categories[counts.argmax()]}"
        text = text if rows * counts.max() / len(values) >= FEW_ROWS else "rare values"
    elif column.kind == "number":
        text = f"mean {values.mean():,.4g}"
    else:
        text = f"median {COLUMNS[column.kind].spell(feature, float(np.median(values)))}"
    return f"{text}, {blanks}" if blank_share >= 0.01 else text
