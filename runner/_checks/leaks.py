"""Leaks: a column that nearly reproduces the target, where the rest cannot."""

from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from runner._checks.linear_probe import probe_signal, residuals
from runner._checks.neighbours import Neighbours
from runner._data.identifiers import name_words
from runner._data.row_info import RowInfo

_FEWEST_ROWS, _FEWEST_STRAYS = 30, 7  # with fewer, luck could put a column in order
_FEWEST_STRAYS_ALONE = 40  # for their lack to count, in a column that is not in good order
# The best single column of iris, which is easy but honest, leaves 0.10; a diamond's carat 0.07.
_DISORDER_OF_CLASSES, _DISORDER_OF_NUMBERS = 0.07, 0.03
_STRAYS, _LEAD, _DISORDER_WITH_STRAYS = 0.22, 3.3, 0.3  # in order but for a few rows, and far ahead
_AGREEMENT = 0.96  # of a copy of the target; one vote in `vote.arff` agrees with the party in 0.955
_CLOSE = 0.03  # of the rows: numbers whose ranks differ by less count as the same
_REST_LEAVES, _LEAST_LEFT = 3, 0.02  # times what the column leaves; and as a share
_MOSTLY_FILLED = 0.5  # from this share on, a column is also judged on its filled rows alone
_MOST_PARTS, _MOST_SUMMED = 4, 100
_EXACT_ORDER = 30  # over the rows squared; the target itself leaves 6
_EARLIER_WORDS = frozenset(
    ["lag", "lagged", "prev", "previous", "prior", "last", "yesterday", "rolling"]
)


class _Signs(NamedTuple):
    """What is left of a random order's faults once the rows are sorted by one column.

    `disorder` is for the differences between neighbouring rows' targets, and `strays` for the rows
    that resemble neither neighbour. `agreement` is the mean recall of a column of labels.
    """

    disorder: float = 1.0
    strays: float = 1.0
    agreement: float = 0.0


def leaking_columns(neighbours: Neighbours, known: Collection[str]) -> list[str]:
    """The columns that give the target away, other than those `known` before the outcome."""
    schema, info = neighbours.dataset.schema, neighbours.dataset.row_info.take(neighbours.rows)
    if len(schema.inputs) < 2:
        return []
    found = _signs_by_column(neighbours, info)
    left = _left_by_each_suspect(found, bool(schema.classes))
    if left:
        left |= dict.fromkeys(_parts_of_target(neighbours), 0.0)
    # A column that is named as a lag is trusted, unless it is in the target's very order.
    exact = 0 if schema.classes else _EXACT_ORDER / len(neighbours.rows) ** 2
    lags = [c for c, signs in found if name_words(c) & _EARLIER_WORDS and signs.disorder > exact]
    suspects = [column for column in left if column not in known and column not in lags]
    if not suspects:
        return []
    rest = _left_by_the_rest(neighbours, suspects, info)
    leaks = [column for column in suspects if rest > max(_REST_LEAVES * left[column], _LEAST_LEFT)]
    # The date of a status is known no sooner than the status.
    prefixes = tuple(f"{leak}_" for leak in leaks)
    companions = [c for c in schema.input_columns if c not in known and c.startswith(prefixes)]
    return list(dict.fromkeys([*leaks, *companions]))


def _signs_by_column(neighbours: Neighbours, info: RowInfo) -> list[tuple[str, _Signs]]:
    schema, found = neighbours.dataset.schema, []
    rows = np.random.default_rng(0).permutation(len(neighbours.rows))
    for feature, column in zip(schema.features, neighbours.features.T, strict=True):
        values, target = column[rows], neighbours.target[rows]
        if feature.kind == "text" or feature.part == "date":
            values = np.isnan(values) * 1.0  # of these, only whether they are filled is judged
        elif feature.part not in (None, "number"):
            continue
        if info.groups is not None:
            # What a subject repeats is one piece of evidence, however many rows it has.
            cells = pd.DataFrame({"unit": info.groups[rows], "x": values, "y": target})
            is_first = ~cells.duplicated()
            values, target = values[is_first], target[is_first]
        signs = _signs(values, target, len(schema.classes))
        if _MOSTLY_FILLED <= (filled := ~np.isnan(values)).mean() < 1:
            # Without its blanks, an honest column agrees as often as a poor copy does.
            of_filled = _signs(values[filled], target[filled], len(schema.classes))
            signs = min(signs, of_filled._replace(agreement=signs.agreement))
        found.append((feature.column, signs))
    return found


