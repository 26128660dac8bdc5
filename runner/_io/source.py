"""What every reader gives: a table's column names, and a way to stream its rows."""

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from runner._errors import DataError, did_you_mean
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import clean, fold
from runner._io.options import Column, DatasetOptions
from runner._notices import Notice
from runner._wording import abridge, counted, quote


@dataclass(frozen=True)
class Expected:
    """What is known of a table before it is read."""

    names: frozenset[str] = frozenset()  # folded
    header: bool | None = None  # whether a file like it had one
    every_row: bool = False  # keep empty rows among the data, so that an output lines up with it


@dataclass(frozen=True)
class Source:
    """A table that is open: its names, what its format declares, and its rows."""

    label: str  # the table's name in messages
    header: tuple[str, ...]  # a cleaned name for each column, "" where it has none
    # Takes the positions whose text must be kept as written. Yields frames whose columns are
    # positions and whose index is the row number that the user sees.
    chunks: Callable[[Set[int]], Iterator[pd.DataFrame]]
    written: tuple[str, ...] = ()  # the header before cleaning, where the reader keeps it
    row_word: str = "row"
    typed: bool = True  # whether the format tells 1 from "1"
    decimal: str | None = None
    categorical: frozenset[int] = frozenset()  # columns that the file declares as categories
    numeric: frozenset[int] = frozenset()  # and as numbers
    percent_rows: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # see RawColumn
    varied: frozenset[int] = frozenset()  # columns that start with many distinct plain numbers
    dotted: frozenset[int] = frozenset()  # columns whose dots may mark thousands
    weight_column: int | None = None  # where the format itself gives each row a weight
    warnings: tuple[Notice, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def has_header(self) -> bool:
        return any(self.header)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name or f"column {position}" for position, name in enumerate(self.header))

    def written_name(self, position: int) -> str:
        has_own = self.header[position] and position < len(self.written)
        return self.written[position] if has_own else self.names[position]

    def column(self, rows: pd.DataFrame, position: int, options: DatasetOptions) -> RawColumn:
        return RawColumn(
            name=self.names[position],
            position=position,
            values=rows[position],
            options=options,
            place=f"{self.row_word} {{}} of {self.label}",
            named=bool(self.header[position]),
            file_decimal=self.decimal,
            dotted=position in self.dotted,
            outside_header=self.has_header and not self.header[position],
            percent_rows=self.percent_rows.get(position, ()),
        )

    def lookup(self, name: str) -> int | None:
        """The position of a name, in any letter case unless that leaves a choice."""
        found = self._positions.get(fold(name), [])
        found = [position for position in found if self.names[position] == clean(name)] or found
        if len(found) > 1:
            raise self.duplicate_error(found)
        return found[0] if found else None

    def find(self, column: Column, key: str) -> int:
        """The position of the column that the setting `key` names."""
        width = len(self.names)
        if isinstance(column, int) and -width <= column < width:
            if str(column) in self.header and self.header[column] != str(column):
                raise DataError(
                    f"{key} says {column}, which in {self.label} is both the name of a column and "
                    f"the position of {quote(self.names[column])}. Write \"'{column}'\" for the "
                    "first, or the name of the second."
                )
            return column % width
        if (position := self.lookup(str(column))) is not None:
            return position
        if isinstance(column, str) and column.isdecimal() and int(column) < width:
            return int(column)
        raise DataError(
            f"{key} names {quote(column)}, but {self.label} has no such column."
            f"{did_you_mean(str(column), filter(None, self.header))} {self.list_columns()}"
        )

    def list_columns(self) -> str:
        last = len(self.names) - 1
        if not self.has_header:
            return (
                f"It has no header, so its {counted(last + 1, 'column')} go by position, 0 to "
                f"{last}. If its first row does hold names, add dataset.header=true."
            )
        if not last:
            return (
                f"It has only one column, {quote(self.header[0])}. If that should be several, set "
                "dataset.sep."
            )
        named = [quote(name)[1:-1] for name in self.header if name]
        shown = named if len(named) <= 40 else [*named[:30], "...", *named[-5:]]
        return f"Its columns are: {', '.join(shown)}."

    def duplicate_error(self, positions: list[int]) -> DataError:
        return DataError(
            f"{self.label} has duplicate column names: {quote(self.names[positions[0]])} is at "
            f"positions {abridge(map(str, positions))} (from 0). Rename one, or leave it out by "
            f'position, as in "dataset.drop=[{positions[-1]}]".'
        )

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(fold(name), []).append(position)
        return positions
