"""From a Dataset's features to a model's input, learned on training rows only."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from runner._data.blocks import map_blocks
from runner._data.dataset import Dataset
from runner._data.scaling import measure
from runner._data.schema import Feature, Schema
from runner._data.versions import expect, restoring
from runner._errors import DataError
from runner._records import Floats, Integers, read_record, to_document
from runner._wording import abridge, list_setting

FORMAT = 1
MAX_LEVELS = 255  # of one column, its pool included
MAX_ONE_HOT_COLUMNS = 10_000
MAX_ONE_HOT_CELLS = 500_000_000
RARE_ROWS, RARE_SHARE = 5, 0.01  # a category under both is pooled by one-hot coding
POOL = "(other)"

_LARGEST_SCORE = 1e100  # a test value further out than this would overflow inside a model
_NO_LEVEL = -1

# Under "raw" the features stay as they are, and under "frame" the model gets the raw frame.
Encoding = Literal["onehot", "native", "raw", "frame"]


@dataclass(frozen=True, eq=False)
class _Numbers:
    """The number features. Each becomes `(x * unit - center) * gain`."""

    indices: Integers
    names: tuple[str, ...]
    unit: Floats
    center: Floats
    gain: Floats
    fill: Floats  # the output for a missing cell under one-hot coding
    flagged: Integers  # which of these features get a missing indicator

    def check(self) -> None:
        size = len(self.indices)
        lists = (self.names, self.unit, self.center, self.gain, self.fill)
        expect(all(len(each) == size for each in lists), "the numbers' lists differ in length")
        expect(np.isfinite(lists[1:]).all(), "a number is not finite")
        expect((self.unit > 0).all() and (self.gain >= 0).all(), "a scale is not valid")
        expect((np.diff(self.indices) > 0).all(), "the numbers are out of order")
        expect((np.diff([-1, *self.flagged, size]) > 0).all(), "flagged is not valid")

    def scale(self, block: np.ndarray, out: np.ndarray) -> None:
        with np.errstate(over="ignore"):
            if (self.unit != 1).any():
                block = np.nan_to_num(block * self.unit, nan=np.nan)
            np.subtract(block, self.center, out=out)
            out *= self.gain
        out.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=out)


@dataclass(frozen=True, eq=False)
class _Category:
    """A category feature. Its levels are the categories that training kept, and their pool."""

    index: int
    name: str
    labels: tuple[str, ...]  # of the levels
    levels: Integers  # the level of each schema code; _NO_LEVEL where training never saw it
    counts: Integers  # training rows at each level
    missing: int  # training rows with none

    def check(self) -> None:
        used = set(self.levels.tolist()) - {_NO_LEVEL}
        counted = len(self.counts) == len(self.labels) and (self.counts > 0).all()
        expect(
            used == set(range(len(self.labels))) and counted and self.missing >= 0,
            f"the levels of {self.name} are not valid",
        )

    def recode(self, codes: np.ndarray) -> np.ndarray:
        known = np.fmin(codes, len(self.levels)).astype(np.intp)  # NaN goes past the end
        return np.append(self.levels, _NO_LEVEL)[known]

    @property
    def _first_coded(self) -> int:
        # Of two levels, the second says all there is to say.
        return int(len(self.labels) == 2 and not self.missing)

    @property
    def one_hot_names(self) -> list[str]:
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
class Preprocessor:
    encoding: Encoding
    standardize: bool
    numbers: _Numbers
    coded: tuple[_Category, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The output columns, in the user's words."""
        numbers = self.numbers
        if self.encoding != "onehot":
            by_index = dict(zip(numbers.indices.tolist(), numbers.names, strict=True))
            by_index |= {category.index: category.name for category in self.coded}
            return tuple(by_index[index] for index in range(len(by_index)))
        return (
            *numbers.names,
            *(f"{numbers.names[flagged]} is missing" for flagged in numbers.flagged),
            *(name for category in self.coded for name in category.one_hot_names),
        )

    @cached_property
    def gains(self) -> tuple[float, ...]:
        """By how much each output grows when its input grows by 1; 1 for all but numbers."""
        numbers, gains = self.numbers, np.ones(len(self.names))
        places = numbers.indices if self.encoding != "onehot" else slice(len(numbers.indices))
        gains[places] = numbers.unit * numbers.gain
        return tuple(gains.tolist())

    @cached_property
    def shifts(self) -> np.ndarray:
        """The value of each output when its input is 0; 0 for all but numbers."""
        numbers, shifts = self.numbers, np.zeros(len(self.names))
        places = numbers.indices if self.encoding != "onehot" else slice(len(numbers.indices))
        shifts[places] = -numbers.center * numbers.gain
        return shifts

    @cached_property
    def categorical(self) -> np.ndarray:
        """Which outputs hold category codes."""
        mask = np.zeros(len(self.names), dtype=bool)
        if self.encoding == "native":
            mask[[category.index for category in self.coded]] = True
        return mask

    @cached_property
    def categories(self) -> tuple[tuple[str, ...], ...]:
        """For each output, the labels of its codes; () for a number."""
        labels = {category.index: category.labels for category in self.coded}
        return tuple(labels[i] if codes else () for i, codes in enumerate(self.categorical))

    def transform(self, features: Any, rows: np.ndarray | None = None) -> Any:
        """The model's input for the given rows of a Dataset's `inputs`, or for all of them."""
        if self.encoding in ("raw", "frame"):
            return features if rows is None else features.take(rows, axis=0)
        if features.shape[1] != len(self.numbers.indices) + len(self.coded):
            raise ValueError("The features are not those that the preprocessing was learned on.")
        out = np.empty((len(features if rows is None else rows), len(self.names)))
        write = self._write_native if self.encoding != "onehot" else self._write_one_hot

        def fill(part: slice) -> None:
            write(features[part] if rows is None else features.take(rows[part], axis=0), out[part])

        map_blocks(fill, len(out), features.shape[1])
        return out

    def _write_native(self, block: np.ndarray, out: np.ndarray) -> None:
        if self.standardize and not self.coded:
            self.numbers.scale(block, out)
            return
        out[:] = block
        if self.encoding == "raw":
            return
        if self.standardize:
            numbers = block[:, self.numbers.indices]
            self.numbers.scale(numbers, numbers)
            out[:, self.numbers.indices] = numbers
        for category in self.coded:
            levels = category.recode(block[:, category.index])
            out[:, category.index] = np.where(levels == _NO_LEVEL, np.nan, levels)

    def _write_one_hot(self, block: np.ndarray, out: np.ndarray) -> None:
        numbers = self.numbers
        values = block[:, numbers.indices] if self.coded else block
        scaled = out[:, : values.shape[1]]
        gaps = np.isnan(values)
        if self.standardize:
            numbers.scale(values, scaled)
        else:
            np.multiply(values, numbers.gain, out=scaled)
        if gaps.any():
            np.copyto(scaled, numbers.fill, where=gaps)
        start = values.shape[1] + len(numbers.flagged)
        out[:, values.shape[1] : start] = gaps[:, numbers.flagged]
        for category in self.coded:
            columns = category.one_hot_rows[category.recode(block[:, category.index])]
            out[:, start : start + columns.shape[1]] = columns
            start += columns.shape[1]

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **to_document(self)}

    @classmethod
    def from_json(cls, stored: dict[str, Any], schema: Schema | None = None) -> "Preprocessor":
        """With a `schema`, also check that the two belong together."""
        with restoring(stored, FORMAT, "preprocessing"):
            learned = read_record(cls, stored)
            learned._check(schema)
        return learned

    def _check(self, schema: Schema | None) -> None:
        self.numbers.check()
        for category in self.coded:
            category.check()
        numbers = zip(self.numbers.indices.tolist(), self.numbers.names, strict=True)
        inputs = sorted(
            [(index, name, "number", 0) for index, name in numbers]
            + [(each.index, each.name, "category", len(each.levels)) for each in self.coded]
        )
        indices = [index for index, *_ in inputs]
        expect(inputs and indices == list(range(len(inputs))), "a feature is absent or repeated")
        order = [category.index for category in self.coded]
        expect(order == sorted(order), "the categories are out of order")
        if schema is not None:
            wanted = [(i, f.name, f.kind, len(f.categories)) for i, f in enumerate(schema.features)]
            expect(inputs == wanted, "it does not match the schema")


