"""Categories, as codes for trees and as indicators for other models."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from runner._data.columns import MOST_LABELS
from runner._data.dataset import Dataset, Inputs
from runner._data.encoders.base import Encoder, Encoding, Learned, Output, TrainingRows
from runner._data.schema import Feature, Schema
from runner._data.versions import expect
from runner._errors import DataError
from runner._records import Integers
from runner._wording import abridge, list_setting

MAX_ONE_HOT_COLUMNS = 10_000
MAX_ONE_HOT_CELLS = 500_000_000
RARE_ROWS, RARE_SHARE = 5, 0.01  # a category under both is pooled by one-hot coding
POOL = "(other)"
_NO_LEVEL = -1


@dataclass(frozen=True, eq=False)
class Levels:
    """The categories of one feature that training kept, and their pool."""

    index: int
    name: str
    labels: tuple[str, ...]  # of the levels
    levels: Integers  # the level of each schema code; _NO_LEVEL where training never saw it
    counts: Integers  # training rows at each level
    missing: int  # training rows with none

    def check(self) -> None:
        """Raise ValueError if the stored numbers contradict each other."""
        used = set(self.levels.tolist()) - {_NO_LEVEL}
        counted = len(self.counts) == len(self.labels) and (self.counts > 0).all()
        expect(
            used == set(range(len(self.labels))) and counted and self.missing >= 0,
            f"the levels of {self.name} are not valid",
        )

    def recode(self, codes: np.ndarray) -> np.ndarray:
        """The level of each code."""
        known = np.fmin(codes, len(self.levels)).astype(np.intp)  # NaN goes past the end
        return np.append(self.levels, _NO_LEVEL)[known]

    @property
    def _first_coded(self) -> int:
        # Of two levels, the second says all there is to say.
        return int(len(self.labels) == 2 and not self.missing)

    @property
    def one_hot_names(self) -> list[str]:
        """The name of each indicator."""
        names = [f"{self.name} = {label}" for label in self.labels[self._first_coded :]]
        return [*names, f"{self.name} is missing"] if self.missing else names

    @cached_property
    def one_hot_rows(self) -> np.ndarray:
        """The output for each level, and last, for a missing or unseen category."""
        if self.missing:
            return np.eye(len(self.labels) + 1)
        average = self.counts / self.counts.sum()
        return np.vstack([np.eye(len(self.labels)), average])[:, self._first_coded :]


@dataclass(frozen=True, eq=False)
class Categories(Encoder):
    """The category features: an indicator for each level if `one_hot`, or the level's code."""

    columns: tuple[Levels, ...]
    one_hot: bool

    @classmethod
    def fit(cls, training: TrainingRows) -> Iterator[Learned]:
        columns = tuple(
            _learn_levels(index, feature, training.values(index), training.encoding)
            for index, feature in training.features("category")
            if len(feature.categories) <= MOST_LABELS  # `many_values` has the others
        )
        if columns:
            yield Learned(cls(columns, training.encoding == "onehot"))

    def transform(self, inputs: Inputs) -> np.ndarray:
        if self.one_hot:
            return np.hstack(
                [c.one_hot_rows[c.recode(inputs.features[:, c.index])] for c in self.columns]
            )
        indices, sizes, starts, levels = self._lookup
        return levels[
            np.fmin(inputs.features.take(indices, axis=1), sizes).astype(np.intp) + starts
        ]

    def transform_sparse(self, inputs: Inputs) -> Any:
        """The indicators as a sparse matrix."""
        from scipy import sparse

        parts = [
            sparse.csr_matrix(c.one_hot_rows)[c.recode(inputs.features[:, c.index])]
            for c in self.columns
        ]
        return sparse.hstack(parts, format="csr")

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, ...]:
        """All the columns' levels end to end, so that a single row takes few steps."""
        levels = np.concatenate([np.append(column.levels, _NO_LEVEL) for column in self.columns])
        sizes = np.array([len(column.levels) for column in self.columns])
        indices = np.array([column.index for column in self.columns])
        return (
            indices,
            sizes,
            np.cumsum(sizes + 1) - sizes - 1,
            np.where(levels < 0, np.nan, levels),
        )

    def outputs(self, schema: Schema) -> list[Output]:
        outputs = []
        for column in self.columns:
            column.check()
            feature = schema.features[column.index]
            suits = (feature.name, len(feature.categories)) == (column.name, len(column.levels))
            expect(suits and feature.kind == "category", "it does not match the schema")
            if self.one_hot:
                outputs += [Output(name, (feature.column,)) for name in column.one_hot_names]
            else:
                outputs.append(Output(column.name, (feature.column,), column.index, column.labels))
        return outputs


def check_expansion(dataset: Dataset) -> None:
    """Refuse a Dataset whose one-hot coding would be too large, before any of it is built."""
    widths = {
        feature.name: len(
            _learn_levels(index, feature, dataset.features[:, index], "onehot").one_hot_names
        )
        for index, feature in enumerate(dataset.schema.features)
        if feature.kind == "category" and len(feature.categories) <= MOST_LABELS
    }
    rows = len(dataset.target)
    total, limit = sum(widths.values()), min(MAX_ONE_HOT_COLUMNS, MAX_ONE_HOT_CELLS // rows)
    if total > limit:
        widest = sorted(widths, key=lambda name: -widths[name])
        raise DataError(
            f"One-hot coding would turn the categories of {dataset.name} into {total:,} columns, "
            f"and the limit for {rows:,} rows is {limit:,}. The widest are "
            f"{abridge((f'{name} ({widths[name]})' for name in widest), 3)}. Leave some out, as "
            f"in {list_setting('drop', widest[:3])}, or use model=forest, which does not expand."
        )


def _learn_levels(index: int, feature: Feature, codes: np.ndarray, encoding: Encoding) -> Levels:
    present = codes[~np.isnan(codes)].astype(np.intp)
    counts = np.bincount(present, minlength=len(feature.categories))
    least = min(RARE_ROWS, RARE_SHARE * len(codes)) if encoding == "onehot" else 1
    kept = np.flatnonzero(counts >= least)
    levels = np.where(counts > 0, len(kept), _NO_LEVEL)
    levels[kept] = np.arange(len(kept))
    labels = tuple(feature.categories[code] for code in kept)
    if len(kept) < np.count_nonzero(counts):
        labels += (POOL,)
    level_counts = np.bincount(levels[present], minlength=len(labels))
    return Levels(index, feature.name, labels, levels, level_counts, len(codes) - len(present))
