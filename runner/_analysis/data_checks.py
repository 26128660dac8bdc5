"""Signs in the data that a score should not be taken at face value."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._data.splits import Split
from runner._data.wording import list_setting

Check = tuple[str, str]  # a stable code, and a sentence with its remedy

_IMBALANCE = 3  # largest class over smallest
_GIVEAWAY = 0.93  # the best single column of iris, an easy but honest data set, reaches 0.90
_GIVEAWAY_ROWS = 20_000
_FEWEST_ROWS, _FEWEST_CHANGES = 30, 15  # with fewer, luck could put a column in order
_DUPLICATE_SHARE = 0.03
_DUPLICATE_SPLITS = 20


def data_checks(dataset: Dataset, splits: Sequence[Split], metric: str) -> Iterator[Check]:
    yield from _imbalance(dataset, metric)
    yield from _giveaways(dataset)
    yield from _duplicates(dataset, splits)


def _imbalance(dataset: Dataset, metric: str) -> Iterator[Check]:
    if metric != "accuracy":
        return
    counts = np.bincount(dataset.target)
    smallest = np.where(counts > 0, counts, counts.max()).argmin()
    if counts.max() >= _IMBALANCE * counts[smallest]:
        classes, shares = dataset.schema.classes, counts / counts.sum()
        yield (
            "imbalance",
            f"The classes are imbalanced ('{classes[counts.argmax()]}' is {shares.max():.0%} of "
            f"the rows, '{classes[smallest]}' {shares[smallest]:.1%}), so accuracy can hide a "
            "model that misses the rare one; try metric=balanced_accuracy.",
        )


def _giveaways(dataset: Dataset) -> Iterator[Check]:
    rows = np.random.default_rng(0).permutation(len(dataset.target))[:_GIVEAWAY_ROWS]
    target, is_class = dataset.target[rows], bool(dataset.schema.classes)
    if not is_class:
        target = pd.Series(target).rank().to_numpy()  # so that an outlier cannot decide
    columns = []
    for position, feature in enumerate(dataset.schema.features):
        values, known = dataset.features[rows, position], target
        if dataset.groups is not None:
            # What a group repeats is one piece of evidence, however many rows it has.
            facts = pd.DataFrame({"group": dataset.groups[rows], "x": values, "y": target})
            distinct = ~facts.duplicated().to_numpy()
            values, known = values[distinct], target[distinct]
        if _is_orderly(known[np.argsort(values, kind="stable")], is_class):
            columns.append(feature.column)
    for column in list(dict.fromkeys(columns))[:5]:
        yield (
            "leak",
            f"The column '{column}' alone nearly gives the target away; if it is not known before "
            f"the outcome it is a leak, so leave it out with {list_setting('drop', [column])}.",
        )


def _is_orderly(target: np.ndarray, is_class: bool) -> bool:
    """Sorted by a column that gives the target away, neighbouring rows share their target."""
    steps = np.diff(target)
    if is_class:
        shares = np.bincount(target) / len(target)
        unavoidable = np.count_nonzero(shares) - 1
        changes = float(np.count_nonzero(steps) - unavoidable)
        by_chance = len(target) * (1 - shares @ shares) - unavoidable
    else:
        changes, by_chance = float(steps @ steps), 2 * len(target) * target.var()
    enough = len(target) >= _FEWEST_ROWS and by_chance >= _FEWEST_CHANGES
    return bool(enough and changes <= (1 - _GIVEAWAY) * by_chance)


def _duplicates(dataset: Dataset, splits: Sequence[Split]) -> Iterator[Check]:
    splits = splits[:_DUPLICATE_SPLITS]
    share = _repeated_share(dataset, splits, shuffled=False)
    # Few distinct values repeat by chance. Shuffling each column on its own measures how often.
    if (
        share < _DUPLICATE_SHARE
        or share - _repeated_share(dataset, splits, True) < _DUPLICATE_SHARE
    ):
        return
    remedy = "use split=group" if dataset.groups is None else "put them in one group"
    yield (
        "duplicates",
        f"{share:.0%} of the test rows have a duplicate among the training rows, which flatters "
        f"the scores if they are the same record; remove the copies, or {remedy}.",
    )


def _repeated_share(dataset: Dataset, splits: Sequence[Split], shuffled: bool) -> float:
    random = np.random.default_rng(0)
    hashes = pd.util.hash_array(dataset.target)
    for column in dataset.features.T:
        values = random.permutation(column) if shuffled else np.ascontiguousarray(column)
        hashes = hashes * np.uint64(1_000_003) ^ pd.util.hash_array(values)
    codes, distinct = pd.factorize(hashes)
    shares = []
    for split in splits:
        trained = np.zeros(len(distinct), dtype=bool)
        trained[codes[split.train]] = True
        shares.append(trained[codes[split.test]].mean())
    return float(np.mean(shares))
