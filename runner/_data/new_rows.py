"""Read further rows under a schema that training decided."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._data.inputs import stack
from runner._data.likeness import Likeness, Notation
from runner._data.new_files import match_columns, open_like_training
from runner._data.preprocessing import MAX_LEVELS
from runner._data.raw_frame import raw_frame
from runner._data.schema import InputColumn, Schema
from runner._data.values.categories import code_table, match_categories
from runner._data.values.dates import date_part, read_dates
from runner._data.values.numbers import read_numbers
from runner._errors import DataError
from runner._io.cells.date_shapes import looks_like_date
from runner._io.cells.numbers import unit_of
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import to_text
from runner._io.frames import open_frame
from runner._io.options import DatasetOptions
from runner._io.rows import RealLabels, stream_rows
from runner._io.source import Source

EXPANDED_CELLS = 1 << 22  # at a time


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows for a trained model, encoded as its training rows were."""

    features: np.ndarray  # an unseen category is NaN, like a missing one
    target: np.ndarray | None  # float64; NaN where blank, -1 for a class that training never saw
    kept: pd.DataFrame  # the columns to copy to the output, as text
    unseen: dict[str, Counter[str]]
    newly_missing: dict[str, int]  # in columns that had no missing cell in training
    warnings: tuple[str, ...] = ()  # about the whole table; only its last chunk has any
    frame: pd.DataFrame | None = None  # the raw frame, if the schema has one

    def inputs(self, encoding: str) -> Any:
        """What a Preprocessor of this encoding transforms."""
        return self.frame if encoding == "frame" else self.features


def encode_frame(frame: pd.DataFrame, schema: Schema) -> NewRows:
    options = DatasetOptions(name="frame", missing=schema.missing)
    encoder = Encoder(open_frame(frame), schema, options)
    return encoder.conclude(encoder.encode(next(encoder.source.chunks(encoder.as_text))))


def read_new_rows(
    path: str | Path, schema: Schema, options: DatasetOptions, keep: Sequence[str] = ()
) -> Iterator[NewRows]:
    source, options = open_like_training(path, schema, options, every_row=True)
    encoder = Encoder(source, schema, options, keep)
    # The model expands these rows, to at most a column for each category.
    step = 1 + EXPANDED_CELLS // sum(
        1 + min(len(f.categories), MAX_LEVELS) for f in schema.features
    )
    held = None
    for rows in stream_rows(source, encoder.as_text, encoder.real_labels):
        encoder.warnings += rows.warnings
        for start in range(0, len(rows.frame), step):
            if held is not None:
                yield held
            held = encoder.encode(rows.frame.iloc[start : start + step])
    if held is None:
        raise DataError(f"{source.label} has a header but no data rows.")
    yield encoder.conclude(held)


class Encoder:
    """A table's columns, matched to a schema's. It notes how its rows differ from training."""

    def __init__(
        self, source: Source, schema: Schema, options: DatasetOptions, keep: Sequence[str] = ()
    ) -> None:
        self.source, self.schema, self.options = source, schema, options
        self.positions = match_columns(source, schema)
        self.kept = [source.find(name, "The list of columns to keep") for name in keep]
        self.warnings = list(source.warnings)
        self._likeness = Likeness(schema, source.label)

    @property
    def real_labels(self) -> RealLabels:
        labels = {f.column: f.categories for f in self.schema.features if f.categories}
        labels[self.schema.target] = self.schema.classes
        found = (name for name in labels if name in self.positions)
        return RealLabels({self.positions[name]: code_table(labels[name]).keys() for name in found})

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
        notation, values, unseen, newly_missing = Notation(), [], {}, {}
        target = self._target(rows, notation)
        for known in self.schema.inputs:
            column = self.column(rows, known)
            try:
                arrays, strangers = self._encode(column, known, notation)
            except DataError:
                # Training passes over a row without a target, whatever else is written in it.
                if target is None or not 0 < np.isnan(target).sum() < len(target) / 2:
                    raise
                column = self._without_words(column, np.isnan(target), known)
                arrays, strangers = self._encode(column, known, notation)
            values += arrays
            if strangers:
                unseen[known.name] = strangers
            gaps = (
                int(np.isnan(arrays[0]).sum()) - notation.units.get(known.name, Counter()).total()
            )
            if gaps and not known.had_missing:
                newly_missing[known.name] = gaps
        features = stack(values)
        self._likeness.add(features, target, notation)
        for name in unseen:
            codes = features[:, self.schema.first_features[name]]
            codes[codes < 0] = np.nan
        kept = pd.DataFrame(
            {self.source.names[position]: _as_written(rows[position]) for position in self.kept},
            index=pd.RangeIndex(len(rows)),
            dtype=object,
        )
        frame = self._raw_frame(rows) if self.schema.frame_columns else None
        return NewRows(features, target, kept, unseen, newly_missing, frame=frame)

    def _raw_frame(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A column that our own models left out may be absent: the model says if it needs it."""
        known, columns = {column.name: column for column in self.schema.inputs}, []
        for own in self.schema.frame_columns:
            position = (
                self.positions[own.name] if own.name in known else self.source.lookup(own.name)
            )
            if position is not None:
                raw = self.source.column(rows, position, self.options)
                columns.append((own, raw, known.get(own.name)))
        return raw_frame(columns)

    def conclude(self, last: NewRows) -> NewRows:
        """The last rows, with the warnings about all of them."""
        blank = set(self._likeness.blank_columns())
        return replace(
            last,
            newly_missing={name: n for name, n in last.newly_missing.items() if name not in blank},
            warnings=(*self.warnings, *self._likeness.warnings()),
        )

    def _target(self, rows: pd.DataFrame, notation: Notation) -> np.ndarray | None:
        known = self.schema.target_column
        if known.name not in self.positions:
            return None
        if self.schema.task == "regression":
            return self._encode(self.column(rows, known), known, notation)[0][0]
        return match_categories(self.column(rows, known), self.schema.classes)[0]

    def _encode(
        self, column: RawColumn, known: InputColumn, notation: Notation
    ) -> tuple[list[np.ndarray], Counter[str]]:
        """A column's features, in which an unseen category is -1, and those categories."""
        if known.kind == "number":
            numbers = read_numbers(column, known.unit, known)
            if numbers.other_units:
                notation.units[known.name] = numbers.other_units
            return [numbers.values], Counter()
        features = self.schema.features_by_column[known.name]
        if known.kind == "category":
            codes, unseen, _ = match_categories(column, features[0].categories)
            return [codes], unseen
        dates = read_dates(column, known)
        if {dates.has_zone, known.has_zone} == {True, False}:
            notation.zones.add(known.name)
        return [date_part(dates.seconds, each.part) for each in features if each.part], Counter()

    def _without_words(self, column: RawColumn, rows: np.ndarray, known: InputColumn) -> RawColumn:
        """The column, blank where one of these rows holds neither a number nor a date."""
        texts = column.cells.texts
        fits = [
            looks_like_date(t) if known.kind == "date" else unit_of(t) is not None for t in texts
        ]
        words = rows & (column.filled & ~np.array(fits))[column.cells.codes]
        if words.any():
            self.warnings.append(
                f"{column.cite(int(words.argmax()))}, a row without a target, and it was read as "
                "missing; delete the row if it is a note."
            )
        return replace(column, values=column.values.mask(words))


def _as_written(values: pd.Series) -> list[str]:
    return ["" if gap else to_text(cell) for cell, gap in zip(values, values.isna(), strict=True)]
