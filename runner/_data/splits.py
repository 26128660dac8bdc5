"""The Schemes: ways to divide a Dataset's rows into training and test rows."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

import numpy as np

from runner._data.row_info import RowInfo
from runner._digest import digest, digest_bytes
from runner._errors import DataError
from runner._io.options import Column, Task
from runner._wording import counted

if TYPE_CHECKING:
    from runner._data.dataset import Dataset

# What split.column may name although the table has no such column.
COPIES, NEAR_COPIES, ROW_ORDER = MADE_UP = ("copies", "near_copies", "row_order")

_DAY = 86_400.0
_SECONDS = {
    "s": 1,
    "min": 60,
    "h": 3600,
    "d": _DAY,
    "w": 7 * _DAY,
    "mo": 30.4375 * _DAY,
    "y": 365.25 * _DAY,
}
_REGRESSION_BANDS = 10
_ROWS_PER_BAND = 10
_LEAST_PAST = (
    0.3  # the share of the rows that a window under split.horizon must be able to train on
)

Masks = Iterator[tuple[np.ndarray, np.ndarray]]  # of the training and test rows, for each Split
Method = Literal["corrected_t", "row_bootstrap", "paired_t", "none"]


@dataclass(frozen=True, eq=False)
class Split:
    """Ascending row indices."""

    train: np.ndarray
    test: np.ndarray

    @cached_property
    def digest(self) -> str:
        both = (self.train, self.test)
        return digest([digest_bytes(rows.astype("<i8").tobytes()) for rows in both])


@dataclass(frozen=True)
class Scheme:
    """A way to split, and the inference that its Splits support.

    `unit` is what may be resampled: a row, a whole group, or a stretch of time. The two methods
    are the tests between Candidates on several Splits, and on a single one.
    """

    title: str
    masks: Callable[[Dataset, SplitOptions, int], Masks]
    unit: Literal["row", "group", "time"] = "row"
    method_for_several: Method = "corrected_t"
    method_for_one: Method = "row_bootstrap"

    def method(self, splits: int) -> Method:
        return self.method_for_several if splits > 1 else self.method_for_one


def make_splits(dataset: Dataset, options: SplitOptions, seed: int) -> list[Split]:
    """Return the Splits that the options' Scheme makes of the Dataset."""
    masks = SCHEMES[options.scheme].masks(dataset, options, seed)
    return [Split(np.flatnonzero(train), np.flatnonzero(test)) for train, test in masks]


def validation_mask(
    target: np.ndarray,
    task: Task,
    row_info: RowInfo,
    share: float,
    seed: int,
) -> np.ndarray:
    """About `share` of these rows, set apart as test rows are. It never takes them all."""
    generator, wanted = np.random.default_rng(seed), math.ceil(share * len(target))
    groups, times = row_info.groups, row_info.times
    if times is not None:
        return times >= max(np.sort(times)[-wanted], times.min() + 1)
    if groups is not None:
        present = generator.permutation(np.unique(groups))
        return np.isin(groups, present[: min(math.ceil(share * len(present)), len(present) - 1)])
    strata = np.unique(_strata(target, task), return_inverse=True)[1]
    mask = np.zeros(len(target), dtype=bool)
    mask[_draw(np.arange(len(target)), strata, wanted, generator)] = True
    return mask


