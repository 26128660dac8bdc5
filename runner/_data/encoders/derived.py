"""Columns made from other columns: the days between dates and, under prepare.derive, more."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from runner._data.dataset import Inputs
from runner._data.encoders.base import FOLDS, Encoder, Learned, Output, TrainingRows
from runner._data.encoders.many_values import TargetStatistics, many_valued, places_among
from runner._data.encoders.text import TextScore
from runner._data.schema import Schema
from runner._data.versions import expect
from runner._records import Floats, Integers

_MOST_DATES = 6
_MOST_NUMBERS, _MOST_CATEGORIES = 6, 4  # the most useful ones, which are combined
_RANKING_ROWS = 10_000
_OPERATIONS: dict[str, np.ufunc] = {"-": np.subtract, "*": np.multiply, "/": np.divide}


def feature_gains(training: TrainingRows) -> np.ndarray:
    """Each feature's worth to a small booster, measured within the training rows."""
    names = tuple(feature.name for feature in training.dataset.schema.features)
    return training.shared(("gains", names), partial(_gains, training))


def _gains(training: TrainingRows) -> np.ndarray:
    from algorithms._boosting.ranking import held_out_importances

    schema, step = training.dataset.schema, 1 + len(training.rows) // _RANKING_ROWS
    features = training.dataset.features[training.rows[::step]]
    # A text or a code of many values is ranked by the score that it would give.
    plain = replace(
        training, columns=frozenset(schema.input_columns), takes_sparse=False, monotone=frozenset()
    )
    scored = [(i, TargetStatistics.learn((i,), plain)) for i in many_valued(plain)]
    scored += zip([index for index, _ in plain.features("text")], TextScore.fit(plain), strict=True)
    is_category = np.array([feature.kind == "category" for feature in schema.features])
    for index, (_, scores) in scored:
        assert scores is not None
        features[:, index], is_category[index] = scores[::step, 0], False
    weights = None if training.weights is None else training.weights[::step]
    target, classes = training.target[::step], len(schema.classes)
    half = training.folds[0][::step] < FOLDS / 2
    return held_out_importances(features, is_category, target, classes, weights, half)


def _most_useful(training: TrainingRows, kind: str, most: int) -> list[int]:
    gains = feature_gains(training)
    usable = [
        i
        for i, f in training.features(kind, free=True)
        if gains[i] > 0 and f.part in (None, "number")
    ]
    if kind == "number":  # arithmetic on codes means nothing
        codes = many_valued(replace(training, takes_sparse=False))
        usable = [index for index in usable if index not in codes]
    else:
        usable = sorted({*usable, *many_valued(replace(training, takes_sparse=False))})
    return sorted(sorted(usable, key=lambda index: -gains[index])[:most])


@dataclass(frozen=True, eq=False)
class Arithmetic(Encoder):
    """Differences, products and ratios of pairs of features, standardized.

    If it `fills`, each is kept within training's range and a missing one becomes the mean.
    """

    operation: str
    left: Integers
    right: Integers
    center: Floats
    gain: Floats
    low: Floats
    high: Floats
    fills: bool

    @classmethod
    def fit(cls, training: TrainingRows) -> Iterator[Learned]:
        dates = [i for i, f in training.features("number", free=True) if f.part == "date"]
        numbers = _most_useful(training, "number", _MOST_NUMBERS) if training.derives else []
        pairs = {operation: list(combinations(numbers, 2)) for operation in _OPERATIONS}
        if training.takes_sparse:  # a linear model forms differences by itself
            pairs["-"] = []
        # But not that of two dates: beside their years it is so small that a penalty hides it.
        pairs["-"] += combinations(dates[:_MOST_DATES], 2)
        for operation, chosen in pairs.items():
            if chosen:
                yield Learned(cls._learn(operation, chosen, training))

    @classmethod
    def _learn(cls, operation: str, pairs: list[tuple[int, int]], training: TrainingRows) -> Self:
        left, right = np.array(pairs).T
        table = pd.DataFrame(
            _combined(operation, training.dataset.features[training.rows], left, right)
        )
        low, high = table.quantile([0.002, 0.998]).fillna(0).to_numpy()
        table = table.clip(low, high, axis="columns")
        center, deviation = table.mean().fillna(0).to_numpy(), table.std().to_numpy()
        gain = np.divide(1, deviation, out=np.zeros(len(pairs)), where=deviation > 0)
        return cls(operation, left, right, center, gain, low, high, training.encoding == "onehot")

    def transform(self, inputs: Inputs) -> np.ndarray:
        values = _combined(self.operation, inputs.features, self.left, self.right)
        if not self.fills:
            return values
        return np.nan_to_num((values.clip(self.low, self.high) - self.center) * self.gain)

    def outputs(self, schema: Schema) -> list[Output]:
        expect(self.operation in _OPERATIONS, "an operation is not known")
        pairs = [
            (schema.features[a], schema.features[b])
            for a, b in zip(self.left, self.right, strict=True)
        ]
        scales = [
            (g, -c * g) if self.fills else (1.0, 0.0)
            for g, c in zip(self.gain, self.center, strict=True)
        ]
        return [
            Output(f"{a.name} {self.operation} {b.name}", (a.column, b.column), None, None, *scale)
            for (a, b), scale in zip(pairs, scales, strict=True)
        ]


def _combined(
    operation: str, features: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    with np.errstate(all="ignore"):
        values = _OPERATIONS[operation](features[:, left], features[:, right])
    return np.where(np.abs(values) < 1e100, values, np.nan)


@dataclass(frozen=True, eq=False)
class AgainstCategory(Encoder):
    """How far a number lies from its category's mean, in standard deviations of the number."""

    number: int
    category: int
    keys: Floats
    means: Floats  # for each key, and last for any other
    gain: float

    @classmethod
    def fit(cls, training: TrainingRows) -> Iterator[Learned]:
        if not training.derives:
            return
        categories = _most_useful(training, "category", _MOST_CATEGORIES)
        yield from (TargetStatistics.learn(pair, training) for pair in combinations(categories, 2))
        if training.takes_sparse:  # its indicators give a linear model the same
            return
        for number in _most_useful(training, "number", _MOST_NUMBERS // 2):
            values = pd.Series(training.values(number))
            for category in _most_useful(training, "category", _MOST_CATEGORIES // 2):
                means = values.groupby(training.values(category)).mean().dropna()
                if values.std() > 0:
                    table = np.append(means, values.mean())
                    yield Learned(
                        cls(number, category, means.index.to_numpy(), table, 1 / values.std())
                    )

    def transform(self, inputs: Inputs) -> np.ndarray:
        means = self.means[places_among(self.keys, inputs.features[:, self.category])]
        return np.nan_to_num((inputs.features[:, self.number] - means) * self.gain)[:, None]

    def outputs(self, schema: Schema) -> list[Output]:
        number, category = schema.features[self.number], schema.features[self.category]
        return [
            Output(f"{number.name} against its {category.name}", (number.column, category.column))
        ]
