"""Tables that arrive with their names and types: DataFrames, Parquet and Feather files."""

import base64
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from runner._errors import DataError
from runner._io.cells.text import clean, to_text
from runner._io.limits import check_size
from runner._io.options import DatasetOptions
from runner._io.source import Expected, Source
from runner._wording import quote

CHUNK_CELLS = 1 << 21


def open_frame(frame: pd.DataFrame, label: str = "the DataFrame") -> Source:
    """Open a DataFrame as a Source, without changing it."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        yield _by_position(frame, 0)

    if not frame.shape[1]:
        raise DataError(f"There are no columns in {label}.")
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    header = tuple("" if unnamed else _name(name) for name in frame.columns)
    written = (name if isinstance(name, str) else _name(name) for name in frame.columns)
    return Source(label, header, chunks, tuple(written))


def open_parquet(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    """Open a Parquet file as a Source that is read in batches."""
    with _parquet_file(path) as file:
        # Parquet gives back only a dictionary of texts. The schema that Arrow saves has them all.
        saved = (file.metadata.metadata or {}).get(b"ARROW:schema")
        written = saved and pyarrow.ipc.read_schema(pyarrow.py_buffer(base64.b64decode(saved)))
        schema, rows = file.schema_arrow, file.metadata.num_rows

    def batches(names: list[str]) -> Iterator[pyarrow.RecordBatch]:
        with _parquet_file(path) as file:
            yield from file.iter_batches(1 + CHUNK_CELLS // len(names), columns=names)

    if not expected.every_row:
        check_size(path.name, rows, len(schema))
    declared = written if written and written.names == schema.names else schema
    return _open_arrow(path, "Parquet", declared, batches)


def open_feather(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    """Open a Feather file as a Source."""
    with _explained(path, "Feather"), path.open("rb") as file:
        table = pyarrow.ipc.open_file(file).read_all()
        table.validate(full=True)
    check_size(path.name, *table.shape)
    return _open_arrow(
        path,
        "Feather",
        table.schema,
        lambda names: table.drop_columns(list(set(table.schema.names) - set(names))).to_batches(),
    )


def _open_arrow(
    path: Path,
    format_name: str,
    schema: pyarrow.Schema,
    batches: Callable[[list[str]], Iterable[pyarrow.RecordBatch]],
) -> Source:
    with _explained(path, format_name):
        # pandas saves an unnamed index as a column of this name. It is not part of the table.
        fields = [field for field in schema if not field.name.startswith("__index_level_")]
    if not fields:
        raise DataError(f"There are no columns in {path.name}.")
    names = [field.name for field in fields]

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        start = 0
        with _explained(path, format_name):
            for batch in batches(names):
                batch.validate(full=True)
                columns = dict(enumerate(map(_to_series, batch.columns)))
                yield _by_position(pd.DataFrame(columns), start)
                start += len(batch)

    declared = frozenset(position for position, field in enumerate(fields) if _is_coded(field))
    return Source(path.name, tuple(map(_name, names)), chunks, tuple(names), categorical=declared)


def _is_coded(field: pyarrow.Field) -> bool:
    return bool(pyarrow.types.is_dictionary(field.type))


def _to_series(column: pyarrow.Array) -> pd.Series:
    if pyarrow.types.is_nested(column.type):  # a list or a record is read as its text
        cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
        return pd.Series(cells, dtype=object)
    # Whole numbers with gaps would become floats, which lose the last digits of long ones.
    if pyarrow.types.is_integer(column.type) and column.null_count:
        return column.to_pandas(types_mapper=pd.ArrowDtype)
    return column.to_pandas()


@contextmanager
def _parquet_file(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with _explained(path, "Parquet"), path.open("rb") as file:
        # In nanoseconds, dates such as 9999-12-31 wrap round.
        yield ParquetFile(file, coerce_int96_timestamp_unit="us")


@contextmanager
def _explained(path: Path, format_name: str) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise DataError(
            f"{path.name} cannot be read as {format_name}: {quote(clean(str(error)), 160)}. Check "
            "that it is complete, and that its suffix says what it is."
        ) from error


def _name(name: object) -> str:
    levels = name if isinstance(name, tuple) else (name,)
    return clean(" ".join(map(to_text, levels)))


def _by_position(frame: pd.DataFrame, start: int) -> pd.DataFrame:
    rows = frame.copy(deep=False)
    rows.columns = pd.RangeIndex(frame.shape[1])
    rows.index = pd.RangeIndex(start + 1, start + 1 + len(frame))
    return rows
