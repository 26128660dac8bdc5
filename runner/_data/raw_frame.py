"""The user's own columns as a DataFrame, for a model that does its own preprocessing.

A DataFrame's columns keep their types. A file's have the types that were found in them. Later rows
are given the types of the training rows, whatever they are read from.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from runner._data.schema import FrameColumn, InputColumn
from runner._data.values.categories import missing_labels
from runner._data.values.dates import read_dates
from runner._data.values.numbers import read_numbers
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import to_text

_TRUE = ("true", "1")


def describe_column(
    column: RawColumn, known: InputColumn | None, written: str, is_from_frame: bool
) -> FrameColumn:
    """`known` is how our own models read it, if they do."""
    dtype = column.values.dtype
    if known and not is_from_frame:
        is_date = known.kind == "date" and not known.time_only
        name = "float64" if known.kind == "number" else "datetime64[us]" if is_date else "object"
        return FrameColumn(column.name, written, column.position, name)
    levels = dtype.categories if isinstance(dtype, pd.CategoricalDtype) else pd.Index([])
    labels, are_numbers = tuple(map(to_text, levels)), levels.dtype.kind in "iuf"
    return FrameColumn(column.name, written, column.position, str(dtype), labels, are_numbers)


def raw_frame(columns: Sequence[tuple[FrameColumn, RawColumn, InputColumn | None]]) -> pd.DataFrame:
    """Return these columns as a DataFrame, with the names and types that training had."""
    return pd.DataFrame({own.written: _typed(own, raw, known) for own, raw, known in columns})


def _typed(wanted: FrameColumn, column: RawColumn, known: InputColumn | None) -> pd.Series:
    values, dtype = column.values, pd.api.types.pandas_dtype(wanted.dtype)
    if dtype.kind in "iuf" and known and known.kind == "number":
        values = pd.Series(read_numbers(column, known.unit, known).values, values.index)
    elif dtype.kind == "M" and known and known.kind == "date" and values.dtype != dtype:
        moments = pd.Series(read_dates(column, known).seconds, values.index)
        values = pd.to_datetime(moments, unit="s", utc=isinstance(dtype, pd.DatetimeTZDtype))
    elif values.dtype != dtype or dtype.kind == "O":
        values = _from_text(wanted, column, dtype.kind)
    if wanted.dtype == "category":
        levels = pd.Index(wanted.levels, dtype=object)
        levels = pd.to_numeric(levels) if wanted.has_number_levels else levels.infer_objects()
        unseen = sorted(set(values.dropna()) - set(levels), key=str)
        return values.astype(pd.CategoricalDtype([*levels, *unseen]))
    has_fractions = dtype.kind in "iu" and bool((values.dropna() % 1).any())
    lacks_room = isinstance(dtype, np.dtype) and dtype.kind in "iub" and values.hasnans
    return values if has_fractions or lacks_room else values.astype(dtype)


def _from_text(wanted: FrameColumn, column: RawColumn, kind: str) -> pd.Series:
    gaps = column.values.isna() | missing_labels(column)[column.cells.codes]
    values = column.values.astype(object).mask(gaps, np.nan)
    if kind in "iuf" or wanted.has_number_levels:
        return pd.to_numeric(values, errors="coerce")
    if kind == "b":
        return values.map(lambda cell: to_text(cell).lower() in _TRUE, na_action="ignore")
    return values if column.values.dtype == object else values.map(to_text, na_action="ignore")
