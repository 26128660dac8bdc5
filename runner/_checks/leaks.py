"""The check `leak`: one column gives the target away."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from runner._checks.neighbours import Neighbours
from runner._notices import Notice
from runner._wording import list_setting, quote

_FEWEST_ROWS, _FEWEST_STRAYS = 30, 7  # with fewer, luck could put a column in order
_DISORDER = 0.07  # the best single column of iris, an easy but honest data set, leaves 0.10
_STRAYS, _LEAD = 0.22, 3.3  # a column in order but for a few rows, and far ahead of the next
_AGREEMENT = 0.96  # of a copy of the target; one vote in `vote.arff` agrees with the party in 0.955
_CLOSE = 0.03  # of the rows: numbers whose ranks differ by less count as the same


class _Signs(NamedTuple):
    """What is left of a random order's faults once the rows are sorted by one column.

    `disorder` is for the differences between neighbouring rows' targets, and `strays` for the rows
    that resemble neither neighbour. `agreement` is the mean recall of a column of labels.
    """

    disorder: float = 1.0
    strays: float = 1.0
    agreement: float = 0.0


def leaks(neighbours: Neighbours, units: np.ndarray | None, with_dates: bool) -> Iterator[Notice]:
    """`units` codes the rows that belong together: a group, or copies of one row."""
    dataset = neighbours.dataset
    rows = np.random.default_rng(0).permutation(len(neighbours.rows))
    target = neighbours.target[rows]
    found = []
    for feature, column in zip(dataset.schema.features, neighbours.features.T, strict=True):
        if feature.part and not with_dates:
            continue
        values, known = column[rows], target
        if units is not None:
            # What a unit repeats is one piece of evidence, however many rows it has.
            own = units[neighbours.rows[rows]]
            distinct = ~pd.DataFrame({"unit": own, "x": values, "y": target}).duplicated()
            values, known = values[distinct], target[distinct]
        found.append((feature.column, _signs(values, known, len(dataset.schema.classes))))
    strays = sorted(signs.strays for _, signs in found)
    outstanding = min(_STRAYS, [*strays, 0, 0][1] / _LEAD)
    columns = [
        column
        for column, signs in found
        if signs.disorder <= _DISORDER
        or signs.strays < outstanding
        or signs.agreement >= _AGREEMENT
    ]
    for column in list(dict.fromkeys(columns))[:5]:
        yield Notice("leak", quote(column), {"remedy": list_setting("drop", [column])})


def _signs(values: np.ndarray, target: np.ndarray, classes: int) -> _Signs:
    """The rows come in random order."""
    by_chance = _faults(target, classes)
    if len(target) < _FEWEST_ROWS or by_chance[1] < _FEWEST_STRAYS:
        return _Signs()
    left = _faults(target[np.argsort(values, kind="stable")], classes) / by_chance
    return _Signs(left[0], left[1], _agreement(values, target, classes))


def _faults(target: np.ndarray, classes: int) -> np.ndarray:
    """The disorder and the number of strays."""
    steps = np.abs(np.diff(target))
    apart = steps > (0 if classes else max(2, _CLOSE * len(target)))
    unavoidable = np.count_nonzero(np.bincount(target)) - 1 if classes else 0
    disorder = np.count_nonzero(apart) - unavoidable if classes else steps @ steps
    return np.array([disorder, np.count_nonzero(apart[1:] & apart[:-1])], float)


def _agreement(values: np.ndarray, target: np.ndarray, classes: int) -> float:
    if not classes:
        return 0.0
    codes, labels = pd.factorize(values, use_na_sentinel=False)
    if len(labels) > classes + 1:
        return 0.0
    table = np.bincount(codes * classes + target, minlength=len(labels) * classes)
    table = table.reshape(-1, classes)
    shares = table[:, table.any(axis=0)] / table.sum(axis=0)[table.any(axis=0)]
    return float(shares.max(axis=1).sum() / shares.shape[1])
