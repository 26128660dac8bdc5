"""Tables that arrive with their names and types: DataFrames and Parquet files."""

from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from runner._data.options import DatasetOptions
from runner._data.readers.source import Expected, Source
from runner._data.values.text import clean, to_text
from runner._errors import DataError

CHUNK_CELLS = 1 << 21


def open_frame(frame: pd.DataFrame, label: str = "the DataFrame") -> Source:
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        yield _by_position(frame, 0)

    if not frame.shape[1]:
        raise DataError(f"There are no columns in {label}.")
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    return Source(label, tuple("" if unnamed else _name(name) for name in frame.columns), chunks)


def open_parquet(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    with _parquet_file(path) as file:
        # pandas saves an unnamed index as a column of this name. It is not part of the table.
        fields = [f for f in file.schema_arrow if not f.name.startswith("__index_level_")]
    names = [field.name for field in fields]

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        with _parquet_file(path) as file:
            start = 0
            for batch in file.iter_batches(1 + CHUNK_CELLS // max(1, len(names)), columns=names):
                # Whole numbers with gaps become floats, which would spoil long identifiers.
                columns = {
                    position: column.to_pandas(integer_object_nulls=position in as_text)
                    for position, column in enumerate(batch.columns)
                }
                yield _by_position(pd.DataFrame(columns), start)
                start += len(batch)

    declared = frozenset(
        p for p, field in enumerate(fields) if pyarrow.types.is_dictionary(field.type)
    )
    return Source(path.name, tuple(map(_name, names)), chunks, categorical=declared)


@contextmanager
def _parquet_file(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as file:
            yield ParquetFile(file)
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"{path.name} cannot be read as Parquet: {error}") from error


def _name(name: object) -> str:
    levels = name if isinstance(name, tuple) else (name,)
    return clean(" ".join(map(to_text, levels)))


def _by_position(frame: pd.DataFrame, start: int) -> pd.DataFrame:
    rows = frame.copy(deep=False)
    rows.columns = pd.RangeIndex(frame.shape[1])
    rows.index = pd.RangeIndex(start + 1, start + 1 + len(frame))
    return rows
