"""Divide a Dataset's rows into training and test rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from runner._data.dataset import Dataset
from runner._data.options import SplitOptions
from runner._data.wording import count
from runner._errors import DataError

_REGRESSION_BANDS = 10
_ROWS_PER_BAND = 10

# A scheme yields a pair of row masks, training and test, for each Split.
Masks = Iterator[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Split:
    """Ascending row indices."""

    train: np.ndarray
    test: np.ndarray


def make_splits(dataset: Dataset, options: SplitOptions, seed: int) -> list[Split]:
    masks = _SCHEMES[options.scheme](dataset, options, seed)
    return [Split(np.flatnonzero(train), np.flatnonzero(test)) for train, test in masks]


def _random(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    rows, strata = _testable_rows(dataset, options)
    sizes = np.bincount(strata)
    wanted = _test_count(options, len(dataset.target), "row")
    for repeat in range(options.repeats or 1):
        generator = np.random.default_rng([seed, repeat])
        shuffled = _shuffle_within_strata(rows, strata, generator)
        quotas = _share_out(wanted, sizes, generator)
        ends = np.repeat(np.cumsum(sizes) - sizes + quotas, sizes)
        test = _mask(dataset, shuffled[np.arange(len(rows)) < ends])
        yield ~test, test


def _kfold(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    assert options.folds is not None
    rows, strata = _testable_rows(dataset, options)
    if options.folds > len(rows):
        raise DataError(
            f"split.folds={options.folds} is more than the {count(len(rows), 'row')} that "
            f"{dataset.name} can test on. Use split.folds={len(rows)} or fewer."
        )
    for repeat in range(options.repeats or 1):
        shuffled = _shuffle_within_strata(rows, strata, np.random.default_rng([seed, repeat]))
        for fold in range(options.folds):
            test = _mask(dataset, shuffled[fold :: options.folds])
            yield ~test, test


def _group(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    assert dataset.groups is not None
    groups = int(dataset.groups.max()) + 1
    wanted = _test_count(options, groups, "group")
    for repeat in range(options.repeats or 1):
        tested = np.random.default_rng([seed, repeat]).permutation(groups) < wanted
        test = tested[dataset.groups]
        yield ~test, test


def _time(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    times = dataset.times
    assert times is not None
    for start, stop in pairwise(_window_edges(times, options)):
        yield times < start, (times >= start) & (times < stop)


def _holdout(dataset: Dataset, options: SplitOptions, seed: int) -> Masks:
    assert dataset.holdout_start is not None
    train = np.arange(len(dataset.target)) < dataset.holdout_start
    yield train, ~train


_SCHEMES: dict[str, Callable[[Dataset, SplitOptions, int], Masks]] = {
    "random": _random,
    "kfold": _kfold,
    "group": _group,
    "time": _time,
    "holdout": _holdout,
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
            f"split.test_size={options.test_size} of {count(total, noun)} leaves nothing to "
            "train on. Lower split.test_size."
        )
    return wanted


def _testable_rows(dataset: Dataset, options: SplitOptions) -> tuple[np.ndarray, np.ndarray]:
    """The rows that may be tested, and the stratum of each, numbered without gaps."""
    target = dataset.target
    if dataset.schema.task == "classification":
        # The only row of a class stays in training: no model could predict it otherwise.
        rows = np.flatnonzero(np.bincount(target)[target] > 1)
        strata = target[rows]
    else:
        rows = np.arange(len(target))
        bands = max(1, min(_REGRESSION_BANDS, len(target) // _ROWS_PER_BAND))
        strata = np.searchsorted(np.sort(target), target) * bands // len(target)
    if len(rows) < 2:
        raise DataError(f"{dataset.name} has too few rows to test on: each class has only one.")
    if not options.stratify:
        return rows, np.zeros(len(rows), dtype=np.int16)
    return rows, np.unique(strata, return_inverse=True)[1].astype(np.int16)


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
            f"{count(end - first, 'distinct time')}, too few for {windows} test windows. "
            f"Use split.repeats={end - first} or raise split.test_size."
        )
    edges = [first]
    for window in range(1, windows):
        # Ties can put two cuts on one time, and every window needs a time of its own.
        edges.append(min(max(int(ordered[cuts[window]]), edges[-1] + 1), end - windows + window))
    return [*edges, end]
