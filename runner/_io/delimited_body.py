"""Stream the data rows of a text table through pandas."""

import io
import warnings
from collections import deque
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from runner._errors import DataError
from runner._io.aligned import Rewrite
from runner._io.cells.codes import EXACT_INTEGERS, ZERO_LED
from runner._io.cells.text import GAP_SIGNS, USUAL_MARKERS
from runner._io.dialect import WHITESPACE
from runner._io.files import open_text
from runner._io.options import DatasetOptions
from runner._io.row_check import Block, RowCheck
from runner._threads import in_threads, preparing_threads

BLOCKS_PER_CHUNK = 192  # 50 MB
# From this many columns, pandas is slowed by parsing a few rows at a time, and by options for each
# column. So all are read alike, and then the columns of text are read again.
_WIDE = 1000

# Before 3.1, pandas can get the last digit of a number wrong unless it is asked not to.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def blank_spellings(options: DatasetOptions) -> list[str]:
    """Return every text that counts as a blank among numbers."""
    return ["", *USUAL_MARKERS, *GAP_SIGNS, *(options.missing or ())]


def _is_zero_led(cell: object) -> bool:
    return bool(ZERO_LED.fullmatch(str(cell).strip()))


class _BlockStream(io.TextIOBase):
    """Spares joining the blocks: pandas' parser takes whatever length a read returns."""

    def __init__(self, blocks: list[Block]) -> None:
        self._texts = (block.text for block in blocks)

    def read(self, size: int | None = -1) -> str:
        return next(self._texts, "")


@dataclass(frozen=True)
class Body:
    """The data rows of a text table, and how they are written."""

    path: Path
    options: DatasetOptions
    separator: str
    rewrite: Rewrite | None  # for each line
    decimal: str
    width: int
    first_line: int
    predicting: bool  # then empty rows are kept, and few chunks are in memory at once
    plain: frozenset[int]  # the columns for pandas to convert to numbers

    def chunks(self, as_text: Set[int]) -> Iterator[pd.DataFrame]:
        with open_text(self.path, self.options.encoding) as stream:
            deque(islice(stream, self.first_line - 1), maxlen=0)
            check = RowCheck(
                stream,
                self.path.name,
                self.separator,
                self.width,
                self.first_line,
                self.predicting,
                self.rewrite,
            )
            blocks = iter(check)
            batches = iter(lambda: list(islice(blocks, BLOCKS_PER_CHUNK)), [])
            parse = partial(self._parse, plain=self.plain - as_text)
            at_once = preparing_threads() if self.predicting else None
            while True:
                with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                    chunks = in_threads(parse, islice(batches, at_once))
                if not chunks:
                    return
                while chunks:
                    yield chunks.pop(0)

    def _parse(self, blocks: list[Block], plain: frozenset[int]) -> pd.DataFrame:
        # The copy packs the columns into one allocation, which is large enough to go back to the
        # system when it is freed.
        rows = self._read_csv(blocks, range(self.width), plain).copy()
        numbers = rows.select_dtypes("number")
        long = (numbers.max() >= EXACT_INTEGERS) | (numbers.min() <= -EXACT_INTEGERS)
        # In a column that turns out to be text or codes, NA, TRUE and 007 must stay as written.
        spoiled = {*plain.difference(numbers.columns), *numbers.columns[long]}
        if self.width >= _WIDE:
            spoiled |= set(range(self.width)) - plain
        suspects = set(numbers.columns if any(map(self._has_zero_led, blocks)) else ())
        suspects = suspects and suspects - set(numbers.columns[(numbers % 1 > 0).any()])
        if not spoiled and not suspects:
            return rows
        written = self._read_csv(blocks, sorted(spoiled | suspects), frozenset())
        spoiled |= {p for p in suspects if any(map(_is_zero_led, written[p].unique()))}
        parts = [rows.drop(columns=list(spoiled)), written[list(spoiled)]]
        return pd.concat(parts, axis=1).sort_index(axis=1)

    def _has_zero_led(self, block: Block) -> bool:
        """Whether a field starts with 0 and another digit."""
        text = np.frombuffer(f"\n{block.text}".encode(), np.uint8)
        before, digit_after = text[:-2], text[2:] - np.uint8(ord("0")) < 10
        starts = (before <= ord('"')) | (before == ord(self.separator))  # also spaces and line ends
        return bool((starts & (text[1:-1] == ord("0")) & digit_after).any())

    def _read_csv(self, blocks: list[Block], used: Sequence[int], plain: Set[int]) -> pd.DataFrame:
        numbers = np.concatenate([block.numbers for block in blocks])
        blanks, alike = blank_spellings(self.options), self.width >= _WIDE and bool(plain)
        try:
            rows = pd.read_csv(
                _BlockStream(blocks),
                sep=r"\s+" if self.separator == WHITESPACE else self.separator,
                header=None,
                names=list(range(self.width)),
                usecols=used,
                index_col=False,
                dtype=None if alike else {p: object for p in used if p not in plain},
                keep_default_na=False,
                na_values=blanks if alike else dict.fromkeys(plain, blanks),
                decimal=self.decimal,
                skipinitialspace=any(" " in block.text for block in blocks),  # it is slow
                low_memory=self.width < _WIDE,
                **_EXACT,
            )
            rows.index = pd.Index(numbers)
        except (ValueError, OverflowError) as error:
            raise DataError(
                f"Lines {numbers[0]} to {numbers[-1]} of {self.path.name} cannot be read as a "
                f"table ({str(error).strip()}). Check their quotes, or set dataset.sep."
            ) from error
        return rows
