"""Read further rows under a schema that training decided."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from runner._data.inputs import stack
from runner._data.options import DatasetOptions
from runner._data.preprocessing import MAX_LEVELS
from runner._data.readers.formats import check_marks, open_file
from runner._data.readers.frames import open_frame
from runner._data.readers.source import Expected, Source
from runner._data.schema import Feature, InputColumn, Schema
from runner._data.values.categories import match_categories
from runner._data.values.column import RawColumn
from runner._data.values.dates import date_part, read_dates
from runner._data.values.numbers import read_numbers
from runner._data.values.text import fold, to_text
from runner._data.wording import abridge, count, quote
from runner._errors import DataError, did_you_mean

EXPANDED_CELLS = 1 << 22  # at a time


@dataclass(frozen=True, eq=False)
class NewRows:
    features: np.ndarray  # an unseen category is NaN, like a missing one
    target: np.ndarray | None  # float64; NaN where blank, -1 for a class that training never saw
    kept: pd.DataFrame  # the columns to copy to the output, as text
    unseen: dict[str, Counter[str]]
    newly_missing: dict[str, int]  # in columns that had no missing cell in training
    warnings: tuple[str, ...] = ()  # about the file's layout; only its first chunk has any


def encode_frame(frame: pd.DataFrame, schema: Schema) -> NewRows:
    options = DatasetOptions(name="frame", missing=schema.missing)
    encoder = Encoder(open_frame(frame), schema, options)
    return encoder.encode(next(encoder.source.chunks(encoder.as_text)))


def read_new_rows(
    path: str | Path, schema: Schema, options: DatasetOptions, keep: Sequence[str] = ()
) -> Iterator[NewRows]:
    encoder = open_new_file(path, schema, options, keep, every_row=True)
    # The model expands these rows, to at most a column for each category.
    step = 1 + EXPANDED_CELLS // sum(
        1 + min(len(f.categories), MAX_LEVELS) for f in schema.features
    )
    chunks = (
        rows.iloc[start : start + step]
        for rows in encoder.source.chunks(encoder.as_text)
        for start in range(0, len(rows), step)
    )
    first = next(chunks, None)
    if first is None:
        raise DataError(f"{encoder.source.label} has a header but no data rows.")
    yield replace(encoder.encode(first), warnings=encoder.source.warnings)
    yield from map(encoder.encode, chunks)


def open_new_file(
    path: str | Path,
    schema: Schema,
    options: DatasetOptions,
    keep: Sequence[str] = (),
    every_row: bool = False,
) -> "Encoder":
    check_marks(options)
    if schema.missing is not None:
        markers = dict.fromkeys((*schema.missing, *(options.missing or ())))
        options = replace(options, missing=tuple(markers))
    names = frozenset(map(fold, (schema.target, *schema.input_columns)))
    source = open_file(path, options, Expected(names, schema.has_header, every_row))
    return Encoder(source, schema, options, keep)


class Encoder:
    """A table's columns, matched to a schema's."""

    def __init__(
        self, source: Source, schema: Schema, options: DatasetOptions, keep: Sequence[str] = ()
    ) -> None:
        self.source, self.schema, self.options = source, schema, options
        self.positions = _match_columns(source, schema)
        self.kept = [source.find(name, "The list of columns to keep") for name in keep]

    @property
    def as_text(self) -> frozenset[int]:
        return frozenset(self.kept) | {
            self.positions[known.name]
            for known in (*self.schema.inputs, self.schema.target_column)
            if known.name in self.positions and (known.kind != "number" or known.grouped)
        }

    def column(self, rows: pd.DataFrame, known: InputColumn) -> RawColumn:
        return self.source.column(rows, self.positions[known.name], self.options)

    def encode(self, rows: pd.DataFrame) -> NewRows:
        values, unseen, newly_missing = [], {}, {}
        for known in self.schema.inputs:
            features = self.schema.features_by_column[known.name]
            arrays, strangers = _encode(self.column(rows, known), known, features)
            values += arrays
            if strangers:
                unseen[known.name] = strangers
            gaps = int(np.isnan(arrays[0]).sum()) - strangers.total()
            if gaps and not known.had_missing:
                newly_missing[known.name] = gaps
        kept = pd.DataFrame(
            {self.source.names[position]: _as_written(rows[position]) for position in self.kept},
            index=pd.RangeIndex(len(rows)),
            dtype=object,
        )
        return NewRows(stack(values), self._target(rows), kept, unseen, newly_missing)

    def _target(self, rows: pd.DataFrame) -> np.ndarray | None:
        known = self.schema.target_column
        if known.name not in self.positions:
            return None
        if self.schema.task == "regression":
            return read_numbers(self.column(rows, known), known.unit, known).values
        return match_categories(self.column(rows, known), self.schema.classes)[0]


def _encode(
    column: RawColumn, known: InputColumn, features: list[Feature]
) -> tuple[list[np.ndarray], Counter[str]]:
    """A column's features, and its unseen categories."""
    if known.kind == "number":
        return [read_numbers(column, known.unit, known).values], Counter()
    if known.kind == "category":
        codes, unseen, _ = match_categories(column, features[0].categories)
        return [np.where(codes < 0, np.nan, codes)], unseen
    seconds = read_dates(column, known).seconds
    return [date_part(seconds, feature.part) for feature in features if feature.part], Counter()


def _as_written(values: pd.Series) -> list[str]:
    return ["" if gap else to_text(cell) for cell, gap in zip(values, values.isna(), strict=True)]


def _match_columns(source: Source, schema: Schema) -> dict[str, int]:
    """The position of each input column, and of the target if it is there."""
    found = {name: source.lookup(name) for name in (*schema.input_columns, schema.target)}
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
        f"has no header, but it has {count(width, 'column')} where training had {schema.width} "
        f"({schema.width - 1} without the target). Give it the same columns in the same order."
    )
