"""Open a further file for a trained model, and match its columns to the training table's."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from runner._data.schema import InputColumn, Schema
from runner._errors import DataError, did_you_mean
from runner._io import formats
from runner._io.cells.text import fold
from runner._io.files import is_utf8
from runner._io.options import DatasetOptions
from runner._io.source import Expected, Source
from runner._wording import abridge, counted, quote


def open_like_training(
    path: str | Path, schema: Schema, options: DatasetOptions, every_row: bool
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
    if (encoding := inherited.pop("encoding", None)) and not is_utf8(formats.existing_file(path)):
        options = replace(options, encoding=encoding)

    def attempt(tried: DatasetOptions) -> tuple[Source, DatasetOptions]:
        source = formats.open_file(path, tried, expected)
        match_columns(source, schema)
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


def match_columns(source: Source, schema: Schema) -> dict[str, int]:
    """The position of each input column, and of the target if it is there."""
    known = (*schema.inputs, schema.target_column)
    found = {column.name: _find(source, column, schema) for column in known}
    positions = {name: position for name, position in found.items() if position is not None}
    named = any(source.header[position] for position in positions.values())
    if not source.has_header or not (schema.has_header or named):
        return _match_by_position(source, schema)
    if absent := [name for name in schema.input_columns if name not in positions]:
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
    if width == schema.width:
        return {column.name: column.position for column in (*schema.inputs, schema.target_column)}
    if width == schema.width - 1:
        return {c.name: c.position - (c.position > target) for c in schema.inputs}
    if width == len(schema.inputs):
        return {column.name: position for position, column in enumerate(schema.inputs)}
    raise DataError(
        f"The columns of {source.label} are matched by position, since it or the training table "
        f"has no header, but it has {counted(width, 'column')} where training had {schema.width} "
        f"({schema.width - 1} without the target). Give it the same columns in the same order."
    )
