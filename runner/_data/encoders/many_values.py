"""Categories with very many values, and codes that are written as whole numbers.

A linear model gets a sparse indicator for each value. The others get each value's mean target,
which for a training row comes from other rows only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from runner._data.columns import MOST_LABELS
from runner._data.dataset import Inputs
from runner._data.encoders.base import Encoder, Learned, Output, TrainingRows
from runner._data.levels import LevelEffects, level_effects
from runner._data.schema import Schema
from runner._data.versions import expect
from runner._records import Floats

_LEAST_JUMPS = 0.004  # of the target's variance
_JUMPS_OF_TOTAL = 0.15  # of the variance between the levels
_LEAST_CURVE, _MOST_CURVED_LEVELS = 0.1, 60
_LEVELS_FOR_TREES = 16  # a tree can set fewer apart by itself
_MANY_CLASSES = 8  # each has a coefficient for every level, which is slow to fit
_MOST_JUDGED_ROWS, _MOST_AMOUNTS = 40_000, 100
_FEWEST_HIDDEN_LEVELS = 5
_LEAST_PRIOR, _MOST_PRIOR = 1.0, 100.0  # in rows


def many_valued(training: TrainingRows) -> list[int]:
    """The positions of the features whose values each count on their own."""
    found = [i for i, f in training.features("category") if len(f.categories) > MOST_LABELS]
    schema = training.dataset.schema
    names = schema.input_columns  # under prepare.without, other columns may hide other codes
    for column in schema.inputs:
        if column.may_be_codes and column.name in training.columns - training.monotone:
            index = schema.first_features[column.name]
            effects = training.shared(
                ("levels", column.name, names), partial(_effects, index, training)
            )
            if _serves_as_category(effects, training):
                found.append(index)
    return found


def _effects(index: int, training: TrainingRows) -> LevelEffects:
    """The effects of a feature's levels. A stronger column may hide their jumps, until removed."""
    step = 1 + len(training.rows) // _MOST_JUDGED_ROWS
    values = training.values(index)[::step]
    effects = level_effects(values, training.signal[::step])
    if effects.jumps or effects.levels < _FEWEST_HIDDEN_LEVELS or training.dataset.schema.classes:
        return effects
    names = tuple(feature.name for feature in training.dataset.schema.features)
    left = training.shared(("residuals", names), partial(_beyond_the_amounts, training, step))
    hidden = level_effects(values, left)
    return hidden._replace(curve=effects.curve) if hidden.jumps else effects


def _beyond_the_amounts(training: TrainingRows, step: int) -> np.ndarray:
    """What a straight line in the numbers leaves of the signal."""
    features = training.dataset.schema.features
    numbers = [i for i, feature in enumerate(features) if feature.kind == "number"][:_MOST_AMOUNTS]
    table, signal = (
        training.dataset.features[training.rows[::step]][:, numbers],
        training.signal[::step],
    )
    table = table / np.fmax.reduce(np.abs(table), initial=1e-300)
    blank = np.isnan(table)
    table = np.where(
        blank, 0, table - np.nansum(table, axis=0) / np.maximum((~blank).sum(axis=0), 1)
    )
    return signal - table @ np.linalg.lstsq(table.T @ table, table.T @ signal)[0]


def _serves_as_category(effects: LevelEffects, training: TrainingRows) -> bool:
    jumps = effects.jumps >= max(_LEAST_JUMPS, _JUMPS_OF_TOTAL * effects.total)
    if not training.takes_sparse or training.signal.shape[1] > _MANY_CLASSES:
        return jumps and effects.levels > _LEVELS_FOR_TREES
    # A straight line also misses a smooth peak, such as that of the hour of the day.
    return jumps or (effects.curve >= _LEAST_CURVE and effects.levels <= _MOST_CURVED_LEVELS)


