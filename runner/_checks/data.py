"""All the checks on a table and its Splits."""

from collections.abc import Iterator, Sequence

import numpy as np

from runner._checks.columns import columns_of
from runner._checks.duplicates import duplicates, row_codes
from runner._checks.leaks import leaks
from runner._checks.neighbours import Neighbours
from runner._checks.order import order_in_file, order_in_time, time_columns
from runner._checks.subjects import near_copies, repeated_subjects
from runner._data.dataset import Dataset
from runner._data.splits import Split
from runner._notices import Notice

FEW_POSITIVES = 10
_IMBALANCE = 3  # largest class over smallest
_FEWEST_ROWS = 30


def data_checks(
    dataset: Dataset, splits: Sequence[Split], metric: str, memorizes: bool
) -> Iterator[Notice]:
    """`memorizes` says that the best Candidate does far better on its training rows."""
    yield from _class_sizes(dataset, metric)
    if len(dataset.target) < _FEWEST_ROWS:
        return
    neighbours = Neighbours(dataset)
    copies = duplicates(neighbours, splits[0], memorizes)
    divided = (dataset.row_info.groups, dataset.row_info.times, dataset.holdout_start)
    related = _related_rows(neighbours, bool(copies)) if all(d is None for d in divided) else []
    yield from related
    # Every trait of a repeated subject gives its target away. Once split by group, none does.
    codes = {notice.code for notice in related}
    if "groups" not in codes:
        units = row_codes(dataset, shuffled=False) if copies else dataset.row_info.groups
        yield from leaks(neighbours, units, with_dates="time" not in codes)
    if copies:
        yield copies


def _related_rows(neighbours: Neighbours, has_copies: bool) -> list[Notice]:
    """A check that can name a column goes before one that cannot."""
    columns = list(columns_of(neighbours))
    times = time_columns(columns)
    others = [column for column in columns if all(column is not time for time in times)]
    found = [repeated_subjects(neighbours, others, has_copies), order_in_time(neighbours, times)]
    if not any(found) and not has_copies:
        found = [near_copies(neighbours) or (None if times else order_in_file(neighbours, others))]
    return [check for check in found if check]


def _class_sizes(dataset: Dataset, metric: str) -> Iterator[Notice]:
    classes = dataset.schema.classes
    if not classes:
        return
    counts = np.bincount(dataset.target)
    smallest = np.where(counts > 0, counts, counts.max()).argmin()
    if len(classes) == 2 and counts[smallest] < FEW_POSITIVES:
        yield Notice("few_positives", classes[smallest], {"rows": int(counts[smallest])})
    if metric == "accuracy" and counts.max() >= _IMBALANCE * counts[smallest]:
        shares = counts / counts.sum()
        facts = {"largest": float(shares.max()), "smallest": float(shares[smallest])}
        yield Notice("imbalance", facts=facts)
