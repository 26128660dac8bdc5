"""One sheet of a workbook as a grid of cells, without those that lie far from its table."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from python_calamine import CalamineSheet

from runner._io.cells.text import clean, to_text
from runner._io.layout import SAMPLE_ROWS, Row
from runner._io.sheet_xml import Cell, cell_name
from runner._wording import quote

_FAR_ROWS, _FAR_COLUMNS = 3, 5  # empty ones between a cell and the table
_MOST_STRAYS = 10


@dataclass(frozen=True)
class Sheet:
    """The cells of one sheet."""

    name: str
    grid: dict[int, list[Any]]  # the rows that are not empty, by their number in the sheet
    percent_rows: dict[int, tuple[int, ...]]  # by position
    strays: list[str]  # the cells that were left out, as in Z900 ('check')

    @cached_property
    def top_rows(self) -> list[Row]:
        numbers = list(self.grid)[:SAMPLE_ROWS]
        texts = {number: tuple(map(to_text, self.grid[number])) for number in numbers}
        return [Row(number, list(map(clean, own)), written=own) for number, own in texts.items()]


def read_sheet(sheet: CalamineSheet, percentages: list[Cell], skip_rows: int) -> Sheet:
    """Read one sheet of a workbook."""
    top, left = sheet.start or (0, 0)
    grid = {
        number: cells
        for number, cells in enumerate(_cells(sheet), top + 1)
        if number > skip_rows and cells.count("") < len(cells) and any(map(_is_filled, cells))
    }
    strays = _stray_cells(grid)
    named = [
        f"{cell_name((n - 1, left + p))} ({quote(to_text(grid[n][p]), 20)})" for n, p in strays
    ]
    if strays:
        grid = _without(grid, strays)
    percent_rows = defaultdict(list)
    for row, column in percentages:
        cells = grid.get(row + 1, ())
        if 0 <= column - left < len(cells) and not isinstance(cells[column - left], str):
            percent_rows[column - left].append(row + 1)
    return Sheet(sheet.name, grid, {p: tuple(rows) for p, rows in percent_rows.items()}, named)


def _is_filled(cell: object) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _cells(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged over several rows is stored only in the first, but stands for all."""
    rows = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        spanned = rows[first - top : last - top + 1] if first >= top else []
        if spanned and 0 <= column - left < len(spanned[0]):
            for cells in spanned[1:]:
                cells[column - left] = spanned[0][column - left]
    return rows


def _stray_cells(grid: dict[int, list[Any]]) -> list[tuple[int, int]]:
    """The row number and position of lone cells, well below or to the right of all the rest."""
    rows = list(grid.values())
    if len(rows) < 3:
        return []
    filled = Counter(
        {p: len(rows) - cells.count("") for p, cells in enumerate(zip(*rows, strict=True))}
    )
    width = max((p + 1 for p, cells in filled.items() if cells > 1), default=0)
    for position in sorted(+filled):
        if width <= position < width + _FAR_COLUMNS:
            width = position + 1
    beside = [(n, p) for p in +filled if p >= width for n, cells in grid.items() if cells[p] != ""]
    lone: list[int] = []
    for number in reversed(grid):
        if sum(map(_is_filled, grid[number][:width])) > 1:
            break
        lone.insert(0, number)
    else:
        return []  # a table of one column
    while lone and lone[0] - number <= _FAR_ROWS:
        number = lone.pop(0)
    below = [(n, p) for n in lone for p, cell in enumerate(grid[n][:width]) if _is_filled(cell)]
    return sorted(beside + below) if len(beside + below) <= _MOST_STRAYS else []


def _without(grid: dict[int, list[Any]], strays: list[tuple[int, int]]) -> dict[int, list[Any]]:
    for number, position in strays:
        grid[number][position] = ""
    columns = enumerate(zip(*grid.values(), strict=True))
    width = max(p + 1 for p, cells in columns if cells.count("") < len(cells))
    return {n: cells[:width] for n, cells in grid.items() if any(map(_is_filled, cells))}
