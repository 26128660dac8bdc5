"""CSV, TSV and whitespace tables: work out the layout from the top of the file."""

import re
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from runner._errors import DataError
from runner._io import dialect
from runner._io.aligned import Rewrite, find_rewrite
from runner._io.cells.date_shapes import looks_like_date
from runner._io.cells.numbers import stated_decimal
from runner._io.cells.text import clean, fold
from runner._io.delimited_body import Body, blank_spellings
from runner._io.dialect import WHITESPACE
from runner._io.files import encoding_error, open_text
from runner._io.layout import (
    SAMPLE_ROWS,
    Layout,
    Row,
    find_layout,
    sampled_positions,
    shown_decimal,
)
from runner._io.limits import MAX_LINE_BYTES, check_size
from runner._io.options import DatasetOptions
from runner._io.source import Expected, Source
from runner._notices import Notice
from runner._wording import counted, quote

_COMMENT = re.compile(r"(#+|%+|//)(\s(?!of\b)|$)")  # "# of rooms" is a column's name
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.I)
_PLAIN = {mark: re.compile(rf"[-+]?\d*[{mark}]?\d+([eE][-+]?\d+)?") for mark in ".,"}
_PLAIN_SAMPLE = 30
_SAMPLE_CHARACTERS, _FEWEST_ROWS = 1 << 18, 9  # the top of a wide table has fewer rows
_DOTTED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def open_delimited(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    """Open a text table as a Source, and find its separator and header."""
    top = _read_top(path, options, expected)
    rows = _sample_rows(top, path)
    layout = find_layout(rows, path.name, options, expected)
    if top.comments and not layout.header and options.header is None:
        layout = _with_commented_header(layout, top)
    layout = _with_row_names(layout, top, path)
    width = _table_width(layout)
    check_size(path.name, 0, width)
    decimal = stated_decimal(options) or shown_decimal(layout.body)
    dotted = frozenset() if decimal else _may_group_with_dots(layout.body, width, top.separator)
    plain = _plain_columns(layout.body, width, decimal or ".", options)
    body = Body(
        path=path,
        options=options,
        separator=top.separator,
        rewrite=top.rewrite,
        decimal=decimal or ".",
        width=width,
        first_line=layout.first_number(expected.every_row),
        predicting=expected.every_row,
        plain=frozenset(plain) - dotted,
    )
    return Source(
        label=path.name,
        header=layout.names(width),
        chunks=body.chunks,
        written=layout.written,
        row_word="line",
        typed=False,
        decimal=decimal,
        varied=frozenset(p for p, distinct in plain.items() if 2 * distinct > _PLAIN_SAMPLE),
        dotted=dotted,
        warnings=layout.warnings,
        notes=_describe(top, layout, decimal),
    )


@dataclass(frozen=True)
class _Top:
    """The first lines of the file that may belong to the table."""

    lines: list[str]
    skipped: int  # lines before them
    separator: str
    comments: list[str]  # above them; the last may name the columns
    rewrite: Rewrite | None = None  # what `lines` have been through


def _read_top(path: Path, options: DatasetOptions, expected: Expected) -> _Top:
    separator = dialect.stated_separator(options.sep) if options.sep is not None else None
    lines: list[str] = []
    comments, filled, size = [], 0, 0
    with open_text(path, options.encoding) as stream:
        skipped = sum(1 for _ in islice(stream, options.skip_rows or 0))
        for line in stream:
            if not lines and (declared := _SEPARATOR_LINE.fullmatch(line)):
                separator = separator or dialect.stated_separator(declared[1])
            elif not lines and options.skip_rows is None and (mark := _COMMENT.match(line)):
                comments.append(line[mark.end() :])
            elif lines or line.strip():
                lines.append(line)
            skipped += not lines
            filled += bool(lines and line.strip(" \t\n,;"))
            size += len(line)
            if filled > SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and filled > _FEWEST_ROWS):
                break
            if size > MAX_LINE_BYTES and lines:
                break
    if comments and not lines:
        raise DataError(
            f"Every line of {path.name} looks like a comment. If they are data, add "
            "dataset.skip_rows=0."
        )
    if lines and 4 * lines[0].count("\0") > len(lines[0]):  # UTF-16 without a byte-order mark
        raise encoding_error(path, options.encoding)
    if separator:
        return _Top(lines, skipped, separator, comments)
    return _divide(_Top(lines, skipped, dialect.infer_separator(lines), comments), expected)


def _divide(top: _Top, expected: Expected) -> _Top:
    """Look again at the separator, where it may be within the cells."""
    lines, separator = top.lines, top.separator
    named = len(expected.names) == 2 and lines and fold(lines[0]) in expected.names
    dated = separator == WHITESPACE and all(looks_like_date(clean(t)) for t in lines if t.strip())
    if dated or (
        named and not any("\t" in line for line in lines) and not _names_below(top, expected)
    ):
        return replace(top, separator="\t")
    undivided = separator == WHITESPACE or not any(separator in line for line in lines[-2:])
    if undivided and (rewrite := find_rewrite(lines)):
        return _Top(list(map(rewrite, lines)), top.skipped, "\t", top.comments, rewrite)
    return top


