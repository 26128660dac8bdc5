"""Numbers, standardized or as they are, and the calendar for models that draw straight lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from runner._data.columns import extremes
from runner._data.dataset import Inputs
from runner._data.encoders.base import Encoder, Learned, Output, TrainingRows
from runner._data.scaling import measure
from runner._data.schema import Feature, Schema
from runner._data.versions import expect
from runner._records import Floats, Integers

_LARGEST_SCORE = 1e100  # a test value further out than this would overflow inside a model
_YEAR = 365.2425
# The years that the training dates must span, for a season to be told from a trend.
_YEARS_FOR_A_SEASON, _YEARS_FOR_MONTHS = 0.9, 1.5


@dataclass(frozen=True, eq=False)
class Numbers(Encoder):
    """The number features. Each becomes `(x * unit - center) * gain`.

    If it `fills`, a missing cell becomes `fill`, and the `flagged` features get an indicator.
    """

    indices: Integers
    unit: Floats
    center: Floats
    gain: Floats
    fill: Floats
    flagged: Integers
    fills: bool
    standardizes: bool

    @classmethod
    def fit(cls, training: TrainingRows) -> Iterator[Learned]:
        indices = np.array(
            [i for i, f in training.features("number") if _is_used(f, training)], int
        )
        if not len(indices):
            return
        fills, standardizes = training.encoding == "onehot", training.standardize
        ones, zeros, flagged = np.ones(len(indices)), np.zeros(len(indices)), indices[:0]
        if not fills and not standardizes:
            yield Learned(cls(indices, ones, zeros, ones, zeros, flagged, False, False))
            return
        moments = measure(training.dataset.features, training.rows, training.weights)
        unit, mean = moments.unit[indices], moments.mean[indices]
        deviation, present = moments.deviation[indices], moments.present[indices]
        if fills:
            flagged = np.flatnonzero((present > 0) & (present < len(training.rows)))
        if standardizes:
            gain = np.divide(1.0, deviation, out=zeros.copy(), where=deviation > 0)
            yield Learned(cls(indices, unit, mean, gain, zeros, flagged, fills, True))
        else:
            yield Learned(
                cls(indices, ones, zeros, (present > 0) * 1.0, mean / unit, flagged, True, False)
            )

    def transform(self, inputs: Inputs) -> np.ndarray:
        values = inputs.features
        if len(self.indices) < values.shape[1]:
            values = values.take(self.indices, axis=1)
        if not (self.fills or self.standardizes):
            return values
        with np.errstate(over="ignore"):
            scaled = np.nan_to_num(values * self.unit, nan=np.nan) if self._has_units else values
            scaled = scaled - self.center
            scaled *= self.gain
        if self.standardizes:
            np.minimum(np.maximum(scaled, -_LARGEST_SCORE, out=scaled), _LARGEST_SCORE, out=scaled)
        if not self.fills:
            return scaled
        gaps = np.isnan(values)
        if gaps.any():
            np.copyto(scaled, self.fill, where=gaps)
        return np.hstack([scaled, gaps[:, self.flagged]]) if len(self.flagged) else scaled

    @cached_property
    def _has_units(self) -> bool:
        return bool((self.unit != 1).any())

    def outputs(self, schema: Schema) -> list[Output]:
        features = [schema.features[index] for index in self.indices.tolist()]
        expect(all(f.kind == "number" for f in features), "it does not match the schema")
        expect(
            np.isfinite([self.unit, self.center, self.gain, self.fill]).all(),
            "a number is not finite",
        )
        expect((self.unit > 0).all() and (self.gain >= 0).all(), "a scale is not valid")
        expect((np.diff([-1, *self.indices]) > 0).all(), "the numbers are out of order")
        expect((np.diff([-1, *self.flagged]) > 0).all(), "flagged is not valid")
        gains, shifts = (self.unit * self.gain).tolist(), (-self.center * self.gain).tolist()
        values = [
            Output(feature.name, (feature.column,), index, None, gain, shift)
            for feature, index, gain, shift in zip(
                features, self.indices.tolist(), gains, shifts, strict=True
            )
        ]
        flagged = [features[place] for place in self.flagged]
        return values + [Output(f"{f.name} is missing", (f.column,)) for f in flagged]


def _is_used(feature: Feature, training: TrainingRows) -> bool:
    """Whether a feature serves as a plain number. A date's cycles often do not."""
    if feature.part not in ("month", "weekday", "hour"):
        return True
    if feature.column in training.monotone:
        return feature.name == training.dataset.schema.features_by_column[feature.column][0].name
    if training.encoding == "onehot":  # the Calendar has them
        return False
    # Within one year the month is the trend, and a tree would fall back with it in January.
    return feature.part != "month" or _years(feature, training) >= _YEARS_FOR_MONTHS


def _years(feature: Feature, training: TrainingRows) -> float:
    low, high = extremes(training.values(training.dataset.schema.first_features[feature.column]))
    return float(np.nan_to_num(high - low)) / _YEAR


@dataclass(frozen=True)
class Calendar(Encoder):
    """One cycle of a date, as waves that can peak anywhere, or an indicator for each weekday."""

    index: int
    cycle: Literal["year", "week", "day"]
    waves: int

    @classmethod
    def fit(cls, training: TrainingRows) -> Iterator[Learned]:
        if training.encoding != "onehot":
            return
        for index, feature in training.features("number", free=True):
            if feature.part == "weekday":
                yield Learned(cls(index, "week", 0))
            elif feature.part == "hour":
                yield Learned(cls(index, "day", 6))
            elif (
                feature.part == "month"
                and (years := _years(feature, training)) >= _YEARS_FOR_A_SEASON
            ):
                # Many waves could mimic a single year's trend, and would then fall back.
                day = training.dataset.schema.first_features[feature.column]
                yield Learned(cls(day, "year", 6 if years >= _YEARS_FOR_MONTHS else 2))

    def transform(self, inputs: Inputs) -> np.ndarray:
        values = inputs.features[:, self.index, None]
        if self.cycle == "week":
            return np.where(np.isnan(values), 1 / 7, values == np.arange(1, 8))
        period = _YEAR if self.cycle == "year" else 24
        angles = 2 * np.pi / period * values * np.arange(1, self.waves + 1)
        return np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)]))

    def outputs(self, schema: Schema) -> list[Output]:
        column = schema.features[self.index].column
        if self.cycle == "week":
            days = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
            return [Output(f"{column} is a {day}", (column,)) for day in days]
        return [
            Output(f"{column} ({wave} {number} of the {self.cycle})", (column,))
            for wave in ("sine", "cosine")
            for number in range(1, self.waves + 1)
        ]
