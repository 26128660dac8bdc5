"""Warnings about new rows that hold what training never saw."""

from collections import Counter, defaultdict

from runner._data.new_rows import NewRows
from runner._wording import counted, merge_alike, quote


class UnseenValues:
    """A running count, over chunks of rows, of the values that training never saw.

    It `is_silent` for a model that deals with such values in its own way.
    """

    def __init__(self, is_silent: bool = False) -> None:
        self._is_silent = is_silent
        self._unseen: dict[str, Counter[str]] = defaultdict(Counter)
        self._unseen_rows: Counter[str] = Counter()
        self._missing: Counter[str] = Counter()

    def add(self, rows: NewRows) -> None:
        for column, counts in rows.unseen.items():
            self._unseen_rows[column] += counts.total()
            self._unseen[column] = Counter(dict((self._unseen[column] + counts).most_common(3)))
        self._missing.update(rows.newly_missing)

    def warnings(self) -> list[str]:
        unseen = [
            f"{quote(column)} has unseen categories in {counted(rows, 'row')} (such as "
            f"{', '.join(map(quote, self._unseen[column]))}); they count as missing."
            for column, rows in (+self._unseen_rows).items()
        ]
        missing = [
            f"{quote(column)} is missing in {counted(rows, 'row')} but never was in training; "
            "linear models fill in the usual value, and trees follow the larger branch."
            for column, rows in (+self._missing).items()
        ]
        return [] if self._is_silent else merge_alike(unseen + missing)