def _names_below(top: _Top, expected: Expected) -> bool:
    """Whether a later line has a known name, so that the first is only a title."""
    cells = chain.from_iterable(line.split(top.separator) for line in top.lines[1:])
    return not expected.names.isdisjoint(fold(cell.strip('"\n')) for cell in cells)


def _sample_rows(top: _Top, path: Path) -> list[Row]:
    rows, lines, number = [], iter(top.lines), top.skipped + 1
    for line in lines:
        place = f"Line {number} of {path.name}"
        cells, taken = dialect.read_record(line, lines, top.separator, place)
        check_size(path.name, 0, len(cells))
        joined = "".join(cells)
        written = tuple(cells)
        if " " in joined or not (joined.isascii() and joined.isprintable()):
            cells = [clean(cell) for cell in cells]
        if any(cells):
            rows.append(Row(number, cells, len(taken), written))
        number += len(taken)
    return rows


def _with_commented_header(layout: Layout, top: _Top) -> Layout:
    cells = [clean(cell) for cell in next(dialect.split_lines(top.comments[-1:], top.separator))]
    if len(cells) != len(layout.body[0].cells) or not all(cells):
        return layout
    return replace(layout, header=Row(top.skipped, cells))


def _with_row_names(layout: Layout, top: _Top, path: Path) -> Layout:
    """R's write.table leaves the column of row names out of the header."""
    header, body = layout.header, layout.body
    if header is None or any(len(row.cells) != len(header.cells) + 1 for row in body):
        return layout
    labels = [row.cells[0] for row in body]
    counted = any(labels == [str(first + n) for n in range(len(body))] for first in (0, 1))
    quoted = top.lines[body[0].number - top.skipped - 1].startswith('"')
    is_labels = counted or (quoted and len(set(labels)) == len(labels))
    if len(body) < 5 or not is_labels or not any(row.cells[-1] for row in body):
        return layout
    warning = Notice("header_one_short", path.name)
    named = header._replace(cells=["", *header.cells], written=("", *header.written))
    return replace(layout, header=named, warnings=(*layout.warnings, warning))


def _table_width(layout: Layout) -> int:
    widths = [len(row.cells) for row in layout.body]
    if layout.header is None:
        return dialect.usual_width(widths)
    # Rows that disagree with the header are named as they are read.
    named = max(position for position, name in enumerate(layout.header.cells, 1) if name)
    return max(named, min(len(layout.header.cells), dialect.usual_width(widths)))


def _plain_columns(
    body: list[Row], width: int, decimal: str, options: DatasetOptions
) -> dict[int, int]:
    """The columns that start with ordinary numbers, and how many distinct ones each shows."""
    blanks = set(blank_spellings(options))
    sampled = sampled_positions(width)
    # pandas tries the others too, and a column that is not plain is read again.
    plain = dict.fromkeys(set(range(width)).difference(sampled), 0)
    for position in sampled:
        cells = {row.cells[position] for row in body[:_PLAIN_SAMPLE] if position < len(row.cells)}
        if all(map(_PLAIN[decimal].fullmatch, cells - blanks)):
            plain[position] = len(cells)
    return plain


def _may_group_with_dots(body: list[Row], width: int, separator: str) -> frozenset[int]:
    """The columns whose 1.234 may be over a thousand, in a file that shows no decimal mark."""
    doubtful = set()
    has_dots = any("." in "".join(row.cells) for row in body)
    for position in range(width) if has_dots else ():
        cells = [row.cells[position] for row in body if position < len(row.cells)]
        dotted = list(filter(_DOTTED.fullmatch, cells))
        # A program that writes 12.500 for 12.5 would not write 980 beside it.
        uneven = any(cell.endswith("0") for cell in dotted) and any(map(str.isdecimal, cells))
        if dotted and (separator == ";" or uneven):
            doubtful.add(position)
    return frozenset(doubtful)


def _describe(top: _Top, layout: Layout, decimal: str | None) -> tuple[str, ...]:
    separator = dialect.SEPARATOR_NAMES.get(top.separator, quote(top.separator))
    unusual = {
        f"separated by {'spaces' if top.rewrite else separator}": top.separator != ",",
        "decimal commas": decimal == ",",
        "no header": layout.header is None,
        f"{counted(len(top.comments), 'comment line')} at the top": bool(top.comments),
    }
    found = [phrase for phrase, applies in unusual.items() if applies]
    return (f"File: {', '.join(found)}",) if found else ()
