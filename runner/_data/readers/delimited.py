"""CSV, TSV and whitespace tables.

pandas parses the rows. It pads a short row and can cut a long one without a word, and it does
not number lines, so the lines pass through a check of their width on the way to it.
"""

import csv
import io
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from runner._data.options import DatasetOptions
from runner._data.readers import dialect
from runner._data.readers.files import encoding_error, open_text
from runner._data.readers.layout import SAMPLE_ROWS, Layout, Row, find_layout, shown_decimal
from runner._data.readers.source import Expected, Source
from runner._data.values.numbers import stated_decimal
from runner._data.values.text import USUAL_MARKERS, clean
from runner._data.wording import count, quote
from runner._errors import DataError

CHUNK_CHARACTERS = 1 << 23

_COMMENT = re.compile(r"(#+|%+|//)(\s|$)")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.I)
_BLANKS = ["", *USUAL_MARKERS]
_PLAIN = {mark: re.compile(rf"[-+]?\d*[{mark}]?\d+([eE][-+]?\d+)?") for mark in ".,"}
# Before 3.1, pandas can get the last digit of a number wrong unless it is asked not to.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def open_delimited(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    top = _read_top(path, options)
    rows = _sample_rows(top, path)
    layout = find_layout(rows, path.name, options, expected)
    if top.comment and not layout.header and options.header is None:
        layout = _with_commented_header(layout, top)
    width = _table_width(layout, path.name)
    decimal = stated_decimal(options) or shown_decimal(layout.body)
    # A comma inside a field of a comma-separated file is in quotes, where it proves little.
    parsed_decimal = "." if top.separator == "," else decimal or "."
    plain = _plain_columns(layout.body, width, parsed_decimal)
    if stated_decimal(options) not in (None, parsed_decimal):
        plain = frozenset()
    body = _Body(path, options, top.separator, parsed_decimal, width, layout.body[0].number, plain)
    return Source(
        label=path.name,
        header=layout.names(width),
        chunks=body.chunks,
        row_word="line",
        typed=False,
        decimal=decimal,
        warnings=layout.warnings,
        notes=_describe(top, layout, decimal),
    )


@dataclass(frozen=True)
class _Top:
    """The first lines of the file that may belong to the table."""

    lines: list[str]
    skipped: int  # lines before them
    separator: str
    comment: str  # the last comment line above them, which may name the columns


def _read_top(path: Path, options: DatasetOptions) -> _Top:
    separator = dialect.stated_separator(options.sep) if options.sep is not None else None
    lines: list[str] = []
    comment, filled = "", 0
    with open_text(path, options.encoding) as stream:
        skipped = sum(1 for _ in islice(stream, options.skip_rows or 0))
        for line in stream:
            if not lines and (declared := _SEPARATOR_LINE.fullmatch(line)):
                separator = separator or dialect.stated_separator(declared[1])
            elif not lines and options.skip_rows is None and (mark := _COMMENT.match(line)):
                comment = line[mark.end() :]
            elif lines or line.strip():
                lines.append(line)
            skipped += not lines
            filled += bool(lines and line.strip(" \t\n,;"))
            if filled > SAMPLE_ROWS:
                break
    if comment and not lines:
        raise DataError(
            f"Every line of {path.name} looks like a comment. If they are data, add "
            "dataset.skip_rows=0."
        )
    if lines and 4 * lines[0].count("\0") > len(lines[0]):  # UTF-16 without a byte-order mark
        raise encoding_error(path, options.encoding)
    return _Top(lines, skipped, separator or dialect.infer_separator(lines), comment)


def _sample_rows(top: _Top, path: Path) -> list[Row]:
    rows, lines = [], enumerate(top.lines, top.skipped + 1)
    for number, line in lines:
        cells, _ = _read_record(line, lines, top.separator, number, path)
        if any(cells := [clean(cell) for cell in cells]):
            rows.append(Row(number, cells))
    return rows[:SAMPLE_ROWS]  # the last row may be cut short inside a quoted field


def _read_record(
    line: str, rest: Iterator[tuple[int, str]], separator: str, number: int, path: Path
) -> tuple[list[str], list[str]]:
    """The fields and the lines of one row, which runs on if a quoted field has a line break."""
    taken = [line]

    def run_on() -> Iterator[str]:
        for _, following in rest:
            taken.append(following)
            yield following

    try:
        return next(dialect.split_lines(chain([line], run_on()), separator), []), taken
    except csv.Error as error:
        raise _quote_error(number, path) from error


def _quote_error(number: int, path: Path) -> DataError:
    return DataError(
        f"Line {number} of {path.name} opens a quote that is not closed, or has a field of over "
        f'{csv.field_size_limit():,} characters. Correct the line; inside quotes, write " as "".'
    )


