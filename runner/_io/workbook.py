"""Excel and OpenDocument workbooks: choose the sheet, and find the table on it."""

import zipfile
import zlib
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from runner._errors import DataError, did_you_mean
from runner._io.cells.text import clean, fold
from runner._io.layout import Row, find_layout, shown_decimal
from runner._io.options import DatasetOptions
from runner._io.sheet import Sheet, read_sheet
from runner._io.sheet_xml import check_archive, inspect_sheet
from runner._io.source import Expected, Source
from runner._notices import Notice
from runner._wording import abridge, quote, setting

_DAMAGE = (
    *(CalamineError, OSError, EOFError, zipfile.BadZipFile, zlib.error),
    *(SyntaxError, LookupError, ValueError, RuntimeError, OverflowError),
)


def open_workbook(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    """Open the sheet that holds the table as a Source."""
    with _explained(path), path.open("rb") as file:
        sheets, several = _read_sheets(file, path.name, options)
    sheet, warnings = _choose_sheet(sheets, path.name, expected)
    label = f"sheet {quote(sheet.name)} of {path.name}" if several else path.name
    if sheet.strays:
        warnings.append(Notice("stray_cells", label, {"cells": list(sheet.strays)}))
    layout = find_layout(sheet.top_rows, label, options, expected)
    first = layout.first_number(expected.every_row)
    body = {number: cells for number, cells in sheet.grid.items() if number >= first}
    rows = pd.DataFrame(list(body.values()), index=list(body), dtype=object)
    if expected.every_row:
        rows = rows.reindex(range(first, max(body) + 1))
    texts = [
        Row(row.number, [clean(cell) for cell in body[row.number] if isinstance(cell, str)])
        for row in layout.body
    ]

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        yield rows.where(rows != "", None).infer_objects()

    return Source(
        label=label,
        header=layout.names(rows.shape[1]),
        chunks=chunks,
        written=layout.written,
        typed=False,  # a sheet stores every number as a float, and often as text
        decimal=shown_decimal(texts),
        percent_rows=sheet.percent_rows,
        warnings=(*warnings, *layout.warnings),
        notes=(f"Sheet: {sheet.name}",) if several else (),
    )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise DataError(
            f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx, "
            "without a password; if it is really text, rename it to .csv."
        ) from error


def _read_sheets(file: BinaryIO, label: str, options: DatasetOptions) -> tuple[list[Sheet], bool]:
    """The sheet asked for, or else the visible ones; and whether the workbook has several."""
    archive = zipfile.ZipFile(file) if file.read(2) == b"PK" else None
    if archive:
        check_archive(archive, label)
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if options.sheet is not None:
        names = [_named_sheet(book.sheet_names, options.sheet, label)]
    sheets = []
    for name in names:
        percentages = (
            inspect_sheet(archive, name, f"sheet {quote(name)} of {label}") if archive else []
        )
        sheets.append(read_sheet(book.get_sheet_by_name(name), percentages, options.skip_rows or 0))
    return sheets, len(book.sheet_names) > 1


def _choose_sheet(
    sheets: list[Sheet], label: str, expected: Expected
) -> tuple[Sheet, list[Notice]]:
    """The first table of data with the expected columns, and a Notice of any others."""
    if len(sheets) == 1:
        return sheets[0], []
    filled = [sheet for sheet in sheets if sheet.grid]
    if not filled:
        raise DataError(f"{label} is empty.")
    tables = [sheet for sheet in filled if _is_table(sheet)] or filled
    tables = [sheet for sheet in tables if _has_names(sheet, expected)] or tables
    data = [sheet for sheet in tables if not any(_describes(sheet, t) for t in tables)] or tables
    chosen, *others = data
    names = _column_names(chosen)
    if twins := [s for s in others if 2 * len(names & _column_names(s)) > len(names)]:
        raise DataError(
            f"The sheets {abridge(quote(sheet.name) for sheet in [chosen, *twins])} "
            f"of {label} have "
            f"the same columns. Choose one, as in {setting('dataset.sheet', chosen.name)}, or put "
            "their rows on one sheet."
        )
    facts = {"chosen": chosen.name, "others": [sheet.name for sheet in others]}
    return chosen, [Notice("sheet_chosen", label, facts)] if others else []


def _column_names(sheet: Sheet) -> set[str]:
    header = max(sheet.top_rows[:10], key=lambda row: row.distinct)
    return {fold(cell) for cell in sheet.grid[header.number] if isinstance(cell, str)} - {""}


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


def _is_table(sheet: Sheet) -> bool:
    return sum(row.filled > 1 for row in sheet.top_rows) > 1


def _has_names(sheet: Sheet, expected: Expected) -> bool:
    return any(expected.names.intersection(map(fold, row.cells)) for row in sheet.top_rows)


def _describes(sheet: Sheet, other: Sheet) -> bool:
    """Whether a sheet has the other's column names down a column, or over a few rows of words."""
    if sheet is other:
        return False
    names = _column_names(other)
    rows = [row.cells for row in sheet.top_rows]
    lines = list(zip(*rows, strict=True))
    wordy = all(isinstance(cell, str) for cells in sheet.grid.values() for cell in cells)
    if wordy and len(rows) <= 5 and len(other.grid) > 2 * len(rows):
        lines += map(tuple, rows)
    listed = max(len(names.intersection(map(fold, cells))) for cells in lines)
    return listed > 1 and 2 * listed >= min(len(names), len(sheet.grid) - 1)