def _random(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    rows, strata = _testable_rows(dataset, options)
    wanted = _test_count(options, len(dataset.target), "row")
    for repeat in range(options.repeats or 1):
        test = _mask(dataset, _draw(rows, strata, wanted, np.random.default_rng([seed, repeat])))
        yield ~test, test


def _kfold(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    assert options.folds is not None
    rows, strata = _testable_rows(dataset, options)
    if options.folds > len(rows):
        raise DataError(
            f"split.folds={options.folds} is more than the {counted(len(rows), 'row')} that "
            f"{dataset.name} can test on. Use split.folds={len(rows)} or fewer."
        )
    for repeat in range(options.repeats or 1):
        shuffled = _shuffle_within_strata(rows, strata, np.random.default_rng([seed, repeat]))
        for fold in range(options.folds):
            test = _mask(dataset, shuffled[fold :: options.folds])
            yield ~test, test


def _group(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    assert dataset.row_info.groups is not None
    groups = int(dataset.row_info.groups.max()) + 1
    wanted = _test_count(options, groups, "group")
    for repeat in range(options.repeats or 1):
        tested = np.random.default_rng([seed, repeat]).permutation(groups) < wanted
        test = tested[dataset.row_info.groups]
        yield ~test, test


def _group_kfold(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    assert dataset.row_info.groups is not None and options.folds is not None
    groups = int(dataset.row_info.groups.max()) + 1
    if options.folds > groups:
        raise DataError(
            f"split.folds={options.folds} is more than the {counted(groups, 'group')} of "
            f"{dataset.name}. Use split.folds={groups} or fewer."
        )
    for repeat in range(options.repeats or 1):
        folds = np.random.default_rng([seed, repeat]).permutation(groups) % options.folds
        for fold in range(options.folds):
            test = folds[dataset.row_info.groups] == fold
            yield ~test, test


def _time(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    times = dataset.row_info.times
    assert times is not None
    edges = _horizon_edges(dataset, options) if options.horizon else _window_edges(times, options)
    for start, stop in pairwise(edges):
        train = times < _time_before(dataset, start, options.gap or 0, "gap")
        if not train.any():
            earlier = counted(int((times < start).sum()), "row")
            raise DataError(
                f"split.gap={options.gap} leaves none of the {earlier} before the first "
                "test window to train on. Lower split.gap or split.test_size."
            )
        yield train, (times >= start) & (times < stop)


def _time_before(dataset: Dataset, end: int, length: int | str, key: str) -> int:
    """The first time of a stretch of this length that ends just before the time `end`."""
    times, dates = dataset.row_info.times, dataset.dates
    assert times is not None
    if length == 0:
        return end
    if isinstance(length, int):
        # Rows of one time stay together, so the stretch may hold a few more than were asked for.
        earlier = np.sort(times[times < end])
        return int(earlier[max(len(earlier) - length, 0)]) if len(earlier) else 0
    if dates is None:
        raise DataError(
            f"split.{key}={length} is a duration, but split.column holds no dates. Give "
            "a number of rows."
        )
    step = float(np.median(np.diff(dates)))
    until = dates[end] if end < len(dates) else dates[-1] + step
    # Months differ in length, so a tenth of a step is allowed.
    return int(np.searchsorted(dates, until - duration_seconds(length) - step / 10))


def _horizon_edges(dataset: Dataset, options: SplitOptions) -> list[int]:
    """The edges of windows of one horizon each: split.repeats, or as many as leave a past."""
    times = dataset.row_info.times
    assert times is not None and options.horizon is not None
    edges = [int(times.max()) + 1]
    while len(edges) <= (options.repeats or 1):
        start = min(_time_before(dataset, edges[0], options.horizon, "horizon"), edges[0] - 1)
        if start < 1 or (len(edges) > 1 and np.mean(times < start) < _LEAST_PAST):
            break
        edges.insert(0, start)
    if len(edges) < 2:
        raise DataError(f"split.horizon={options.horizon} leaves no rows to train on. Lower it.")
    return edges


def _holdout(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    assert dataset.holdout_start is not None
    train = np.arange(len(dataset.target)) < dataset.holdout_start
    yield train, ~train


SCHEMES = {
    "random": Scheme("random", _random),
    "kfold": Scheme("k-fold", _kfold),
    "group": Scheme("group", _group, "group", method_for_one="paired_t"),
    "group_kfold": Scheme("group k-fold", _group_kfold, "group"),
    "time": Scheme("time", _time, "time", "paired_t", "paired_t"),
    "holdout": Scheme("holdout", _holdout),
}


def _mask(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(dataset.target), dtype=bool)
    mask[rows] = True
    return mask


def _test_count(options: SplitOptions, total: int, noun: str) -> int:
    assert options.test_size is not None
    # Rounding first keeps 0.07 * 100 from becoming 8.
    wanted = max(1, math.ceil(round(options.test_size * total, 9)))
    if wanted >= total:
        raise DataError(
            f"split.test_size={options.test_size} of {counted(total, noun)} leaves nothing to "
            "train on. Lower split.test_size."
        )
    return wanted


def _testable_rows(dataset: Dataset, options: SplitOptions) -> tuple[np.ndarray, np.ndarray]:
    """The rows that may be tested, and the stratum of each, numbered without gaps."""
    target, task = dataset.target, dataset.schema.task
    rows = np.arange(len(target))
    if task == "classification":
        # The only row of a class stays in training: no model could predict it otherwise.
        rows = np.flatnonzero(np.bincount(target)[target] > 1)
    if len(rows) < 2:
        raise DataError(f"{dataset.name} has too few rows to test on: each class has only one.")
    if not options.stratify:
        return rows, np.zeros(len(rows), dtype=np.int16)
    return rows, np.unique(_strata(target[rows], task), return_inverse=True)[1].astype(np.int16)


def _strata(target: np.ndarray, task: Task) -> np.ndarray:
    """Each row's class, or its band of a numeric target."""
    if task == "classification":
        return target
    bands = max(1, min(_REGRESSION_BANDS, len(target) // _ROWS_PER_BAND))
    return np.searchsorted(np.sort(target), target) * bands // len(target)


def _draw(
    rows: np.ndarray, strata: np.ndarray, wanted: int, generator: np.random.Generator
) -> np.ndarray:
    """`wanted` of the rows, with each stratum in its proportion."""
    sizes = np.bincount(strata)
    shuffled = _shuffle_within_strata(rows, strata, generator)
    ends = np.repeat(np.cumsum(sizes) - sizes + _share_out(wanted, sizes, generator), sizes)
    return shuffled[np.arange(len(rows)) < ends]


def _shuffle_within_strata(
    rows: np.ndarray, strata: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    order = generator.permutation(len(rows))
    return rows[order[np.argsort(strata[order], kind="stable")]]


def _share_out(wanted: int, sizes: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Test rows for each stratum, by largest remainder. Every stratum keeps a training row."""
    quotas, remainders = np.divmod(sizes * wanted, sizes.sum())
    quotas = np.minimum(quotas, sizes - 1)
    claims = np.lexsort((generator.random(len(sizes)), -remainders))
    while (owed := wanted - quotas.sum()) and (quotas < sizes - 1).any():
        quotas[claims[(quotas < sizes - 1)[claims]][:owed]] += 1
    return quotas


def _window_edges(times: np.ndarray, options: SplitOptions) -> list[int]:
    """The time at which each test window starts, and the end of the last."""
    windows = options.repeats or 1
    ordered = np.sort(times)
    wanted = _test_count(options, len(times), "row")
    cuts = len(times) - wanted + np.arange(windows) * wanted // windows
    first, end = max(1, int(ordered[cuts[0]])), int(ordered[-1]) + 1
    if end - first < windows:
        raise DataError(
            f"The last split.test_size={options.test_size} of the rows holds "
            f"{counted(end - first, 'distinct time')}, too few for {windows} test windows. "
            f"Use split.repeats={end - first} or raise split.test_size."
        )
    edges = [first]
    for window in range(1, windows):
        # Ties can put two cuts on one time, and every window needs a time of its own.
        edges.append(min(max(int(ordered[cuts[window]]), edges[-1] + 1), end - windows + window))
    return [*edges, end]


@dataclass(frozen=True)
class SplitOptions:
    """The `split.*` keys. A key that the scheme does not have is None.

    `gap` and `horizon` are numbers of rows, or durations such as 12w.
    """

    scheme: str
    repeats: int | None = None
    test_size: float | None = None
    stratify: bool | None = None
    folds: int | None = None
    column: Column | tuple[Column, ...] | None = None
    test_path: str | None = None
    gap: int | str | None = None
    horizon: int | str | None = None
    force: bool | None = None

    @property
    def columns(self) -> tuple[Column, ...]:
        """Those of `column`, which may be several, such as a year and a month."""
        if self.column is None:
            return ()
        return self.column if isinstance(self.column, tuple) else (self.column,)


def duration_seconds(text: str) -> float:
    """The length of a duration such as 12w. Raises ValueError if the text is none."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", text.lower())
    if not found or found[2] not in _SECONDS:
        raise ValueError(text)
    return float(found[1]) * _SECONDS[found[2]]
