"""Read further rows under a schema that training decided."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from runner._data.columns import COLUMNS, MOST_LABELS, Parsed
from runner._data.dataset import Inputs
from runner._data.inputs import stack
from runner._data.new_files import match_columns, open_like_training, refuse_ambiguous_layout
from runner._data.raw_frame import raw_frame
from runner._data.schema import InputColumn, Schema
from runner._data.values.categories import code_table, match_categories
from runner._data.weights import read_sizes
from runner._errors import DataError
from runner._io.cells.date_shapes import looks_like_date
from runner._io.cells.numbers import unit_of
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import to_text
from runner._io.frames import open_frame
from runner._io.options import DatasetOptions
from runner._io.rows import RealLabels, stream_rows
from runner._io.source import Source
from runner._notices import Notice

EXPANDED_CELLS = 1 << 22  # at a time


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows for a trained model, read as its training rows were."""

    inputs: Inputs
    target: np.ndarray | None  # float64; NaN where blank, -1 for a class that training never saw
    columns: Sequence[Parsed]  # those that the model needs, with how they differ from training's
    kept: pd.DataFrame  # the columns to copy to the output, as text
    label: str  # the table's name in messages
    warnings: tuple[Notice, ...] = ()  # about reading the table
    weights: np.ndarray | None = None  # for the scores, if training and these rows both have them


@dataclass(frozen=True)
class Wanted:
    """What to read of new rows, beside the target.

    `needed` are the inputs that the model uses, or None for all. `keep` are columns to copy as
    text. With `force`, a file without a header is taken to lack only the target.
    """

    needed: Collection[str] | None = None
    keep: Sequence[str | int] = ()
    force: bool = False
    needs_weights: bool = False  # a weight that cannot be read is refused, and not passed over


def read_frame(frame: pd.DataFrame, schema: Schema, wanted: Wanted) -> NewRows:
    """The rows of a DataFrame."""
    options = DatasetOptions(name="frame", missing=schema.missing)
    reader = RowReader(open_frame(frame), schema, options, wanted)
    return reader.read(next(reader.source.chunks(reader.as_text)))


def read_new_rows(
    path: str | Path, schema: Schema, options: DatasetOptions, wanted: Wanted
) -> Iterator[NewRows]:
    """The rows of a file or a database, a chunk at a time."""
    source, options = open_like_training(path, schema, options, wanted.needed, every_row=True)
    reader = RowReader(source, schema, options, wanted)
    # The model expands these rows, to at most a column for each category.
    step = 1 + EXPANDED_CELLS // sum(
        1 + min(len(f.categories), MOST_LABELS) for f in schema.features
    )
    is_empty = True
    for rows in stream_rows(source, reader.as_text, reader.real_labels):
        reader.warnings += rows.warnings
        for start in range(0, len(rows.frame), step):
            is_empty = False
            yield reader.read(rows.frame.iloc[start : start + step])
    if is_empty:
        raise DataError(f"{source.label} has a header but no data rows.")


