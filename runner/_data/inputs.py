"""From the input columns to features, leaving out those that cannot help a model."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from runner._data.blocks import map_blocks
from runner._data.columns import COLUMNS, Parsed, extremes, recognise
from runner._data.identifiers import (
    is_named_as_identifier,
    labels_identify_rows,
    may_identify_rows,
    numbers_identify_rows,
)
from runner._data.roles import Roles
from runner._data.schema import Feature, InputColumn
from runner._data.sentinels import SURELY_MISSING, is_code
from runner._data.values.categories import wordlike_markers
from runner._data.values.kinds import Kind, number_kind
from runner._errors import DataError
from runner._io.cells.codes import EXACT_INTEGERS
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import numeric_markers
from runner._io.options import DatasetOptions
from runner._io.source import Source
from runner._notices import Notice

WIDE = 200  # input columns, from which the plain numbers among them are read all at once

_LABELS_OF_AN_IDENTIFIER = 0.8  # as a share of the rows; with fewer, they repeat like categories


@dataclass
class InputColumns:
    """The columns that are used, why each of the others is not, and what the user must be told."""

    used: list[Parsed] = field(default_factory=list)
    left_out: dict[int, str] = field(default_factory=dict)  # by position
    notices: list[Notice] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)


def read_inputs(
    source: Source, rows: pd.DataFrame, roles: Roles, options: DatasetOptions
) -> InputColumns:
    """Read every input column. One that cannot be read adds a stop, so all are told at once."""
    found = InputColumns()
    plain = _read_plain_numbers(source, rows, roles, options) if len(roles.inputs) > WIDE else {}
    for position in roles.inputs:
        if position in plain:
            found.used.append(plain[position])
            continue
        column = source.column(rows, position, options)
        try:
            parsed, flaw = _read(column, roles, source)
        except DataError as error:
            found.stops.append(str(error))
            continue
        if parsed is None or flaw:
            found.left_out[position] = flaw
            # With neither a name nor a value, it is only a stray separator.
            if flaw != "empty" or column.named or any(column.cells.texts):
                found.notices.append(column.notice(f"{flaw}_left_out"))
            continue
        found.used.append(parsed)
        found.notices += parsed.notices
        if parsed.column.kind == "category" and (markers := wordlike_markers(column)):
            found.notices.append(column.notice("labels_read_as_missing", markers=markers))
    return found


def with_shared_codes(used: list[Parsed], target: InputColumn, roles: Roles) -> list[Parsed]:
    """Give a code such as -999, which one column has for missing, to all that lie far from it.

    A column may have it only in rows without a target, or only in rows to come.
    """
    columns = [target, *(parsed.column for parsed in used if parsed.column.kind == "number")]
    codes = {code for column in columns for code in column.markers if code <= SURELY_MISSING}
    if not codes:
        return used
    shared = []
    for parsed in used:
        column = parsed.column
        if column.kind == "number" and column.position not in roles.numeric:
            low = extremes(parsed.values[0])[0]
            markers = {*column.markers, *(code for code in codes if low > code / 2)}
            column = replace(column, markers=tuple(sorted(markers)))
        shared.append(replace(parsed, column=column))
    return shared


def _read(column: RawColumn, roles: Roles, source: Source) -> tuple[Parsed | None, str]:
    """The column, and the flaw that makes it useless if it has one."""
    kind = _choose_kind(column, roles, source)
    is_wanted = column.position in roles.kept | roles.categorical | roles.text
    if kind.name == "category" and not is_wanted:
        is_id = kind.code_sign or is_named_as_identifier(column)
        if labels_identify_rows(column, 0.5 if is_id else _LABELS_OF_AN_IDENTIFIER):
            return None, "identifier"
    parsed = COLUMNS[kind.name].learn(column, kind)
    return parsed, "" if is_wanted else _flaw(column, parsed)


def stack(values: list[np.ndarray]) -> np.ndarray:
    """Columns as a matrix in C order, filled in blocks that fit the processor's cache."""
    matrix = np.empty((len(values[0]), len(values)))

    def fill(part: slice) -> None:
        np.stack([column[part] for column in values], axis=1, out=matrix[part])

    map_blocks(fill, len(matrix), min(len(values), 32))
    return matrix


def _choose_kind(column: RawColumn, roles: Roles, source: Source) -> Kind:
    """What the user said; else what the file declares; else what the cells show."""
    if column.position in roles.numeric:
        return replace(number_kind(column), is_declared=True)
    if column.position in roles.text:
        return Kind("text")
    if column.position in roles.categorical or column.position in source.categorical:
        return Kind("category", is_declared=True)
    return recognise(column, is_amount=column.position in source.numeric)


def _read_plain_numbers(
    source: Source, rows: pd.DataFrame, roles: Roles, options: DatasetOptions
) -> dict[int, Parsed]:
    """The columns of numbers about which there is nothing to decide or to say, by position."""
    special = {*roles.categorical, *roles.text, *source.categorical, *source.percent_rows}
    dtypes = rows.dtypes.tolist()
    positions = [
        p for p in roles.inputs if dtypes[p].kind in "if" and source.header[p] and p not in special
    ]
    matrix = rows.iloc[:, positions].to_numpy(np.float64, na_value=np.nan)
    if markers := numeric_markers(options.missing):
        matrix = np.where(np.isin(matrix, markers), np.nan, matrix)
    lows, highs = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
    plain = (lows > -EXACT_INTEGERS) & (lows < highs) & (highs < EXACT_INTEGERS)
    plain &= ~may_identify_rows([source.names[p] for p in positions], matrix)
    plain &= [not (is_code(low) or is_code(high)) for low, high in zip(lows, highs, strict=True)]
    gaps, decimal, read = np.isnan(matrix).any(axis=0).tolist(), source.decimal or ".", {}
    for position, values, gap, is_plain in zip(
        positions, matrix.T, gaps, plain.tolist(), strict=True
    ):
        if is_plain:
            name = source.names[position]
            column = InputColumn(name, "number", position, gap, decimal)
            read[position] = Parsed(column, [Feature(name, "number", name)], [values])
    return read


def _flaw(column: RawColumn, parsed: Parsed) -> str:
    values = parsed.values[0]
    low, high = extremes(values)
    if np.isnan(low):
        return "empty"
    if column.outside_header and np.isnan(values).mean() > 0.5:
        return "notes"
    # One value and some blanks, as in a column of ticks, still tells rows apart.
    if low == high and not parsed.column.had_missing:
        return "constant"
    if parsed.column.kind == "number" and numbers_identify_rows(column, values):
        return "identifier"
    return ""
