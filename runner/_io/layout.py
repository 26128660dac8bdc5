"""Find the header and the first data row among the top rows of a text file or a sheet."""

import re
import statistics
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from runner._errors import DataError
from runner._io.cells.date_shapes import looks_like_date
from runner._io.cells.numbers import fitting_decimals, parse_number, unit_of
from runner._io.cells.text import fold, label_key, means_no_value
from runner._io.options import DatasetOptions
from runner._io.source import Expected
from runner._notices import Notice, Private
from runner._wording import quote

SAMPLE_ROWS = 100
_SAMPLE_COLUMNS = 200
_NARROW_COLUMNS = 1000
_MOST_TITLES = 30
_YEAR = re.compile(r"(1[5-9]|2[01])\d\d")


class Row(NamedTuple):
    """One of the top rows of a table."""

    number: int  # from 1, as an editor or a spreadsheet shows it
    cells: list[str]  # cleaned
    lines: int = 1  # a quoted cell can run over several
    written: tuple[str, ...] = ()  # the cells before cleaning

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def distinct(self) -> int:
        return len(set(self.cells) - {""})

    @property
    def excerpt(self) -> str:
        return quote(", ".join(filter(None, self.cells)), 40)


@dataclass(frozen=True)
class Layout:
    """Which of the top rows is the header, and which are data."""

    header: Row | None
    body: list[Row]  # the sample's data rows
    warnings: tuple[Notice, ...]
    above: Row | None  # the header, or the units under it

    def first_number(self, with_empty_rows: bool) -> int:
        """The number of the first data row."""
        if with_empty_rows and self.above:
            return self.above.number + self.above.lines
        return self.body[0].number

    @property
    def written(self) -> tuple[str, ...]:
        return self.header.written if self.header else ()

    def names(self, width: int) -> tuple[str, ...]:
        cells = self.header.cells if self.header else []
        return tuple((cells + [""] * width)[:width])


def find_layout(rows: list[Row], label: str, options: DatasetOptions, expected: Expected) -> Layout:
    """`rows` are the first rows that are not empty, after any that the user asked to skip."""
    if not rows:
        raise DataError(f"{label} is empty{' after dataset.skip_rows' * bool(options.skip_rows)}.")
    evidence = _Evidence(_narrowed(rows), options, expected)
    start = 0 if options.skip_rows is not None else evidence.table_start()
    has_header = options.header
    if has_header is None:
        has_header = evidence.is_header(start, label)
    body = rows[start + has_header :]
    header = above = rows[start] if has_header else None
    warnings = []
    if start:
        warnings.append(
            Notice("titles_skipped", label, {"lines": start, "first": Private(rows[0].excerpt)})
        )
    if has_header and len(body) > 1 and evidence.is_units(start + 1):
        facts = {"row": body[0].number, "cells": Private(body[0].excerpt)}
        warnings.append(Notice("units_row_skipped", label, facts))
        above, *body = body
    if not body:
        raise DataError(f"{label} has a header but no data rows.")
    return Layout(header, body, tuple(warnings), above)


def sampled_positions(width: int) -> list[int]:
    """The columns that are looked at closely: all, or those at the two ends of a wide table."""
    return sorted({*range(width)[:_SAMPLE_COLUMNS], *range(width)[-_SAMPLE_COLUMNS:]})


def _narrowed(rows: list[Row]) -> list[Row]:
    width = max(len(row.cells) for row in rows)
    if width <= _NARROW_COLUMNS:
        return rows
    kept = sampled_positions(width)
    return [row._replace(cells=[row.cells[p] for p in kept if p < len(row.cells)]) for row in rows]


def shown_decimal(body: list[Row]) -> str | None:
    """The decimal mark of the numbers that can be read in only one way, if they agree."""
    cells = {cell for row in body for cell in row.cells[:_SAMPLE_COLUMNS]}
    if not any("," in cell for cell in cells):
        return "." if any(fitting_decimals(cell) == "." for cell in cells) else None
    marks = {fitting_decimals(cell) for cell in cells} & {".", ","}
    return marks.pop() if len(marks) == 1 else None


@lru_cache(maxsize=4096)
def _is_value(cell: str) -> bool:
    return unit_of(cell) is not None or looks_like_date(cell)


def _is_series(row: Row) -> bool:
    """Whether the row's numbers, three or more, rise in even steps."""
    numbers = np.array([parse_number(cell, ".") for cell in row.cells])
    steps = np.diff(numbers[abs(numbers) < 1e15])
    return len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.05)


def _are_years(cells: list[str]) -> bool:
    """Whether the cells are two years or more, in rising or falling order."""
    in_order = sorted(set(cells)) in (cells, cells[::-1])
    return len(cells) > 1 and in_order and all(map(_YEAR.fullmatch, cells))