def _with_commented_header(layout: Layout, top: _Top) -> Layout:
    cells = [clean(cell) for cell in next(dialect.split_lines([top.comment], top.separator), [])]
    if len(cells) != len(layout.body[0].cells):
        return layout
    return Layout(Row(top.skipped, cells), layout.body, layout.warnings)


def _table_width(layout: Layout, label: str) -> int:
    widths = [len(row.cells) for row in layout.body]
    if layout.header is None:
        return dialect.usual_width(widths)
    # Rows that disagree with the header are named as they are read.
    named = max(position for position, name in enumerate(layout.header.cells, 1) if name)
    return max(named, min(len(layout.header.cells), dialect.usual_width(widths)))


def _plain_columns(body: list[Row], width: int, decimal: str) -> frozenset[int]:
    """The columns that start with ordinary numbers, which pandas converts quickly."""
    plain = set()
    for position in range(width):
        cells = {row.cells[position] for row in body[:20] if position < len(row.cells)}
        if all(map(_PLAIN[decimal].fullmatch, cells.difference(_BLANKS))):
            plain.add(position)
    return frozenset(plain)


def _describe(top: _Top, layout: Layout, decimal: str | None) -> tuple[str, ...]:
    separator = dialect.SEPARATOR_NAMES.get(top.separator, quote(top.separator))
    unusual = {
        f"separated by {separator}": top.separator != ",",
        "decimal commas": decimal == ",",
        "no header": layout.header is None,
    }
    found = [phrase for phrase, applies in unusual.items() if applies]
    return (f"File: {', '.join(found)}",) if found else ()


@dataclass(frozen=True)
class _Body:
    """The data rows of a file whose layout is known."""

    path: Path
    options: DatasetOptions
    separator: str
    decimal: str
    width: int
    first_line: int
    plain: frozenset[int]

    def chunks(self, as_text: Set[int]) -> Iterator[pd.DataFrame]:
        with open_text(self.path, self.options.encoding) as stream:
            lines = islice(enumerate(stream, 1), self.first_line - 1, None)
            while (batch := self._next_batch(lines))[0]:
                yield self._parse(*batch, self.plain - as_text)

    def _next_batch(self, lines: Iterator[tuple[int, str]]) -> tuple[list[int], list[str]]:
        """The line numbers and the text of the next rows that are not empty."""
        numbers, records, size = [], [], 0
        separator, marks = self.separator, self.width - 1
        spaced, padding = separator == dialect.WHITESPACE, f" \t\n\xa0\0\x1a{separator}"
        for number, line in lines:
            if line[0] in padding and not line.strip(padding):
                continue
            if '"' in line or (len(line.split()) - 1 if spaced else line.count(separator)) != marks:
                line = self._checked_record(number, line, lines)
                if not line:
                    continue
            numbers.append(number)
            records.append(line)
            size += len(line)
            if size > CHUNK_CHARACTERS:
                break
        return numbers, records

    def _checked_record(self, number: int, line: str, rest: Iterator[tuple[int, str]]) -> str:
        cells, taken = _read_record(line, rest, self.separator, number, self.path)
        if len(taken) > 1 or (cells and cells[-1].endswith("\n")):
            try:  # a quote left open swallows the rows after it
                list(dialect.split_lines(taken, self.separator, strict=True))
            except csv.Error as error:
                raise _quote_error(number, self.path) from error
        if not any(map(str.strip, cells)):
            return ""
        if len(cells) < self.width or any(map(str.strip, cells[self.width :])):
            raise DataError(
                f"Line {number} of {self.path.name} has {count(len(cells), 'field')} where the "
                f"table has {self.width}: {quote(line.strip())}. Correct or delete the line. If "
                "the whole file is misread, set dataset.sep or dataset.skip_rows."
            )
        return "".join(taken)

    def _parse(self, numbers: list[int], records: list[str], plain: Set[int]) -> pd.DataFrame:
        positions = list(range(self.width))
        try:
            rows = pd.read_csv(
                io.BytesIO("".join(records).replace("\0", "").encode()),
                sep=r"\s+" if self.separator == dialect.WHITESPACE else self.separator,
                header=None,
                names=positions,
                usecols=positions,
                index_col=False,
                dtype={position: object for position in positions if position not in plain},
                keep_default_na=False,
                na_values=dict.fromkeys(plain, _BLANKS),
                decimal=self.decimal,
                skipinitialspace=True,
                low_memory=False,
                **_EXACT,
            )
            return rows.set_axis(numbers)
        except ValueError as error:
            raise DataError(
                f"Lines {numbers[0]} to {numbers[-1]} of {self.path.name} cannot be read as a "
                f"table ({str(error).strip()}). Check their quotes, or set dataset.sep."
            ) from error
