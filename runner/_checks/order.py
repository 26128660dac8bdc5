"""Whether the rows have an order in time, and whether they depend on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from runner._checks.columns import TableColumn
from runner._checks.linear_probe import residuals
from runner._checks.neighbours import Neighbours, nearest
from runner._data.identifiers import TIME_WORDS
from runner._data.split_column import joint_ranks
from runner._data.values.years import BIRTH

_PERIODS = 8
_ADVANTAGE = 0.15  # see Neighbours.advantage
_BLOCKS, _SHARE_OF_BLOCKS, _CORRELATION = 24, 0.02, 0.15  # signs of time in the residuals
_CERTAINTY = 4  # standard errors
_SORTED = 0.99  # the share of steps from row to row that go one way
_MOSTLY_SORTED = 0.97  # within each of some long series, or for the most part
_FEWEST_TIMES = 5
_MOST_BLANKS = 0.05  # a date with more is that of an event which not every row has
_MOST_DATES, _MOST_NUMBERS, _MOST_ENTITY_COLUMNS = 3, 5, 6
_SHORT_CORRELATION = 0.6
# A date that belongs to the row's subject, and does not say when the row arose.
_ATTRIBUTE = re.compile(
    f"{BIRTH.pattern}|hire|join|found|built|construct|regist|enrol|sign ?up|since|release|publish|"
    r"edition|manufact|expir|death|licen[cs]e|\blast\b|\bfirst\b"
)
_WITHIN_A_YEAR = ("week", "month", "quarter", "day")


@dataclass(frozen=True, eq=False)
class TimeOrder:
    """The columns that give an order in time, and each row's rank among their distinct times."""

    columns: tuple[TableColumn, ...]
    ranks: np.ndarray

    @property
    def count(self) -> int:
        """The number of distinct times."""
        return int(self.ranks.max()) + 1


def time_orders(columns: Sequence[TableColumn]) -> list[TimeOrder]:
    """The rows' possible orders, the likeliest first: dates, then numbers named as times."""
    usable = [c for c in columns if not _ATTRIBUTE.search(" ".join([*c.words, c.name.casefold()]))]
    dates = [c for c in usable if c.kind == "date" and np.isnan(c.values).mean() < _MOST_BLANKS]
    dates = sorted(dates, key=lambda c: (not c.is_feature, -_sortedness(c.values)))[:_MOST_DATES]
    named = [c for c in usable if c.kind == "number" and c.words & TIME_WORDS]
    named = [c for c in named if not np.isnan(c.values).any()]
    numbered = [_order_of(c) for c in named[-_MOST_NUMBERS:]]
    years = [c for c in named if c.words & {"year", "yr"}]
    parts = [c for word in _WITHIN_A_YEAR for c in named if word in c.words and "of" not in c.words]
    if years and parts and parts[0] is not years[0]:
        numbered.append(_order_of(years[0], parts[0]))

    orders = [_order_of(date) for date in dates if date.is_feature]
    orders += sorted(numbered, key=lambda order: -order.count)
    # A date may have been dropped for following the outcome, so it serves only for want of another.
    if not any(map(stands_in_order, orders)):
        orders += [_order_of(date) for date in dates if not date.is_feature]
    return [order for order in orders if order.count > 1]


def _order_of(*columns: TableColumn) -> TimeOrder:
    return TimeOrder(columns, joint_ranks([column.values for column in columns]))


def is_short_series(order: TimeOrder, target: np.ndarray) -> bool:
    """Whether each row has a time of its own and a target like the last one's. Few rows show it."""
    if order.count < len(target) or not stands_in_order(order):
        return False
    ranks = pd.Series(target[np.argsort(order.ranks)]).rank().to_numpy()
    return _correlation(ranks - ranks.mean()) >= _SHORT_CORRELATION


def stands_in_order(order: TimeOrder) -> bool:
    """Whether it is a date, or a number in whose order the file stands. Others may be traits."""
    if order.count < _FEWEST_TIMES:
        return False
    first, last = order.columns[0], order.columns[-1]
    # A year beside its month or week, as in sale_year and sale_month, is a date too.
    if first.kind == "date" or (last is not first and first.words - {"year", "yr"} <= last.words):
        return True
    steps = np.diff(order.ranks)
    ups, downs = int((steps > 0).sum()), int((steps < 0).sum())
    if ups + downs >= _FEWEST_TIMES - 1 and _sortedness(order.ranks) >= _SORTED:
        return True
    # Parts of a file may each be in order. An hour or a month alone only goes round.
    is_dated = bool(order.columns[0].words & {"year", "yr", "date", "timestamp"})
    return is_dated and ups + downs >= _PERIODS and _sortedness(order.ranks) >= _MOSTLY_SORTED


