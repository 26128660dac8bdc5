"""Numbers as people write them: decimal commas, thousands marks, units, accountants' signs."""

from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real

import numpy as np

from runner._data.schema import InputColumn
from runner._data.values.truth import stated_truth
from runner._errors import DataError
from runner._io.cells.numbers import (
    OTHER_MARK,
    fitting_decimals,
    hours_of,
    parse_number,
    split_unit,
    stated_decimal,
    unit_of,
)
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import numeric_markers
from runner._wording import quote

DURATION = "h:mm"  # the unit of cells such as 37:05:00, which are read as hours


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers, with the way in which they were written."""

    values: np.ndarray
    decimal: str = "."
    grouped: bool = False
    unit: str = ""
    fraction: bool = False  # 55% is 0.55
    other_units: Counter[str] = field(default_factory=Counter)  # new rows that count as missing

    def describe(self, column: RawColumn) -> InputColumn:
        """The column, with all that new rows need in order to be read alike."""
        return InputColumn(
            column.name,
            "number",
            column.position,
            had_missing=bool(np.isnan(self.values).any()),
            decimal=self.decimal,
            grouped=self.grouped,
            unit=self.unit,
            fraction=self.fraction,
        )


def read_numbers(column: RawColumn, unit: str = "", known: InputColumn | None = None) -> Numbers:
    """Read every cell as a number or as missing. `known` is how training saw the column."""
    fraction = known.fraction if known else bool(column.percent_rows) and unit in ("", "%")
    if column.values.dtype.kind == "m":
        seconds = column.values.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
        numbers = Numbers(seconds / 3600 if unit == DURATION else seconds)
    elif column.holds_numbers:
        values = column.values.to_numpy(np.float64, na_value=np.nan)
        numbers = Numbers(values, column.file_decimal or ".")
    else:
        numbers = _read_cells(column, "%" if fraction else unit, known, fraction)
    values = _finite_or_missing(column, numbers.values)
    if unit == "%" and not fraction and column.percent_rows:
        values = _move_point(values, column.values.index.isin(column.percent_rows), 2)
    return replace(numbers, values=values, unit="" if fraction else numbers.unit, fraction=fraction)


def _move_point(values: np.ndarray, chosen: np.ndarray, places: int) -> np.ndarray:
    """The chosen values times a power of ten, exactly as if they had been typed so."""
    distinct, codes = np.unique(values[chosen], return_inverse=True)
    moved = values.copy()
    moved[chosen] = np.array([float(Decimal(str(v)).scaleb(places)) for v in distinct])[codes]
    return moved


def _finite_or_missing(column: RawColumn, values: np.ndarray) -> np.ndarray:
    markers = column.options.missing or ()
    if sentinels := numeric_markers(markers):
        values = np.where(np.isin(values, sentinels), np.nan, values)
    infinite = np.isinf(values)
    if not infinite.any():
        return values
    if any("inf" in marker.casefold() for marker in markers):
        return np.where(infinite, np.nan, values)
    row = int(infinite.argmax())
    raise DataError(
        f"{column.cite(row)}, and a model cannot use an infinite value. Correct the cell, or "
        f"add {column.missing_setting(column.cell_at(row))} to read it as missing."
    )


def _read_cells(column: RawColumn, unit: str, known: InputColumn | None, fraction: bool) -> Numbers:
    cells = column.cells
    pairs = zip(cells.texts, map(split_unit, cells.texts), strict=True)
    texts = [amount if of == unit else t for t, (amount, of) in pairs] if unit else cells.texts
    values = np.full(len(texts), np.nan)
    written = []
    for index in np.flatnonzero(column.filled).tolist():
        cell = cells.originals[index]
        if isinstance(cell, str) or not isinstance(cell, Real | Decimal):
            written.append(index)
        else:
            values[index] = cell
    if unit == DURATION:
        hours = np.array([hours_of(text) for text in texts])
        values = np.where(np.isnan(hours), values, hours)
        written = [index for index in written if np.isnan(hours[index])]
    readings = {mark: values.copy() for mark in ".,"}
    for mark, reading in readings.items():
        reading[written] = [parse_number(texts[index], mark) for index in written]
    decimal = _choose_decimal(column, readings, known)
    values = readings[decimal]
    if known and not stated_decimal(column.options):
        values = np.where(np.isnan(values), readings[OTHER_MARK[decimal]], values)
    other_units: Counter[str] = Counter()
    stray = column.filled & np.isnan(values) & (np.array(texts, object) != unit)
    if known:
        for index in np.flatnonzero(stray).tolist():
            values[index] = stated_truth(texts[index])
            if other := unit_of(texts[index]):
                other_units[other] += int(cells.counts[index])
            stray[index] = np.isnan(values[index]) and not other
    if stray.any():
        raise _stray_cells(column, stray, trained=known is not None)
    if fraction:
        values = _move_point(values, np.array([t.endswith("%") for t in cells.texts], bool), -2)
    grouped = any(OTHER_MARK[decimal] in texts[index] for index in written)
    return Numbers(values[cells.codes], decimal, grouped, unit, other_units=other_units)


def _choose_decimal(
    column: RawColumn, readings: dict[str, np.ndarray], known: InputColumn | None
) -> str:
    if stated := stated_decimal(column.options):
        return stated
    read = {mark: column.cells.counts[~np.isnan(readings[mark])].sum() for mark in readings}
    # A new row must read the same whichever rows come with it, so only training takes a vote.
    if read["."] != read[","] and not known:
        return "." if read["."] > read[","] else ","
    usual = column.file_decimal or (known.decimal if known else "," if column.dotted else ".")
    if known and known.grouped and known.decimal == usual:
        return usual
    # Cells like 1,234 fit both marks. Taking the file's usual mark as decimal is safe;
    # taking the other for a thousands mark would be a guess.
    guessed = abs(readings[usual]) > abs(readings[OTHER_MARK[usual]])
    if guessed.any():
        mark = OTHER_MARK[usual]
        raise DataError(
            f"{column.cite(column.cells.first_row(guessed))}, where '{mark}' could mark either "
            f"thousands or decimals. Add \"dataset.thousands='{mark}'\" or "
            f"\"dataset.decimal='{mark}'\"."
        )
    return usual


def _stray_cells(column: RawColumn, stray: np.ndarray, trained: bool) -> DataError:
    row = column.cells.first_row(stray)
    text = column.cells.texts[column.cells.codes[row]]
    problem = "which is not a number"
    if marks := fitting_decimals(text):
        problem = f"whose decimal mark {quote(marks[0])} is not the column's (see dataset.decimal)"
    elif unit_of(text):
        problem = "whose unit is not that of the other cells"
    remedy = f"Correct the cell, or add {column.missing_setting(stray)} to read it as missing"
    if not trained:
        remedy += f" or {column.setting('categorical')} to read the column as categories"
    return DataError(f"{column.cite(row)}, {problem}.{column.more_like(stray)} {remedy}.")
