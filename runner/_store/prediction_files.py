"""Writing predictions: whole or not at all, and never over a file that is not ours."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from runner._errors import ConfigError
from runner._io.formats import local_files
from runner._store.frames import to_csv

_FOLLOWING = re.compile(r"probability_.*|prediction_(low|high)|rate|reason_\d+(_effect)?", re.S)


def check_output(output: Path, source: str, force: bool) -> None:
    """Raise ConfigError unless predictions may be written there."""
    if output.exists() and any(
        file.exists() and output.samefile(file) for file in local_files(source)
    ):
        raise ConfigError(f"-o {output} would replace the file being read. Choose another name.")
    if output.is_dir() or output.suffix.lower() not in ("", ".csv", ".txt", ".parquet"):
        raise ConfigError(
            f"-o {output}: predictions are written as CSV or Parquet. Name a .csv or .parquet file."
        )
    if not output.exists() or _holds_predictions(output):
        return
    if any((folder / "run.json").is_file() for folder in list(output.resolve().parents)[:4]):
        raise ConfigError(f"-o {output} would replace a file of a run. Choose another name.")
    if not force and output.stat().st_size:
        raise ConfigError(
            f"-o {output} exists, and is not a file of predictions. Choose another name, or add "
            "--force to replace it."
        )


def _holds_predictions(path: Path) -> bool:
    """Whether its columns end as ours do. One that only has a column `prediction` may be data."""
    try:
        if path.suffix.lower() == ".parquet":
            names = pq.read_schema(path).names
        else:
            names = list(pd.read_csv(path, nrows=0))
    except (OSError, ValueError):
        return False
    return "prediction" in names and all(
        map(_FOLLOWING.fullmatch, names[names.index("prediction") + 1 :])
    )


@contextmanager
def prediction_writer(file: BinaryIO, as_parquet: bool) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that writes one more piece of the table."""
    writer = None

    def write(table: pd.DataFrame) -> None:
        nonlocal writer
        if not as_parquet:
            file.write(to_csv(table, header=file.tell() == 0).encode())
            return
        piece = pa.Table.from_pandas(table, preserve_index=False)
        writer = writer or pq.ParquetWriter(file, piece.schema, compression="zstd")
        writer.write_table(piece)

    try:
        yield write
    finally:
        if writer:
            writer.close()
