"""The check `time`: rows close in time say more about each other than about later rows."""

from collections.abc import Sequence

import numpy as np

from runner._checks.columns import Column
from runner._checks.neighbours import Neighbours, nearest
from runner._notices import Notice

_PERIODS = 8
_ADVANTAGE = 0.15  # see Neighbours.advantage
_MOST_COLUMNS = 3
_SORTED = 0.99  # the share of steps from row to row that go one way
_TIME_WORDS = frozenset([
    "time", "timestamp", "date", "datetime", "t", "day", "week", "month", "quarter", "year",
    "period", "step", "epoch",
])  # fmt: skip


def time_columns(columns: Sequence[Column]) -> list[Column]:
    """Dates, then numbers that are named as times and in whose order the rows stand."""
    dates = [column for column in columns if column.kind == "date"]
    counts = [c for c in columns if c.kind == "number" and c.words & _TIME_WORDS and _is_sorted(c)]
    return [*dates, *counts]


def order_in_time(neighbours: Neighbours, times: Sequence[Column]) -> Notice | None:
    for column in times[:_MOST_COLUMNS]:
        # Rows with one time keep the file's order only if that is the order of time.
        rows = np.arange(len(column.values))
        rows = rows if _is_sorted(column) else np.random.default_rng(0).permutation(rows)
        order = rows[np.argsort(column.values[rows], kind="stable")]
        if max(_lingering(neighbours, order), _drift(neighbours, order)) >= _ADVANTAGE:
            return Notice("time", column.title, {"remedy": column.remedy("time")})
    return None


def order_in_file(neighbours: Neighbours, columns: Sequence[Column]) -> Notice | None:
    """For a table with no column of times. One that was sorted by a feature says nothing."""
    in_order = [column for column in columns if column.kind == "number" and _is_sorted(column)]
    if any(column.is_feature for column in in_order):
        return None
    # Drift alone is no sign here: files are often put together site by site, or kind by kind.
    order = np.arange(len(neighbours.rows))
    if _follows_target(neighbours, order) or _lingering(neighbours, order) < _ADVANTAGE:
        return None
    return Notice("time", facts={"remedy": in_order[0].remedy("time") if in_order else ""})


def _is_sorted(column: Column) -> bool:
    steps = np.diff(column.values[~np.isnan(column.values)])
    ups, downs = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(ups + downs >= _PERIODS - 1 and max(ups, downs) >= _SORTED * (ups + downs))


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


def _follows_target(neighbours: Neighbours, order: np.ndarray) -> bool:
    """Whether the rows were sorted by their target, or put together class by class."""
    steps, classes = np.diff(neighbours.target[order]), len(neighbours.dataset.schema.classes)
    if classes:
        return bool(np.count_nonzero(steps) <= 2 * classes)
    return bool((steps >= 0).all() or (steps <= 0).all())
