"""split=auto: how the rows hang together, and so what a test must hold back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from runner._checks.columns import TableColumn, columns_of
from runner._checks.duplicates import has_copies
from runner._checks.neighbours import Neighbours
from runner._checks.order import (
    TimeOrder,
    depends_on_time,
    is_short_series,
    lingers_in_file,
    panel_of,
    stands_in_order,
    time_orders,
)
from runner._checks.subjects import has_near_copies, named_subject, shares_its_target, shown_subject
from runner._data.loading import LoadedTable
from runner._data.splits import COPIES, NEAR_COPIES, ROW_ORDER

FEWEST_ROWS = 30  # fewer show nothing of their structure, unless they are one series
_FEWEST_OF_A_SERIES = 12
_ALIKE_IN_TIME = "rows that are close in time are alike"
_FEWEST_TIMES = 8  # of a panel that is split by time
_FEWEST_SERIES = 10  # of one that is split by series
_SERIES_FOR_EACH_TIME, _SUBJECTS_FOR_EACH_TIME = 2, 0.5  # from which it is about new series


class Structure(NamedTuple):
    """What belongs together: nothing, the rows of a group, or those of a time.

    `columns` are positions, or one of the made-up names. `why` is the evidence, for the user.
    """

    unit: Literal["row", "group", "time"] = "row"
    columns: tuple[int | str, ...] = ()
    why: str = ""


def find_structure(table: LoadedTable, neighbours: Neighbours) -> Structure:
    """The Structure that the data shows. Evidence that can name a column goes first."""
    columns, target = columns_of(table), table.dataset.target
    orders = time_orders(columns)
    if len(target) < FEWEST_ROWS:
        series = [order for order in orders if is_short_series(order, target)]
        is_long_enough = len(target) >= _FEWEST_OF_A_SERIES
        return _in(series[0], _ALIKE_IN_TIME) if series and is_long_enough else Structure()
    subject = named_subject(columns)
    for order in orders:
        if (panel := panel_of(order.ranks, columns)) and (
            found := _of_panel(order, *panel, neighbours)
        ):
            return found
    if subject and shares_its_target(neighbours, subject):
        return _by(subject)
    is_copied = has_copies(neighbours)
    timeless = [c for c in columns if all(c not in order.columns for order in orders)]
    if not subject and (shown := shown_subject(neighbours, timeless, is_copied)):
        return _by(shown)
    for order in filter(stands_in_order, orders):
        if depends_on_time(neighbours, order):
            return _in(order, _ALIKE_IN_TIME)
    if subject:
        return _by(subject)
    if is_copied:
        return Structure("group", (COPIES,), "many rows are exact copies of others")
    if has_near_copies(neighbours):
        return Structure("group", (NEAR_COPIES,), "rows come in near copies with a like target")
    if not any(map(stands_in_order, orders)) and lingers_in_file(neighbours, columns):
        return Structure("group", (ROW_ORDER,), "each row is like the one before it")
    return Structure()


def _of_panel(
    order: TimeOrder, naming: Sequence[TableColumn], series: np.ndarray, neighbours: Neighbours
) -> Structure | None:
    """Many short series, or people, teach about new ones; a few long ones, about their future."""
    count = int(series.max()) + 1
    is_subject = any(column.names_a_subject for column in naming)
    is_ordinary = all(column.names_a_category for column in naming)
    needed = _SUBJECTS_FOR_EACH_TIME if is_subject else _SERIES_FOR_EACH_TIME
    are_many = count >= max(_FEWEST_SERIES, needed * order.count) and not is_ordinary
    if len(naming) == 1 and are_many and (is_subject or shares_its_target(neighbours, naming[0])):
        return _by(naming[0])
    if order.count >= _FEWEST_TIMES or (is_ordinary and order.count > 3):
        names = " and ".join(column.name for column in naming)
        return _in(order, f"the table follows each {names} over time")
    return None


def _by(column: TableColumn) -> Structure:
    return Structure(
        "group", (column.position,), f"rows with the same {column.name} are about one subject"
    )


def _in(order: TimeOrder, why: str) -> Structure:
    return Structure("time", tuple(column.position for column in order.columns), why)