class _Evidence:
    """How the top rows compare with the rows further down, which are surely data."""

    def __init__(self, rows: list[Row], options: DatasetOptions, expected: Expected) -> None:
        self.rows, self.options, self.expected = rows, options, expected
        self.markers = set(options.missing or ())
        lower = rows[len(rows) // 2 :][-20:]
        self.usual_fill = statistics.median_low(row.filled for row in lower)
        self.width = statistics.median_high(len(row.cells) for row in lower)
        self.value_columns = [p for p in range(self.width) if self._holds_values(lower, p)]
        self.year_rows = {
            row.number for row in rows[:_MOST_TITLES] if self._names_years(row, lower)
        }

    def _cells(self, rows: list[Row], position: int) -> list[str]:
        cells = (row.cells[position] for row in rows if position < len(row.cells))
        return [cell for cell in cells if not means_no_value(cell) and cell not in self.markers]

    def _holds_values(self, rows: list[Row], position: int) -> bool:
        cells = self._cells(rows, position)
        return 2 * sum(map(_is_value, cells)) > len(cells)

    def _names_years(self, row: Row, lower: list[Row]) -> bool:
        """Whether the row's numbers are years in order, as those of the rows below it are not."""
        if not _are_years(cells := self._values(row)):
            return False
        below = [self._values(other) for other in lower if other.number > row.number]
        if not below or any(map(_are_years, below)):
            return False
        # In a column of amounts near 2000, a few can be in order by chance.
        steps = set(np.diff(list(map(int, cells))).tolist())
        alike = any(_YEAR.fullmatch(cell) for others in below for cell in others)
        return (
            not alike
            or steps <= {1, -1}
            or (len(cells) > 2 and steps in ({5}, {10}))
            or len(cells) > 7
        )

    def _values(self, row: Row) -> list[str]:
        return [cell for cell in row.cells if _is_value(cell)]

    def _votes(self, row: Row) -> tuple[int, int]:
        """How many words and how many values the row has in the columns of numbers and dates."""
        cells = [cell for p in self.value_columns for cell in self._cells([row], p)]
        values = 0 if row.number in self.year_rows else sum(map(_is_value, cells))
        return len(cells) - values, values

    def _known_names(self, row: Row) -> int:
        return len(self.expected.names.intersection(map(fold, row.cells)))

    def _is_data(self, row: Row) -> bool:
        words, values = self._votes(row)
        return values > words and row.filled >= self.usual_fill

    def table_start(self) -> int:
        """The index of the header, or of the first data row where there is no header."""
        top = list(takewhile(lambda row: not self._is_data(row), self.rows))
        headers = [row for row in top if self._could_be_header(row)]
        if headers and self.options.header is not False:
            best = max(headers, key=lambda row: (self._known_names(row), row.distinct))
            return self.rows.index(best)
        return next((i for i, row in enumerate(self.rows) if not self._is_title(row)), 0)

    def _could_be_header(self, row: Row) -> bool:
        words, values = self._votes(row)
        return words > 0 and words >= values and 2 * row.filled > self.usual_fill

    def _is_title(self, row: Row) -> bool:
        if len(row.cells) < self.width:
            return 2 * len(row.cells) <= self.width
        if self._votes(row)[1] or self._known_names(row) or self.expected.header is False:
            return False
        return row.filled == 1 and bool(row.cells[0]) and self.usual_fill > 1

    def is_header(self, index: int, label: str) -> bool:
        row, below = self.rows[index], self.rows[index + 1 :]
        words, values = self._votes(row)
        if self._known_names(row) or (words and not values):
            return True
        labels, recurring = self._labels(row, below)
        if not values:
            return self.expected.header is not False and 2 * recurring < labels
        if len(first := row.cells[:_SAMPLE_COLUMNS]) > 2 and first == list(
            map(str, range(len(first)))
        ):
            return True  # as pandas names columns that have no names
        if recurring:
            return False
        if not any(unit_of(cell) == "" or looks_like_date(cell) for cell in row.cells) and words:
            return True  # names such as 3_poly or 1st only look like numbers with a unit
        # Years or wavelengths can be names too.
        series = _is_series(row)
        if words > values or (words and series):
            return True
        if words or (series and labels and len(below) > 1):
            raise DataError(
                f"Row {row.number} of {label} ({row.excerpt}) could hold either names or data. "
                "Add dataset.header=true or dataset.header=false."
            )
        return False

    def _labels(self, row: Row, below: list[Row]) -> tuple[int, int]:
        """How many labels the row has in the other columns, and how many of those come again."""
        positions = set(range(len(row.cells))).difference(self.value_columns)
        recurs = [
            label_key(cell) in map(label_key, self._cells(below, position))
            for position in sorted(positions)[:_SAMPLE_COLUMNS]
            for cell in self._cells([row], position)
        ]
        return len(recurs), sum(recurs)

    def is_units(self, index: int) -> bool:
        row = self.rows[index]
        words, values = self._votes(row)
        if values or not words:
            return False
        # Words in every number column can also be a row of data with its own missing marker.
        labels, recurring = self._labels(row, self.rows[index + 1 :])
        return not recurring and (not labels or words > 1)
