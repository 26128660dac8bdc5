"""A column as a reader gave it, before its kind is known."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from runner._io.cells.text import (
    clean,
    means_no_value,
    numeric_markers,
    to_text,
    without_zero_decimals,
)
from runner._io.options import DatasetOptions
from runner._notices import Notice, Private
from runner._wording import counted, list_setting, quote

_MOST_LISTED = 100  # cells in a remedy


@dataclass(frozen=True)
class Cells:
    """A column as its distinct cells, so that each is examined once."""

    codes: np.ndarray  # for each row, its place among the distinct cells
    originals: list[object]
    texts: list[str]  # cleaned; "" for a blank

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    def first_row(self, chosen: np.ndarray) -> int:
        """The first row that holds one of the chosen distinct cells."""
        return int(chosen[self.codes].argmax())


@dataclass(frozen=True)
class RawColumn:
    """The cells of one column, and what messages need in order to cite them."""

    name: str
    position: int
    values: pd.Series  # indexed by the row numbers that the user sees
    options: DatasetOptions
    place: str  # "line {} of sales.csv", with a gap for the row number
    named: bool = True
    file_decimal: str | None = None  # the decimal mark that the file shows elsewhere
    dotted: bool = False  # its dots may mark thousands
    outside_header: bool = False  # the table has a header, which does not name it
    percent_rows: tuple[int, ...] = ()  # where a sheet shows the number 0.55 as 55%

    @property
    def reference(self) -> str | int:
        """How a setting names this column."""
        return self.name if self.named else self.position

    @property
    def holds_numbers(self) -> bool:
        return self.values.dtype.kind in "iufm"

    @cached_property
    def cells(self) -> Cells:
        try:
            codes, distinct = pd.factorize(self.values)
        except (TypeError, NotImplementedError):  # lists or other cells that cannot be hashed
            codes, distinct = pd.factorize(self.values.map(str, na_action="ignore"))
        originals = distinct.tolist()
        if (codes < 0).any():
            codes = np.where(codes < 0, len(originals), codes)
            originals.append(None)
        return Cells(codes, originals, [clean(to_text(cell)) for cell in originals])

    def marked(self, markers: tuple[str, ...]) -> np.ndarray:
        """Which distinct cells are blank or one of the markers."""
        sentinels = numeric_markers(markers)
        spellings = {"", *map(clean, markers), *map(to_text, sentinels)}
        texts = self.cells.texts
        if sentinels:
            texts = [text if text in spellings else without_zero_decimals(text) for text in texts]
        return np.array([text in spellings for text in texts], dtype=bool)

    @cached_property
    def filled(self) -> np.ndarray:
        """Which distinct cells should hold a value, if this is a column of numbers or dates."""
        valueless = np.array([means_no_value(text) for text in self.cells.texts], dtype=bool)
        return ~(valueless | self.marked(self.options.missing or ()))

    def cite(self, row: int) -> str:
        """The start of a message about one cell."""
        value = quote(clean(to_text(self.values.iloc[row])))
        return f"Column {self.title} has {value} in {self.locate(row)}"

    def notice(self, code: str, row: int | None = None, **facts: Any) -> Notice:
        """A Notice about this column, and about the cell in one `row` of it."""
        if row is not None:
            cell = Private(clean(to_text(self.values.iloc[row]))[:60])
            facts |= {"cell": cell, "place": self.locate(row)}
        return Notice(code, self.title, {**facts, "name": self.reference})

    @property
    def title(self) -> str:
        return quote(self.name) if self.named else str(self.position)

    def locate(self, row: int) -> str:
        return self.place.replace("{}", str(self.values.index[row]), 1)

    def setting(self, key: str) -> str:
        """The argument that adds this column to one of the lists of columns."""
        return list_setting(key, [self.reference])

    def missing_setting(self, chosen: np.ndarray) -> str:
        """The argument that makes the chosen distinct cells missing markers."""
        return list_setting(
            "missing", [text[:60] for text in compress(self.cells.texts, chosen)][:_MOST_LISTED]
        )

    def more_like(self, chosen: np.ndarray) -> str:
        """A sentence, with its leading space, on how many cells there are beside the first."""
        others = int(self.cells.counts[chosen].sum()) - 1
        return f" So it is with {counted(others, 'more cell')}." if others else ""

    def cell_at(self, row: int) -> np.ndarray:
        """A mask of the one distinct cell that a row holds."""
        return np.arange(len(self.cells.texts)) == self.cells.codes[row]
