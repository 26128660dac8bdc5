"""Open a further file for a trained model, and match its columns to the training table's."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from runner._data.schema import InputColumn, Schema
from runner._data.values.categories import match_categories
from runner._errors import DataError, did_you_mean
from runner._io import formats
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import fold
from runner._io.files import is_utf8
from runner._io.options import DatasetOptions
from runner._io.source import Expected, Source
from runner._wording import abridge, counted, quote


def open_like_training(
    path: str | Path,
    schema: Schema,
    options: DatasetOptions,
    needed: Collection[str] | None,
    every_row: bool,
) -> tuple[Source, DatasetOptions]:
    """The file, opened with the options that the training file needed if they suit it too."""
    formats.check_marks(options)
    if schema.missing is not None:
        markers = dict.fromkeys((*schema.missing, *(options.missing or ())))
        options = replace(options, missing=tuple(markers))
    names = frozenset(map(fold, (schema.target, *schema.input_columns)))
    expected = Expected(names, schema.has_header, every_row)
    inherited = {
        key: value
        for key in formats.layout_keys(path)
        if getattr(options, key) is None
        and (value := getattr(schema.layout, key, None)) is not None
    }
    if (encoding := inherited.pop("encoding", None)) and not is_utf8(formats.first_file(path)):
        options = replace(options, encoding=encoding)

    def attempt(tried: DatasetOptions) -> tuple[Source, DatasetOptions]:
        source = formats.open_file(path, tried, expected)
        match_columns(source, schema, needed)
        return source, tried

    if not inherited:
        return attempt(options)
    trained = replace(options, **inherited)
    if schema.has_header and options.header is None:
        # Finding the names proves that the options suit this file.
        first, second = replace(trained, header=True), options
    else:
        first, second = options, trained
    with suppress(DataError):
        return attempt(first)
    return attempt(second)


def match_columns(source: Source, schema: Schema, needed: Collection[str] | None) -> dict[str, int]:
    """The position of each needed input column, of the exposure, and of the target if present."""
    required = [
        column
        for column in _given(schema)
        if needed is None or column.name in needed or column is schema.exposure
    ]
    known = (*required, schema.target_column)
    found = {column.name: _find(source, column, schema) for column in known}
    positions = {name: position for name, position in found.items() if position is not None}
    named = any(source.header[position] for position in positions.values())
    if not source.has_header or not (schema.has_header or named):
        names = {column.name for column in known}
        return {
            name: at for name, at in _match_by_position(source, schema).items() if name in names
        }
    if absent := [column.name for column in required if column.name not in positions]:
        spare = set(source.header).difference(positions)
        raise DataError(
            f"{source.label} lacks {'a column' if len(absent) == 1 else 'columns'} that the model "
            f"needs: {abridge(map(quote, absent))}.{did_you_mean(absent[0], spare)} "
            f"{source.list_columns()}"
        )
    return positions


def _find(source: Source, column: InputColumn, schema: Schema) -> int | None:
    """Of two columns with one name, training used the one at the same position."""
    in_place = len(source.names) == schema.width and source.names[column.position] == column.name
    return column.position if in_place and schema.has_namesakes else source.lookup(column.name)


def _match_by_position(source: Source, schema: Schema) -> dict[str, int]:
    width, target = len(source.names), schema.target_column.position
    given = _given(schema)
    if width == schema.width:
        return {column.name: column.position for column in (*given, schema.target_column)}
    if width == schema.width - 1:
        return {c.name: c.position - (c.position > target) for c in given}
    if width == len(given):
        return {column.name: position for position, column in enumerate(given)}
    raise DataError(
        f"The columns of {source.label} are matched by position, since it or the training table "
        f"has no header, but it has {counted(width, 'column')} where training had {schema.width} "
        f"({schema.width - 1} without the target). Give it the same columns in the same order."
    )


def refuse_ambiguous_layout(
    source: Source, schema: Schema, options: DatasetOptions, positions: Mapping[str, int]
) -> None:
    """Stop if a file without a header may lack an unused column, and not the target."""
    given, target = _given(schema), schema.target_column
    if source.has_header or not len(source.names) == schema.width - 1 == len(given) + 1:
        return
    in_order = sorted([*given, target], key=lambda column: column.position)
    other = {column.name: position for position, column in enumerate(in_order)}
    if all(other[name] == position for name, position in positions.items()):
        return
    rows = next(source.chunks({other[target.name]}), None)
    if rows is None or not _could_be_target(
        source.column(rows, other[target.name], options), schema
    ):
        return
    raise DataError(
        f"{source.label} has no header and one column fewer than training had. It may lack the "
        f"target, or column {other[target.name]} may be the target and the unused "
        "column be absent. "
        "Give it all of training's columns or only the inputs; if it lacks the target, add --force."
    )


def _could_be_target(column: RawColumn, schema: Schema) -> bool:
    if schema.classes:
        return bool((match_categories(column, schema.classes)[0] >= 0).mean() > 0.9)
    sizes = pd.to_numeric(column.values, errors="coerce").abs()
    usual = schema.target_column.sizes or (0, np.inf)
    return bool(sizes.between(usual[0], usual[-1]).mean() > 0.5)


def _given(schema: Schema) -> list[InputColumn]:
    """The columns that new rows bring, in the order of training's table."""
    columns = [*schema.inputs, *([schema.exposure] if schema.exposure else [])]
    return sorted(columns, key=lambda column: column.position)
