"""Stream the data rows of a text table.

pandas parses them. It pads a short row and can cut a long one without a word, and it does not
number lines, so the text passes through a check of each row's width on the way to it.
"""

import io
from collections import deque
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from runner._data.options import DatasetOptions
from runner._data.readers.dialect import WHITESPACE, check_quotes, read_record
from runner._data.readers.files import open_text
from runner._data.values.text import USUAL_MARKERS
from runner._data.wording import count, quote
from runner._errors import DataError

CHUNK_CHARACTERS = 1 << 23

# Before 3.1, pandas can get the last digit of a number wrong unless it is asked not to.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def blank_spellings(options: DatasetOptions) -> list[str]:
    return ["", *USUAL_MARKERS, *(options.missing or ())]


@dataclass(frozen=True)
class Body:
    path: Path
    options: DatasetOptions
    separator: str
    decimal: str
    width: int
    first_line: int
    plain: frozenset[int]  # the columns for pandas to convert to numbers

    def chunks(self, as_text: Set[int]) -> Iterator[pd.DataFrame]:
        with open_text(self.path, self.options.encoding) as stream:
            deque(islice(stream, self.first_line - 1), maxlen=0)
            start = self.first_line
            numbers: Sequence[int]
            while block := stream.read(CHUNK_CHARACTERS) + stream.readline():
                data = block.encode()
                if lines := self._count_if_regular(data):
                    numbers, start = range(start, start + lines), start + lines
                else:
                    data, numbers, start = self._check_lines(block, stream, start)
                if numbers:
                    yield self._parse(data, numbers, self.plain - as_text)

    @property
    def _padding(self) -> str:
        """What a row with no values is made of."""
        return f" \t\n\xa0\0\x1a{self.separator}"

    def _count_if_regular(self, data: bytes) -> int:
        """The number of lines, if each is plainly a row of the right width; else 0."""
        marks = self.width - 1
        if not marks or self.separator == WHITESPACE or b'"' in data or b"\0" in data:
            return 0
        characters = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
        ends = np.flatnonzero(characters == ord("\n"))
        starts = np.append(0, ends[:-1] + 1)
        separators = np.flatnonzero(characters == ord(self.separator))
        regular = (
            len(separators) == len(ends) * marks
            and (separators[::marks] >= starts).all()
            and (separators[marks - 1 :: marks] < ends).all()
            and not np.isin(characters[starts], list(self._padding.encode())).any()
        )
        return len(ends) if regular else 0

    def _check_lines(self, block: str, stream: TextIO, start: int) -> tuple[bytes, list[int], int]:
        """A block's rows without the empty ones, their line numbers, and the next line's."""
        own = io.StringIO(block).readlines()
        lines, end = chain(own, stream), start + len(own)  # a quoted field may outrun the block
        separator, padding = self.separator, self._padding
        numbers, records, number = [], [], start
        while number < end:
            record = line = next(lines)
            length = 1
            fields = len(line.split()) if separator == WHITESPACE else line.count(separator) + 1
            if line[0] in padding and not line.strip(padding):
                record = ""
            elif '"' in line or fields != self.width:
                record, length = self._check_record(line, lines, number)
            if record:
                numbers.append(number)
                records.append(record)
            number += length
        return "".join(records).replace("\0", "").encode(), numbers, number

    def _check_record(self, line: str, rest: Iterator[str], number: int) -> tuple[str, int]:
        """The text of the row that starts with `line`, or "" if it is empty, and its lines."""
        place = f"Line {number} of {self.path.name}"
        cells, taken = read_record(line, rest, self.separator, place)
        if len(taken) > 1 or (cells and cells[-1].endswith("\n")):
            check_quotes(taken, self.separator, place)
        if not any(map(str.strip, cells)):
            return "", len(taken)
        if len(cells) < self.width or any(map(str.strip, cells[self.width :])):
            raise DataError(
                f"{place} has {count(len(cells), 'field')} where the table has {self.width}: "
                f"{quote(line.strip())}. Correct or delete the line. If the whole file is "
                "misread, set dataset.sep or dataset.skip_rows."
            )
        return "".join(taken), len(taken)

    def _parse(self, data: bytes, numbers: Sequence[int], plain: Set[int]) -> pd.DataFrame:
        positions = list(range(self.width))
        try:
            rows = pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if self.separator == WHITESPACE else self.separator,
                header=None,
                names=positions,
                usecols=positions,
                index_col=False,
                dtype={position: object for position in positions if position not in plain},
                keep_default_na=False,
                na_values=dict.fromkeys(plain, blank_spellings(self.options)),
                decimal=self.decimal,
                skipinitialspace=True,
                low_memory=False,
                **_EXACT,
            )
            rows.index = pd.Index(numbers)
        except ValueError as error:
            raise DataError(
                f"Lines {numbers[0]} to {numbers[-1]} of {self.path.name} cannot be read as a "
                f"table ({str(error).strip()}). Check their quotes, or set dataset.sep."
            ) from error
        numeric = {p for p, dtype in enumerate(rows.dtypes) if dtype.kind in "iuf"}
        # In a column that turns out to be text, NA and TRUE must stay as they were written.
        return rows if plain <= numeric else self._parse(data, numbers, plain & numeric)
