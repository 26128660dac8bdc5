"""Stream the data rows of a text table through pandas."""

import io
import warnings
from collections import deque
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from runner._data.options import DatasetOptions
from runner._data.readers.dialect import WHITESPACE
from runner._data.readers.files import open_text
from runner._data.readers.row_check import Block, RowCheck
from runner._data.values.text import GAP_SIGNS, USUAL_MARKERS
from runner._errors import DataError
from runner._threads import in_threads, preparing_threads

BLOCKS_PER_CHUNK = 192  # 50 MB

# Before 3.1, pandas can get the last digit of a number wrong unless it is asked not to.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def blank_spellings(options: DatasetOptions) -> list[str]:
    return ["", *USUAL_MARKERS, *GAP_SIGNS, *(options.missing or ())]


class _BlockStream(io.TextIOBase):
    """Spares joining the blocks: pandas' parser takes whatever length a read returns."""

    def __init__(self, blocks: list[Block]) -> None:
        self._texts = (block.text for block in blocks)

    def read(self, size: int | None = -1) -> str:
        return next(self._texts, "")


@dataclass(frozen=True)
class Body:
    path: Path
    options: DatasetOptions
    separator: str
    decimal: str
    width: int
    first_line: int
    predicting: bool  # then empty rows are kept, and few chunks are in memory at once
    plain: frozenset[int]  # the columns for pandas to convert to numbers

    def chunks(self, as_text: Set[int]) -> Iterator[pd.DataFrame]:
        with open_text(self.path, self.options.encoding) as stream:
            deque(islice(stream, self.first_line - 1), maxlen=0)
            check = RowCheck(
                stream, self.path.name, self.separator, self.width, self.first_line, self.predicting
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

    def _parse(self, blocks: list[Block], plain: Set[int]) -> pd.DataFrame:
        positions = list(range(self.width))
        numbers = np.concatenate([block.numbers for block in blocks])
        try:
            rows = pd.read_csv(
                _BlockStream(blocks),
                sep=r"\s+" if self.separator == WHITESPACE else self.separator,
                header=None,
                names=positions,
                usecols=positions,
                index_col=False,
                dtype={position: object for position in positions if position not in plain},
                keep_default_na=False,
                na_values=dict.fromkeys(plain, blank_spellings(self.options)),
                decimal=self.decimal,
                skipinitialspace=any(" " in block.text for block in blocks),  # it is slow
                **_EXACT,
            )
            rows.index = pd.Index(numbers)
        except ValueError as error:
            raise DataError(
                f"Lines {numbers[0]} to {numbers[-1]} of {self.path.name} cannot be read as a "
                f"table ({str(error).strip()}). Check their quotes, or set dataset.sep."
            ) from error
        numeric = {p for p, dtype in enumerate(rows.dtypes) if dtype.kind in "iuf"}
        if not plain <= numeric:
            # In a column that turns out to be text, NA and TRUE must stay as they were written.
            return self._parse(blocks, plain & numeric)
        # The copy packs the columns into one allocation, which is large enough to go back to the
        # system when it is freed.
        return rows.copy()