def learn_preprocessor(
    dataset: Dataset, rows: np.ndarray, *, encoding: Encoding, standardize: bool
) -> Preprocessor:
    rows = np.asarray(rows)
    categories = tuple(
        _learn_category(index, feature, dataset.features[rows, index], encoding)
        for index, feature in enumerate(dataset.schema.features)
        if feature.kind == "category"
    )
    numbers = _learn_numbers(dataset, rows, encoding, standardize)
    return Preprocessor(encoding, standardize, numbers, categories)


def check_expansion(dataset: Dataset) -> None:
    """Refuse a Dataset whose one-hot coding would be too large, before any of it is built."""
    widths = {
        feature.name: len(
            _learn_category(index, feature, dataset.features[:, index], "onehot").one_hot_names
        )
        for index, feature in enumerate(dataset.schema.features)
        if feature.kind == "category"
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


def _learn_numbers(
    dataset: Dataset, rows: np.ndarray, encoding: Encoding, standardize: bool
) -> _Numbers:
    features = dataset.schema.features
    indices = np.flatnonzero([feature.kind == "number" for feature in features])
    names = tuple(features[index].name for index in indices)
    ones, zeros, unflagged = np.ones(len(indices)), np.zeros(len(indices)), indices[:0]
    if encoding != "onehot" and not standardize:
        return _Numbers(indices, names, ones, zeros, ones, zeros, unflagged)
    moments = measure(dataset.features, rows)
    unit, mean = moments.unit[indices], moments.mean[indices]
    deviation, present = moments.deviation[indices], moments.present[indices]
    has_gaps = (present > 0) & (present < len(rows))
    flagged = np.flatnonzero(has_gaps) if encoding == "onehot" else unflagged
    if standardize:
        gain = np.divide(1.0, deviation, out=zeros.copy(), where=deviation > 0)
        return _Numbers(indices, names, unit, mean, gain, zeros, flagged)
    return _Numbers(indices, names, ones, zeros, (present > 0) * 1.0, mean / unit, flagged)


def _learn_category(
    index: int, feature: Feature, codes: np.ndarray, encoding: Encoding
) -> _Category:
    present = codes[~np.isnan(codes)].astype(np.intp)
    counts = np.bincount(present, minlength=len(feature.categories))
    least = min(RARE_ROWS, RARE_SHARE * len(codes)) if encoding == "onehot" else 1
    kept = np.flatnonzero(counts >= least)
    if len(kept) + (len(kept) < np.count_nonzero(counts)) > MAX_LEVELS:
        kept = np.sort(np.argsort(-counts, kind="stable")[: MAX_LEVELS - 1])
    levels = np.where(counts > 0, len(kept), _NO_LEVEL)
    levels[kept] = np.arange(len(kept))
    labels = tuple(feature.categories[code] for code in kept)
    if len(kept) < np.count_nonzero(counts):
        labels += (POOL,)
    level_counts = np.bincount(levels[present], minlength=len(labels))
    return _Category(index, feature.name, labels, levels, level_counts, len(codes) - len(present))