def places_among(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value's place among the ascending keys, or their number if it is none of them."""
    places = np.searchsorted(keys, values)
    return np.where(np.append(keys, np.nan)[places] == values, places, len(keys))


@dataclass(frozen=True, eq=False)
class Indicators(Encoder):
    """A sparse column for each value of one feature. A value that training lacked has none."""

    index: int
    keys: Floats

    is_sparse = True

    @classmethod
    def fit(cls, training: TrainingRows) -> Iterator[Learned]:
        if not training.takes_sparse:
            return
        for index in many_valued(training):
            values = training.values(index)
            yield Learned(cls(index, np.unique(values[~np.isnan(values)])))

    def transform(self, inputs: Inputs) -> Any:
        from scipy import sparse

        places = places_among(self.keys, inputs.features[:, self.index])
        known = places < len(self.keys)
        parts = np.ones(known.sum()), places[known], np.append(0, known.cumsum())
        return sparse.csr_matrix(parts, shape=(len(places), len(self.keys)))

    def outputs(self, schema: Schema) -> list[Output]:
        feature = schema.features[self.index]
        keys, columns = self.keys.tolist(), (feature.column,)
        labels = (feature.categories[int(k)] if feature.categories else f"{k:.15g}" for k in keys)
        return [Output(f"{feature.name} = {label}", columns) for label in labels]


@dataclass(frozen=True, eq=False)
class TargetStatistics(Encoder):
    """The shrunk mean target, and the rarity, of each value of a feature or of a pair of features.

    `table` has a row for each of `keys`, and a last one for any other value.
    """

    indices: tuple[int, ...]
    keys: Floats
    table: Floats
    suffixes: tuple[str, ...]

    @classmethod
    def fit(cls, training: TrainingRows) -> Iterator[Learned]:
        if training.takes_sparse:
            return
        for index in many_valued(training):
            yield cls.learn((index,), training)

    @classmethod
    def learn(cls, indices: tuple[int, ...], training: TrainingRows) -> Learned:
        """The statistics of the joint values of these features."""
        names = [training.dataset.schema.features[index].name for index in indices]
        keys, table, out_of_fold = training.shared(
            ("statistics", *names),
            lambda: _statistics(_joint([training.values(index) for index in indices]), training),
        )
        return Learned(cls(indices, keys, table.ravel(), tuple(training.signal_names)), out_of_fold)

    def transform(self, inputs: Inputs) -> np.ndarray:
        values = _joint([inputs.features[:, index] for index in self.indices])
        return self.table.reshape(len(self.keys) + 1, -1)[places_among(self.keys, values)]

    def outputs(self, schema: Schema) -> list[Output]:
        expect(
            len(self.table) == (len(self.keys) + 1) * (len(self.suffixes) + 1),
            "a table is cut short",
        )
        columns = tuple(schema.features[index].column for index in self.indices)
        parts = [*(f"mean target{suffix}" for suffix in self.suffixes), "frequency"]
        return [Output(f"{' and '.join(columns)} ({part})", columns) for part in parts]


def _joint(columns: Sequence[np.ndarray]) -> np.ndarray:
    """One key for each row's values. A missing value is a value too."""
    first, *others = (np.where(np.isnan(values), -0.5, values) for values in columns)
    for values in others:
        first = first * 1_000_003 + values
    return first


def _statistics(values: np.ndarray, training: TrainingRows) -> tuple[np.ndarray, ...]:
    """The distinct values, their table, and each training row's line of it without its own fold."""
    keys, codes = np.unique(values, return_inverse=True)
    signal, (folds, weights) = training.signal, training.folds
    prior = _prior_rows(codes, signal)
    out_of_fold = np.zeros((len(codes), signal.shape[1] + 1))
    for fold, own in enumerate(weights.T):
        sizes, total = np.bincount(codes, own, len(keys) + 1), own.sum() or 1
        mean = own @ signal / total
        sums = [np.bincount(codes, own * output, len(keys) + 1) for output in (signal - mean).T]
        # Differences from the mean, since a fold's mean itself would give its rows' targets away.
        means = np.column_stack(sums) / (sizes + prior)[:, None]
        table = np.column_stack([means, np.log1p(sizes * len(codes) / total) / 4])
        out_of_fold[folds == fold] = table[codes[folds == fold]]
    return keys, table, out_of_fold


def _prior_rows(codes: np.ndarray, signal: np.ndarray) -> float:
    """How many rows' worth to shrink by: the variance within values over that between them."""
    counts = np.bincount(codes)
    between = sum((np.bincount(codes, output) ** 2 / counts).sum() for output in signal.T)
    within = (np.vdot(signal, signal) - between) / max(len(codes) - len(counts), 1)
    spread = (between - len(counts) * within) / len(codes)
    return float(np.clip(within / spread, _LEAST_PRIOR, _MOST_PRIOR)) if spread > 0 else _MOST_PRIOR
