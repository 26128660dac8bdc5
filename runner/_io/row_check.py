"""Check and number the rows of a text table on their way to pandas.

pandas pads a short row and can cut a long one without a word, and it does not number lines.
"""

import csv
import io
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, TextIO

import numpy as np

from runner._errors import DataError
from runner._io.aligned import Rewrite
from runner._io.dialect import WHITESPACE, check_quotes, read_record, split_lines
from runner._wording import counted, quote

BLOCK_CHARACTERS = 1 << 18  # stays in the processor's cache through the several passes


class Block(NamedTuple):
    """Some checked rows of a text table."""

    text: str  # whole rows
    numbers: np.ndarray  # the line on which each starts


class RowCheck:
    """Iterates over Blocks. `keep_empty` keeps rows of empty fields that have data below them."""

    def __init__(
        self,
        stream: TextIO,
        label: str,
        separator: str,
        width: int,
        line: int,
        keep_empty: bool,
        rewrite: Rewrite | None,
    ) -> None:
        self._stream, self._label, self._separator, self._width = stream, label, separator, width
        self._line, self._keep_empty, self._rewrite = line, keep_empty, rewrite
        self._padding = f' \t\n\xa0\0\x1a"{separator}'  # what a row with no values is made of
        self._held: list[int] = []  # empty rows that wait for a row with values

    def __iter__(self) -> Iterator[Block]:
        while text := self._stream.read(BLOCK_CHARACTERS) + self._stream.readline():
            if not text.endswith("\n"):
                text += "\n"
            if self._rewrite:
                text = "".join(map(self._rewrite, io.StringIO(text)))
            if not self._held and (lines := self._count_if_regular(text)):
                yield Block(text, np.arange(self._line, self._line + lines))
                self._line += lines
            elif (block := self._check_lines(text)).text:
                yield block

    def _count_if_regular(self, text: str) -> int:
        """The number of lines, if each is plainly one row of the right width; else 0."""
        if self._width == 1 or "\0" in text:
            return 0
        if self._separator == WHITESPACE or '"' in text:
            return self._count_records(text[:-1].split("\n"))
        characters, marks = np.frombuffer(text.encode(), np.uint8), self._width - 1
        starts = np.append(0, np.flatnonzero(characters[:-1] == ord("\n")) + 1)
        separators = characters == ord(self._separator)
        # Narrow sums are fast. They wrap round, but then the total shows it.
        sums = np.add.reduceat(separators.view(np.uint8), starts, dtype=np.min_scalar_type(marks))
        if (sums != marks).any() or np.count_nonzero(separators) != marks * len(starts):
            return 0
        if not set(self._padding.encode()).isdisjoint(characters[starts].tobytes()):
            return self._count_filled(text[:-1].split("\n"))
        return len(starts)

    def _count_records(self, lines: list[str]) -> int:
        try:
            widths = list(map(len, split_lines(lines, self._separator, strict=True)))
        except csv.Error:
            return 0
        return self._count_filled(lines) if widths.count(self._width) == len(lines) else 0

    def _count_filled(self, lines: list[str]) -> int:
        return len(lines) if all(line.lstrip(self._padding) for line in lines) else 0

    def _check_lines(self, text: str) -> Block:
        own = io.StringIO(text).readlines()
        # A quoted field may outrun the block.
        if self._separator == "\t" and self._width > 1:
            own = [
                self._with_stray_quotes_escaped(*pair)
                for pair in zip(own, [*own[1:], own[-1]], strict=True)
            ]
        lines, end = chain(own, self._stream), self._line + len(own)
        numbers, records = [], []
        while self._line < end:
            number, line = self._line, next(lines)
            if record := self._check_record(line, lines):
                numbers += [*self._held, number]
                records += [self._separator.join(['""'] * self._width) + "\n" for _ in self._held]
                records.append(record)
                self._held.clear()
            elif self._keep_empty and (line.strip(" \n") or self._width == 1):
                self._held.append(number)
        return Block("".join(records).replace("\0", ""), np.array(numbers))

    def _with_stray_quotes_escaped(self, line: str, following: str) -> str:
        """A quote is text if both lines are whole rows, as many programs quote nothing."""
        is_whole = line.count("\t") == following.count("\t") == self._width - 1
        if '"' not in line or not is_whole or self._count_records([line]):
            return line
        cells = line.removesuffix("\n").replace('"', '""').split("\t")
        return "\t".join(f'"{cell}"' for cell in cells) + "\n"

    def _check_record(self, line: str, rest: Iterator[str]) -> str:
        """The text of the row that starts with `line`, or "" if it is empty."""
        place = f"Line {self._line} of {self._label}"
        cells, taken = read_record(line, rest, self._separator, place)
        self._line += len(taken)
        if len(taken) > 1 or (cells and cells[-1].endswith("\n")):
            check_quotes(taken, self._separator, place)
        record = "".join(taken)
        if not record.lstrip(self._padding):
            return ""
        if len(cells) < self._width or any(map(str.strip, cells[self._width :])):
            raise DataError(
                f"{place} has {counted(len(cells), 'field')} where the table has {self._width}: "
                f"{quote(line.strip())}. Correct or delete the line. If the whole file is "
                "misread, set dataset.sep or dataset.skip_rows."
            )
        return record
