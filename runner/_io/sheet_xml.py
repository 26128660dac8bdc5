"""What calamine does not tell of a workbook: a sheet's extent, and its cells shown in percent."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from runner._errors import DataError
from runner._io.limits import expands_too_much

Cell = tuple[int, int]  # row and column, from 0

# calamine holds the whole rectangle round a sheet's cells, and aborts if memory runs out.
_MOST_BLANK_CELLS = 5_000_000
_BLANKS_FOR_EACH_CELL = 20
_FILLED = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>(?!</)')
_LETTERS = re.compile(rb' r="([A-Z]+)\d')
_ROW = re.compile(rb'row [^<>]*?\br="(\d{1,9})"')
_BUILT_IN_PERCENT = {"9", "10"}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}%s"


def cell_name(cell: Cell) -> str:
    """Return a cell's address, such as B3."""
    letters, number = "", cell[1] + 1
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{cell[0] + 1}"


def check_archive(archive: zipfile.ZipFile, label: str) -> None:
    """Raise DataError if a workbook unpacks to more than we take."""
    members = archive.infolist()
    packed, unpacked = sum(m.compress_size for m in members), sum(m.file_size for m in members)
    if expands_too_much(packed, unpacked):
        raise DataError(
            f"{label} unpacks to {unpacked >> 20:,} MB, far more than a workbook of its size can "
            "hold. Save the sheet as CSV."
        )


def inspect_sheet(archive: zipfile.ZipFile, sheet: str, label: str) -> list[Cell]:
    """The cells shown in percent. Refuses a sheet with a cell too far away to be loaded."""
    names = archive.namelist()
    if "content.xml" in names:
        return list(_ods_percentages(archive.read("content.xml"), sheet))
    if "xl/workbook.xml" not in names:
        return []
    xml = archive.read(_sheet_member(archive, sheet))
    _check_extent(xml, label)
    styles = _percent_styles(archive) if "xl/styles.xml" in names else []
    if not styles:
        return []
    styled = re.compile(rb'<(?:\w+:)?c(?=[^<>]*\ss="(?:%b)")' % b"|".join(styles))
    found = (_FILLED.match(xml, tag.start()) for tag in styled.finditer(xml))
    return [_cell(*match.groups()) for match in found if match]


def _cell(letters: bytes, row: bytes) -> Cell:
    column = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters[::-1]))
    return int(row) - 1, column - 1


def _check_extent(xml: bytes, label: str) -> None:
    allowed = _MOST_BLANK_CELLS + _BLANKS_FOR_EACH_CELL * xml.count(b"c>")
    width = max((_cell(letters[:4], b"1")[1] for letters in set(_LETTERS.findall(xml))), default=0)
    if (width + 1) * max(map(int, _ROW.findall(xml)), default=1 << 20) <= allowed:
        return
    # Cells that have only a format do not count.
    cells = [_cell(*match.groups()) for match in _FILLED.finditer(xml)] or [(0, 0)]
    rows, columns = zip(*cells, strict=True)
    if (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1) > allowed:
        row, column = sorted(rows)[len(rows) // 2], sorted(columns)[len(columns) // 2]
        farthest = max(cells, key=lambda at: abs(at[0] - row) + 64 * abs(at[1] - column))
        raise DataError(
            f"Cell {cell_name(farthest)} of {label} lies so far from the table that the sheet is "
            "too large to read. Delete that cell and save the workbook."
        )


def _sheet_member(archive: zipfile.ZipFile, sheet: str) -> str:
    book, links = (
        ElementTree.fromstring(archive.read(name))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    entry = {each.get("name"): each for each in book.iterfind(".//{*}sheet")}[sheet]
    ids = [value for key, value in entry.items() if key.endswith("}id")]
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[0]]
    path = target if target.startswith("xl/") else posixpath.join("xl", target)
    return {name.lower(): name for name in archive.namelist()}[path.lstrip("/").lower()]


def _percent_styles(archive: zipfile.ZipFile) -> list[bytes]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERALS.sub("", each.get("formatCode", ""))
    }
    listed = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return [b"%d" % index for index, style in listed if style.get("numFmtId") in formats]


def _ods_percentages(xml: bytes, sheet: str) -> Iterator[Cell]:
    def repeats(element: ElementTree.Element, of: str) -> int:
        return int(element.get(_ODS % ("table", f"number-{of}-repeated"), 1))

    tables = ElementTree.fromstring(xml).iterfind(".//{*}table") if b'"percentage"' in xml else ()
    for table in (each for each in tables if each.get(_ODS % ("table", "name")) == sheet):
        top = 0
        for row in table.iterfind(".//{*}table-row"):
            left, rows = 0, range(top, top + repeats(row, "rows"))
            for cell in row:
                columns = range(left, left + repeats(cell, "columns"))
                if cell.get(_ODS % ("office", "value-type")) == "percentage":
                    yield from ((r, c) for r in rows for c in columns)
                left = columns.stop
            top = rows.stop
