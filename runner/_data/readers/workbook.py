"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from runner._data.options import DatasetOptions
from runner._data.readers.layout import SAMPLE_ROWS, Row, find_layout, shown_decimal
from runner._data.readers.source import Expected, Source
from runner._data.values.text import clean, fold, to_text
from runner._data.wording import abridge, quote
from runner._errors import DataError, did_you_mean

Grid = dict[int, list[Any]]  # the rows that are not empty, by their number in the sheet


def open_workbook(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet, grid, warnings = _choose_sheet(book, path.name, options, expected)
    except (CalamineError, OSError) as error:
        raise DataError(
            f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx, "
            "without a password; if it is really text, rename it to .csv."
        ) from error
    label = path.name if len(book.sheet_names) == 1 else f"sheet {quote(sheet)} of {path.name}"
    layout = find_layout(_top_rows(grid), label, options, expected)
    first = layout.first_number(expected.every_row)
    body = {number: cells for number, cells in grid.items() if number >= first}
    rows = pd.DataFrame(list(body.values()), index=list(body), dtype=object)
    if expected.every_row:
        rows = rows.reindex(range(first, max(body) + 1))
    texts = [
        Row(row.number, [clean(cell) for cell in grid[row.number] if isinstance(cell, str)])
        for row in layout.body
    ]

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        yield rows.where(rows != "", None).infer_objects()

    return Source(
        label=label,
        header=layout.names(rows.shape[1]),
        chunks=chunks,
        typed=False,  # a sheet stores every number as a float, and often as text
        decimal=shown_decimal(texts),
        warnings=(*warnings, *layout.warnings),
        notes=(f"Sheet: {sheet}",) if len(book.sheet_names) > 1 else (),
    )


def _choose_sheet(
    book: CalamineWorkbook, label: str, options: DatasetOptions, expected: Expected
) -> tuple[str, Grid, list[str]]:
    """The sheet asked for; else the first with the expected columns; else the first table."""
    if options.sheet is not None:
        name = _named_sheet(book.sheet_names, options.sheet, label)
        return name, _read_grid(book, name, options), []
    grids = {
        sheet.name: _read_grid(book, sheet.name, options)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }
    filled = [name for name, grid in grids.items() if grid]
    if not filled:
        raise DataError(f"{label} is empty.")
    tables = [name for name in filled if _is_table(grids[name])] or filled
    tables = [name for name in tables if _has_names(grids[name], expected)] or tables
    warnings = []
    if len(tables) > 1:
        warnings.append(
            f"Read sheet {quote(tables[0])} of {label} and not "
            f"{abridge(map(quote, tables[1:]))}; set dataset.sheet to choose another."
        )
    return tables[0], grids[tables[0]], warnings


def _named_sheet(names: list[str], sheet: str | int, label: str) -> str:
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return names[sheet]
    for name in names:
        if fold(name) == fold(str(sheet)):
            return name
    raise DataError(
        f"dataset.sheet names {quote(sheet)}, but {label} has no such sheet."
        f"{did_you_mean(str(sheet), names)} Its sheets are: {abridge(names, 20)}."
    )


def _read_grid(book: CalamineWorkbook, name: str, options: DatasetOptions) -> Grid:
    sheet = book.get_sheet_by_name(name)
    first = sheet.start[0] + 1 if sheet.start else 1
    return {
        number: cells
        for number, cells in enumerate(_cells(sheet), first)
        if number > (options.skip_rows or 0)
        and any(not isinstance(cell, str) or cell.strip() for cell in cells)
    }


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


def _top_rows(grid: Grid) -> list[Row]:
    numbers = list(grid)[:SAMPLE_ROWS]
    return [Row(number, [clean(to_text(cell)) for cell in grid[number]]) for number in numbers]


def _is_table(grid: Grid) -> bool:
    return sum(row.filled > 1 for row in _top_rows(grid)) > 1


def _has_names(grid: Grid, expected: Expected) -> bool:
    return any(expected.names.intersection(map(fold, row.cells)) for row in _top_rows(grid))
