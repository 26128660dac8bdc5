"""Writing predictions: whole or not at all, and never over a file that is not ours."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from runner._errors import ConfigError
from runner._io.formats import local_files
from runner._marks import has_mark, leave_mark
from runner._store.frames import to_csv

_FOLLOWING = re.compile(r"probability_.*|prediction_(low|high)|rate|reason_\d+(_effect)?", re.S)


def check_output(output: Path, source: str, keep: Collection[str], force: bool) -> None:
    """Raise ConfigError unless predictions may be written there."""
    if output.exists() and any(
        file.exists() and output.samefile(file) for file in local_files(source)
    ):
        raise ConfigError(f"-o {output} would replace the file being read. Choose another name.")
    if output.is_dir() or output.suffix.lower() not in ("", ".csv", ".txt", ".parquet"):
        raise ConfigError(
            f"-o {output}: predictions are written as CSV or Parquet. Name a .csv or .parquet file."
        )
    if not output.exists() or _holds_predictions(output, keep):
        return
    if any((folder / "run.json").is_file() for folder in list(output.resolve().parents)[:4]):
        raise ConfigError(f"-o {output} would replace a file of a run. Choose another name.")
    if not force and output.stat().st_size:
        raise ConfigError(
            f"-o {output} exists, and is not a file of predictions. Choose another name, or add "
            "--force to replace it."
        )


def mark_as_predictions(path: Path) -> None:
    """Note that we wrote this file, so that it may be replaced for as long as it is unchanged."""
    leave_mark("own-predictions", *_identity(path))


def _identity(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns


def _holds_predictions(path: Path, keep: Collection[str]) -> bool:
    """Whether we wrote it, or its columns are ours. Data may have a last column `prediction`."""
    if has_mark("own-predictions", *_identity(path)):
        return True
    try:
        if path.suffix.lower() == ".parquet":
            names = pq.read_schema(path).names
        else:
            names = list(pd.read_csv(path, nrows=0))
    except (OSError, ValueError):
        return False
    if "prediction" not in names:
        return False
    before, after = names[: names.index("prediction")], names[names.index("prediction") + 1 :]
    if not all(map(_FOLLOWING.fullmatch, after)):
        return False
    return len(after) > 1 or set(before) <= set(keep)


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
