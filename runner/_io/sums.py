"""Whether a row's numbers are the sums, or another statistic, of other rows."""

from functools import cached_property

import numpy as np
import pandas as pd

from runner._io.cells.numbers import parse_number, split_unit, unit_of
from runner._io.cells.text import clean, to_text

FOOTER_ROWS = 12

_MOST_COLUMNS = 12  # that are added up
_GROUP_ROWS = 2000  # in which the next unlabelled subtotal is looked for
_MOST_GROUPS = 50  # that one subtotal of a higher level covers


class Sums:
    """The numbers of a table. `is_data` leaves out the rows already known to be totals."""

    def __init__(self, rows: pd.DataFrame, decimal: str) -> None:
        self.rows, self.decimal = rows, decimal
        self.kinds = [dtype.kind for dtype in rows.dtypes]

    def match_neighbours(
        self, at: np.ndarray, is_data: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which of the rows hold the sums, and which the means, of a run of rows beside them."""
        values, counted = self.amounts, is_data.copy()
        counted[at] = False
        present = counted[:, None] & ~np.isnan(values)
        running, sizes = (
            np.cumsum(np.pad(each, ((1, 0), (0, 0))), axis=0)
            for each in (np.where(present, values, 0), present)
        )
        edges = np.flatnonzero(~counted)
        place, stated = np.searchsorted(edges, at), values[at]
        bounds = np.concatenate([[0], edges, [len(values)]])
        runs = [(bounds[np.maximum(place - back, 0)], at) for back in range(_MOST_GROUPS)]
        runs += [(np.zeros_like(at), at), (at, bounds[place + 2])]
        sums, means = np.zeros((2, len(at)), dtype=bool)
        filled = (~np.isnan(stated)).sum(axis=1)
        for start, stop in runs:
            total, size = running[stop] - running[start], sizes[stop] - sizes[start]
            is_sum, is_mean = _close(stated, total), _close(stated, total / np.maximum(size, 1))
            mostly = 2 * (is_sum | is_mean).sum(axis=1) >= filled
            sums |= mostly & (is_sum & (stated != 0)).any(axis=1)
            means |= (is_mean.sum(axis=1) == filled) & (filled > 0) & (size > 1).any(axis=1)
        return sums, means

    def chain_of_subtotals(self) -> np.ndarray:
        """The rows that each hold the sums since the one before, all the way down the table."""
        found, start, window = [], 0, self._top
        evidence: dict[bytes, int] = {}  # by the subtotal, since a repeated pattern is one chance
        while (columns := _summed_columns(window)).any():
            row = int(np.flatnonzero(columns)[0])
            found.append(start + row)
            evidence[window[row].tobytes()], start = columns[row], start + row + 1
            window = self.amounts[start : start + _GROUP_ROWS]
        to_the_end = len(self.rows) - start <= FOOTER_ROWS
        is_sure = len(evidence) > 1 and sum(evidence.values()) > 3
        return np.array(found if is_sure and to_the_end else [], int)

    def is_sum(self, row: int, is_data: np.ndarray) -> bool:
        """Whether the row's numbers, of which there must be two, are their columns' sums."""
        sums = 0
        for position in sorted(self.number_columns, key=lambda p: self.kinds[p] not in "iuf"):
            values = self._numbers(self.rows[position])
            if np.isnan(values[row]):
                continue
            above = np.nan_to_num(values[:row][is_data[:row]])
            if np.isclose(values[row], above.sum(), rtol=1e-6, atol=0):
                sums += int(np.count_nonzero(above) > 3)
            elif self.kinds[position] in "iuf" or not sums:
                return False
        return sums > 1

    def is_statistic(self, row: int, is_data: np.ndarray) -> bool:
        """Whether all the row's numbers are one statistic of the rows above the footer."""
        stated = self.amounts[row]
        filled = np.count_nonzero(~np.isnan(stated))
        # One number can be a median or a largest value by chance.
        names = ["sum", "mean", "median", "min", "max", "std", "count"][: 7 if filled > 1 else 1]
        for stop in range(row, max(2, row - FOOTER_ROWS), -1) if filled else ():
            known = pd.DataFrame(self.amounts[:stop][is_data[:stop]]).agg(names).to_numpy()
            if (_close(stated, known).sum(axis=1) == filled).any():
                return True
        return False

    @cached_property
    def number_columns(self) -> list[int]:
        """A few from each end of the table."""
        ends = {*range(len(self.kinds))[:50], *range(len(self.kinds))[-50:]}
        found = [p for p in sorted(ends) if self.kinds[p] in "iuf" or self._spells_numbers(p)]
        half = _MOST_COLUMNS // 2
        return found if len(found) <= _MOST_COLUMNS else found[:half] + found[-half:]

    def _spells_numbers(self, position: int) -> bool:
        if self.kinds[position] not in "OU":
            return False
        cells = [clean(to_text(cell)) for cell in self.rows[position].iloc[:10].dropna()]
        return 2 * sum(unit_of(cell) is not None for cell in cells) > sum(map(bool, cells))

    @cached_property
    def _top(self) -> np.ndarray:
        return self._amounts_of(self.rows.iloc[:_GROUP_ROWS])

    @cached_property
    def amounts(self) -> np.ndarray:
        return self._top if len(self.rows) <= _GROUP_ROWS else self._amounts_of(self.rows)

    def _amounts_of(self, rows: pd.DataFrame) -> np.ndarray:
        columns = [self._numbers(rows[position]) for position in self.number_columns]
        return np.column_stack(columns) if columns else np.empty((len(rows), 0))

    def _numbers(self, cells: pd.Series) -> np.ndarray:
        if cells.dtype.kind in "iuf":
            return cells.to_numpy(np.float64, na_value=np.nan)
        codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
        texts = [split_unit(clean(text))[0] for text in distinct]
        values = [parse_number(text, self.decimal) for text in texts]
        return np.array([*values, np.nan])[codes]


def _close(stated: np.ndarray, computed: np.ndarray) -> np.ndarray:
    """Equal but for the rounding of a printed table."""
    return abs(stated - computed) <= np.maximum(2e-3 * abs(computed), 0.0051 * (stated % 1 > 0))


def _summed_columns(values: np.ndarray) -> np.ndarray:
    """For each row, how many columns hold the sum of all above; 0 if any holds something else."""
    filled = np.nan_to_num(values)
    above = np.cumsum(filled, axis=0) - filled
    terms = np.cumsum(filled != 0, axis=0) - (filled != 0)
    is_sum = np.isclose(values, above, rtol=1e-6, atol=0)
    fits = is_sum | np.isnan(values) | (values == values[:1])
    return (is_sum & (terms > 1) & (values != 0)).sum(axis=1) * fits.all(axis=1)