class RowReader:
    """Reads a table's rows under a Schema, once its columns are matched to training's."""

    def __init__(
        self, source: Source, schema: Schema, options: DatasetOptions, wanted: Wanted
    ) -> None:
        self.source, self.schema, self.options = source, schema, options
        self._needs_weights = wanted.needs_weights
        self.positions = match_columns(source, schema, wanted.needed)
        if not wanted.force:
            refuse_ambiguous_layout(source, schema, options, self.positions)
        self.kept = [source.find(name, "The list of columns to keep") for name in wanted.keep]
        self.warnings = list(source.warnings)

    @property
    def real_labels(self) -> RealLabels:
        """The labels of training, which keep a row with a word such as Total among the data."""
        labels = {f.column: f.categories for f in self.schema.features if f.categories}
        labels[self.schema.target] = self.schema.classes
        found = (name for name in labels if name in self.positions)
        return RealLabels({self.positions[name]: code_table(labels[name]).keys() for name in found})

    @property
    def as_text(self) -> frozenset[int]:
        """The positions of the columns whose cells must be kept as they are written."""
        return frozenset(self.kept) | {
            self.positions[known.name]
            for known in (*self.schema.inputs, self.schema.target_column)
            if known.name in self.positions and (known.kind != "number" or known.grouped)
        }

    def column(self, rows: pd.DataFrame, known: InputColumn) -> RawColumn:
        """The cells of one of training's columns."""
        return self.source.column(rows, self.positions[known.name], self.options)

    def read(self, rows: pd.DataFrame) -> NewRows:
        """Parse these rows. A column that the model does not need is NaN."""
        target, columns, values = self._target(rows), [], []
        for known in self.schema.inputs:
            if known.name in self.positions:
                columns.append(self._parse(self.column(rows, known), known, target))
                values += columns[-1].values
            else:
                values += [np.full(len(rows), np.nan)] * len(self.schema.positions[known.name])
        exposure = None
        if known_exposure := self.schema.exposure:
            cells = self.column(rows, known_exposure)
            exposure = read_sizes(cells, "exposure", known_exposure).values
        texts = {each.column.name: each.tokens for each in columns if each.tokens is not None}
        frame = self._raw_frame(rows) if self.schema.frame_columns else None
        kept = pd.DataFrame(
            {self.source.names[position]: _as_written(rows[position]) for position in self.kept},
            index=pd.RangeIndex(len(rows)),
            dtype=object,
        )
        warnings, self.warnings = tuple(self.warnings), []
        inputs = Inputs(stack(values), texts, frame, exposure)
        return NewRows(
            inputs, target, columns, kept, self.source.label, warnings, self._weights(rows, target)
        )

    def _weights(self, rows: pd.DataFrame, target: np.ndarray | None) -> np.ndarray | None:
        """Only scores need them, so weights that cannot be read stop no prediction."""
        if target is None or self.schema.weight is None:
            return None
        weights, scored = np.zeros(len(rows)), ~np.isnan(target)
        with nullcontext() if self._needs_weights else suppress(DataError):
            if (position := self.source.lookup(self.schema.weight)) is not None:
                column = self.source.column(rows[scored], position, self.options)
                weights[scored] = read_sizes(column, "weight").values if scored.any() else []
                return weights
        return None

    def _parse(self, column: RawColumn, known: InputColumn, target: np.ndarray | None) -> Parsed:
        kind, features = COLUMNS[known.kind], self.schema.features_by_column[known.name]
        try:
            return kind.parse(column, known, features)
        except DataError:
            # Training passes over a row without a target, whatever else is written in it.
            if target is None or not 0 < np.isnan(target).sum() < len(target) / 2:
                raise
            return kind.parse(self._without_words(column, np.isnan(target), known), known, features)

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

    def _target(self, rows: pd.DataFrame) -> np.ndarray | None:
        known = self.schema.target_column
        if known.name not in self.positions:
            return None
        if self.schema.task == "regression":
            return COLUMNS["number"].parse(self.column(rows, known), known, []).values[0]
        return match_categories(self.column(rows, known), self.schema.classes)[0]

    def _without_words(self, column: RawColumn, rows: np.ndarray, known: InputColumn) -> RawColumn:
        """The column, blank where one of these rows holds neither a number nor a date."""
        texts = column.cells.texts
        fits = [
            looks_like_date(t) if known.kind == "date" else unit_of(t) is not None for t in texts
        ]
        words = rows & (column.filled & ~np.array(fits))[column.cells.codes]
        if words.any():
            self.warnings.append(column.notice("note_read_as_missing", int(words.argmax())))
        return replace(column, values=column.values.mask(words))


def _as_written(values: pd.Series) -> list[str]:
    return ["" if gap else to_text(cell) for cell, gap in zip(values, values.isna(), strict=True)]
