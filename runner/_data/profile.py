"""What a sample of the training rows held, which the Schema keeps to judge new rows by."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner._data.schema import SIZE_LEVELS, Schema

MOST_SAMPLED = 5000
_FEWEST_SAMPLED, _SAMPLED_CELLS = 50, 300_000
_QUANTILES, _QUANTILES_IF_WIDE, _WIDE = 100, 20, 200
_PERIODS, _SHARE_OF_PERIODS = 48, 0.25  # of the variance; chance gives at most about 0.1
_NEW_LABELS = 0.1  # of the later half's rows, in a column that keeps changing


def sample_size(schema: Schema) -> int:
    """How many rows are enough to describe a table of this width."""
    return min(MOST_SAMPLED, max(_FEWEST_SAMPLED, _SAMPLED_CELLS // len(schema.features)))


def with_profile(
    schema: Schema, features: np.ndarray, target: np.ndarray, amounts: Collection[int]
) -> Schema:
    """The Schema, with each column's blanks, sizes and typical values.

    `amounts` are the positions of the columns that were declared as such.
    """
    size = min(len(target), sample_size(schema))
    rows = np.sort(np.random.default_rng(0).choice(len(target), size, replace=False))
    sample = features[rows]
    by_column = np.column_stack([sample[:, list(schema.first_features.values())], target[rows]])
    sizes, sized_rows = size_quantiles(by_column)
    blank_shares, is_coded = np.isnan(by_column).mean(axis=0), _repeats_whole_numbers(by_column)
    has_moved = _moves_on(by_column)
    columns = []
    for place, column in enumerate((*schema.inputs, schema.target_column)):
        facts: dict[str, Any] = {"blank_share": float(blank_shares[place])}
        if column.kind == "category":
            facts["keeps_changing"] = _brings_new_labels(by_column[:, place])
        elif column.kind == "number" and sized_rows[place]:
            facts["sized_rows"] = int(sized_rows[place])
            facts["sizes"] = tuple(sizes[:, place].tolist())
            facts["keeps_changing"] = bool(has_moved[place])
            facts["may_be_codes"] = bool(is_coded[place]) and column.position not in amounts
        columns.append(replace(column, **facts))
    described = [
        feature if feature.kind == "text" else replace(feature, typical=typical)
        for feature, typical in zip(schema.features, _typical_values(sample), strict=True)
    ]
    *inputs, target_column = columns
    return replace(
        schema,
        inputs=tuple(inputs),
        target_column=target_column,
        features=tuple(described),
        sampled_units=size,
    )


def typical_rows(schema: Schema, count: int) -> np.ndarray:
    """Made-up rows, in which each feature takes its typical values in an order of its own."""
    random, rows = np.random.default_rng(0), np.full((count, len(schema.features)), np.nan)
    for values, feature in zip(rows.T, schema.features, strict=True):
        if feature.typical:
            places = (random.permutation(count) + 0.5) * len(feature.typical) / count
            values[:] = np.array(feature.typical)[places.astype(int)]
    return rows


def size_quantiles(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's absolute values other than zero at SIZE_LEVELS, and how many there are."""
    sizes = np.vstack([abs(sample), np.zeros(sample.shape[1])])  # there may be no rows
    sizes[sizes == 0] = np.nan
    return _quantiles(sizes, np.array(SIZE_LEVELS))


def _quantiles(sample: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    present = np.count_nonzero(~np.isnan(sample), axis=0)
    places = np.rint(np.outer(levels, np.maximum(present - 1, 0))).astype(np.intp)
    return np.take_along_axis(np.sort(sample, axis=0), places, axis=0), present


def _typical_values(sample: np.ndarray) -> list[tuple[float, ...]]:
    count = _QUANTILES_IF_WIDE if sample.shape[1] > _WIDE else _QUANTILES
    values, present = _quantiles(sample, (np.arange(count) + 0.5) / count)
    return [
        tuple(own) if rows else () for own, rows in zip(values.T.tolist(), present, strict=True)
    ]


def _repeats_whole_numbers(sample: np.ndarray) -> np.ndarray:
    steps = np.diff(np.sort(sample, axis=0), axis=0)
    distinct, repeats = 1 + (steps > 0).sum(axis=0), (steps == 0).sum(axis=0)
    is_whole = ~(sample > np.floor(sample)).any(axis=0)
    return is_whole & (distinct > 2) & (4 * repeats > distinct)


def _moves_on(sample: np.ndarray) -> np.ndarray:
    """Whether the later half's median lies outside most of the earlier half, like a counter's."""
    half = max(len(sample) // 2, 1)
    low, high = _quantiles(sample[:half], np.array([0.1, 0.9]))[0]
    (middle,) = _quantiles(sample[-half:], np.array([0.5]))[0]
    return (middle < low) | (middle > high)


def _brings_new_labels(codes: np.ndarray) -> bool:
    earlier, later = np.array_split(codes[~np.isnan(codes)], 2)
    return bool(np.count_nonzero(~np.isin(later, earlier)) > _NEW_LABELS * len(later))


def with_periods(schema: Schema, features: np.ndarray, times: np.ndarray) -> Schema:
    """The Schema, which says of each column whether it differs much from period to period."""
    rows = np.argsort(times, kind="stable")[:: 1 + len(times) // sample_size(schema)]
    ranks = pd.DataFrame(features[rows][:, list(schema.first_features.values())]).rank()
    periods = np.arange(len(rows)) * min(_PERIODS, len(rows) // 10) // len(rows)
    between = ranks.groupby(periods).transform("mean").var() / ranks.var()
    pairs = zip(schema.inputs, (between > _SHARE_OF_PERIODS).tolist(), strict=True)
    return replace(schema, inputs=tuple(replace(c, moves_in_time=moves) for c, moves in pairs))