def _left_by_each_suspect(found: list[tuple[str, _Signs]], has_classes: bool) -> dict[str, float]:
    """The columns that nearly reproduce the target, each with the share that it leaves."""
    strays = sorted(signs.strays for _, signs in found)
    second_best = strays[1] if len(strays) > 1 else 0
    outstanding = min(_STRAYS, second_best / _LEAD)
    most_disorder = _DISORDER_OF_CLASSES if has_classes else _DISORDER_OF_NUMBERS
    return {
        column: min(signs.disorder, signs.strays, 2 * (1 - signs.agreement))
        for column, signs in found
        if signs.disorder <= most_disorder
        or (signs.strays < outstanding and signs.disorder <= _DISORDER_WITH_STRAYS)
        or signs.agreement >= _AGREEMENT
    }


def _left_by_the_rest(neighbours: Neighbours, suspects: Collection[str], info: RowInfo) -> float:
    """The share of the target that neither the other columns nor its own past explain."""
    signal, left = probe_signal(neighbours), residuals(neighbours, suspects)
    share = float(np.vdot(left, left) / np.vdot(signal, signal))
    if neighbours.dataset.schema.classes:
        shares = np.bincount(neighbours.target) / len(signal)
        common = np.sort(shares)[::-1][: signal.shape[1]]
        wrong = (signal - left + common).argmax(axis=1) != (signal + common).argmax(axis=1)
        share = min(share, float(2 * wrong.mean() / (1 - shares @ shares)))
    if info.times is not None:
        order = np.lexsort((info.times, info.times * 0 if info.series is None else info.series))
        steps = np.diff(signal[order], axis=0)
        share = min(share, float(np.vdot(steps, steps) / np.vdot(signal, signal)))
    return share


def _parts_of_target(neighbours: Neighbours) -> list[str]:
    """The few columns that the target is exactly the sum or the difference of, if it is."""
    schema = neighbours.dataset.schema
    numbers = [i for i, f in enumerate(schema.features) if f.kind == "number" and not f.part][
        :_MOST_SUMMED
    ]
    table, target = (
        np.nan_to_num(neighbours.features[:2000, numbers]),
        neighbours.dataset.target[neighbours.rows[:2000]],
    )
    if (
        schema.classes
        or len(table) < 2 * len(numbers)
        or not numbers
        or np.abs(table).max() > 1e100
    ):
        return []
    signs = np.linalg.lstsq(table, target)[0].round()
    is_exact = np.allclose(table @ signs, target, rtol=0, atol=1e-3 * target.std())
    if not is_exact or np.count_nonzero(signs) > _MOST_PARTS:
        return []
    return [schema.features[index].column for index in compress(numbers, signs)]


def _signs(values: np.ndarray, target: np.ndarray, classes: int) -> _Signs:
    """The rows come in random order."""
    by_chance = _faults(target, classes)
    if len(target) < _FEWEST_ROWS or by_chance[1] < _FEWEST_STRAYS:
        return _Signs()
    left = _faults(target[np.argsort(values, kind="stable")], classes) / by_chance
    strays = left[1] if by_chance[1] >= _FEWEST_STRAYS_ALONE else 1.0
    return _Signs(left[0], strays, _agreement(values, target, classes))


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
    if len(labels) > classes + 1:  # then only whether it is blank may tell
        codes, labels = np.isnan(values).astype(np.intp), np.arange(2)
    table = np.bincount(codes * classes + target, minlength=len(labels) * classes)
    table = table.reshape(-1, classes)
    shares = table[:, table.any(axis=0)] / table.sum(axis=0)[table.any(axis=0)]
    return float(shares.max(axis=1).sum() / shares.shape[1])