def panel_of(
    ranks: np.ndarray, columns: Sequence[TableColumn]
) -> tuple[tuple[TableColumn, ...], np.ndarray] | None:
    """The columns that name the series of a panel, with each row's series; None if it is none.

    In a panel, several series share their times, and each has one row at most at a time.
    """
    rows, times = len(ranks), int(ranks.max()) + 1
    if rows < 1.8 * times:
        return None
    naming = [c for c in columns if not c.words & TIME_WORDS and c.codes is not None]
    naming.sort(
        key=lambda c: (
            not (c.names_a_subject or c.names_a_category),
            c.kind == "number",
            c.position,
        )
    )
    usable = [
        (c, c.codes) for c in naming[:20] if c.codes is not None and 0 < c.codes.max() < rows / 2
    ]
    usable = usable[:_MOST_ENTITY_COLUMNS]
    for chosen in [*combinations(usable, 1), *combinations(usable[:4], 2)]:
        series = joint_ranks([codes for _, codes in chosen])
        cells = (series.max() + 1) * times
        filled = len(pd.unique(series * times + ranks))
        by_chance = cells * -np.expm1(-rows / cells)
        if filled >= 0.99 * rows and rows - by_chance > max(0.08 * rows, 10):
            return tuple(column for column, _ in chosen), series
    return None


def depends_on_time(neighbours: Neighbours, order: TimeOrder) -> bool:
    """Whether rows that are close in time say more about each other than about later rows."""
    ranks = order.ranks[neighbours.rows]
    # Rows with one time keep the file's order only if that is the order of time.
    rows = np.arange(len(ranks))
    rows = rows if _sortedness(ranks) >= _SORTED else np.random.default_rng(0).permutation(rows)
    in_order = rows[np.argsort(ranks[rows], kind="stable")]
    left = residuals(neighbours, {column.name for column in order.columns})[in_order]
    if _varies_by_period(left) or _correlation(left) >= max(
        _CORRELATION, _CERTAINTY / len(left) ** 0.5
    ):
        return True
    return max(_lingering(neighbours, in_order), _drift(neighbours, in_order)) >= _ADVANTAGE


def lingers_in_file(neighbours: Neighbours, columns: Sequence[TableColumn]) -> bool:
    """Whether each row is like the one before it, though nothing that it holds put it there."""
    features = (c.values[neighbours.rows] for c in columns if c.is_feature and c.kind == "number")
    if any(
        _sortedness(values) >= _SORTED and len(pd.unique(values)) >= _PERIODS for values in features
    ):
        return False
    # Drift alone is no sign here: files are often put together site by site, or kind by kind.
    order = np.arange(len(neighbours.rows))
    return not _follows_target(neighbours) and _lingering(neighbours, order) >= _ADVANTAGE


def _sortedness(values: np.ndarray) -> float:
    """The share of the steps from row to row that go the usual way."""
    steps = np.diff(values)
    ups, downs = int((steps > 0).sum()), int((steps < 0).sum())
    return max(ups, downs) / max(ups + downs, 1)


def _varies_by_period(left: np.ndarray) -> bool:
    blocks = np.array_split(left, min(_BLOCKS, len(left) // 10))
    between = sum(
        len(block) * np.square(block.mean(axis=0) - left.mean(axis=0)).sum() for block in blocks
    )
    variance, degrees = left.var(axis=0).sum(), len(blocks) - 1
    excess = between - degrees * variance
    return bool(
        excess
        > variance * max(_SHARE_OF_BLOCKS * len(left), 1.5 * _CERTAINTY * (2 * degrees) ** 0.5)
    )


def _correlation(left: np.ndarray) -> float:
    return float(np.vdot(left[1:], left[:-1]) / (np.vdot(left, left) or 1))


def _lingering(neighbours: Neighbours, order: np.ndarray) -> float:
    """The advantage of the previous row over the nearest row of any other period."""
    probes, period = neighbours.probes, _periods(order)
    previous = order[np.abs(np.argsort(order)[probes] - 1)]
    elsewhere = nearest(neighbours.distances, period != period[probes, None])
    return neighbours.advantage(probes, previous, elsewhere)


def _drift(neighbours: Neighbours, order: np.ndarray) -> float:
    """The advantage of the nearest row of the same period over that of a distant one."""
    probes, period = neighbours.probes, _periods(order)
    own, distant = (
        nearest(neighbours.distances, period == (period[probes, None] + lag) % _PERIODS)
        for lag in (0, _PERIODS // 2)
    )
    return neighbours.advantage(probes, own, distant)


def _periods(order: np.ndarray) -> np.ndarray:
    return np.argsort(order) * _PERIODS // len(order)


def _follows_target(neighbours: Neighbours) -> bool:
    """Whether the rows were sorted by their target, or put together class by class."""
    steps, classes = np.diff(neighbours.target), len(neighbours.dataset.schema.classes)
    if classes:
        return bool(np.count_nonzero(steps) <= 2 * classes)
    return bool(max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 0.9)
