"""Choose the reader for a file, and refuse the options that it has no use for."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runner._errors import DataError, did_you_mean
from runner._io.arff import open_arff
from runner._io.database import open_database
from runner._io.delimited import open_delimited
from runner._io.file_sets import files_of, joined
from runner._io.files import DECOMPRESSORS, zip_member
from runner._io.frames import open_feather, open_parquet
from runner._io.options import DatasetOptions, is_address
from runner._io.other_programs import open_json_lines, open_sas, open_stata
from runner._io.source import Expected, Source
from runner._io.workbook import open_workbook

LAYOUT_KEYS = ("header", "skip_rows", "sep", "encoding", "sheet")
DATABASE_KEYS = ("table", "query")
NOTATION_KEYS = ("decimal", "thousands", "dayfirst", "yearfirst")


@dataclass(frozen=True)
class _Format:
    noun: str
    open: Callable[[Path, DatasetOptions, Expected], Source]
    keys: tuple[str, ...]  # those of LAYOUT_KEYS that it uses
    is_text: bool = False  # then it may be compressed


_TEXT = _Format("a text table", open_delimited, ("header", "skip_rows", "sep", "encoding"), True)
_WORKBOOK = _Format("a workbook", open_workbook, ("header", "skip_rows", "sheet"))
_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _WORKBOOK),
    **dict.fromkeys((".parquet", ".pq"), _Format("a Parquet file", open_parquet, ())),
    ".arff": _Format("an ARFF file", open_arff, ("encoding",), True),
    **dict.fromkeys(
        (".jsonl", ".ndjson"), _Format("JSON Lines", open_json_lines, ("encoding",), True)
    ),
    **dict.fromkeys((".feather", ".arrow", ".ftr"), _Format("a Feather file", open_feather, ())),
    ".dta": _Format("a Stata file", open_stata, ()),
    **dict.fromkeys((".sas7bdat", ".xpt"), _Format("a SAS file", open_sas, ("encoding",))),
}
# Any other suffix is read as text, but these would only give a puzzling message.
_NOT_TABLES = {
    *(".json", ".xml", ".html", ".pdf", ".docx", ".numbers", ".tar", ".tgz", ".7z"),
    *(".rar", ".pkl", ".pickle", ".npy", ".npz", ".h5"),
    *(".sav", ".rds", ".rdata", ".mat"),
}


def open_file(location: str | Path, options: DatasetOptions, expected: Expected) -> Source:
    """The table in a file, in a folder or a glob of files, or at a database's address."""
    if is_address(location):
        refuse_options(options, LAYOUT_KEYS, "a database")
        return open_database(str(location), options)
    refuse_options(options, DATABASE_KEYS, f"{Path(location).name}, which is no database's address")
    if files := files_of(location):
        return joined(location, {file: open_file(file, options, expected) for file in files})
    path = existing_file(location)
    chosen = _format_of(path)
    unused = tuple(key for key in LAYOUT_KEYS if key not in chosen.keys)
    refuse_options(options, unused, f"{path.name}, which is {chosen.noun}")
    return chosen.open(path, options, expected)


def layout_keys(location: str | Path) -> tuple[str, ...]:
    """Those of LAYOUT_KEYS that the file's format uses."""
    return () if is_address(location) else _format_of(first_file(location)).keys


def first_file(location: str | Path) -> Path:
    """The file, or the first of a folder or a glob."""
    return (files_of(location) or [existing_file(location)])[0]


def options_for_second_file(location: str, options: DatasetOptions) -> DatasetOptions:
    """The first file's options, less those that describe only that file or its format."""
    shared = set(layout_keys(location)) - {"skip_rows"}
    cleared: dict[str, Any] = {key: None for key in LAYOUT_KEYS if key not in shared}
    return replace(options, **cleared, table=None, query=None)


def refuse_options(options: DatasetOptions, keys: tuple[str, ...], subject: str) -> None:
    """Raise DataError if any of these keys is set, since the subject has no use for it."""
    for key in keys:
        if getattr(options, key) is not None:
            raise DataError(f"dataset.{key} does not apply to {subject}. Remove it.")


def check_marks(options: DatasetOptions) -> None:
    """Raise DataError if the marks for decimals and thousands contradict each other."""
    if options.decimal not in (None, ".", ","):
        raise DataError(f"dataset.decimal must be '.' or ',', not {options.decimal!r}.")
    thousands = options.thousands
    if thousands not in (None, ",", ".", " ", "'"):
        raise DataError(
            f"dataset.thousands must be a comma, dot, space or apostrophe, not {thousands!r}."
        )
    if thousands is not None and thousands == options.decimal:
        raise DataError(
            f"dataset.decimal and dataset.thousands are both '{thousands}'. Change one."
        )


def _format_of(path: Path) -> _Format:
    compressed = path.suffix.lower() in DECOMPRESSORS
    inner = path.with_suffix("") if compressed else path
    suffix = (Path(zip_member(path)) if path.suffix.lower() == ".zip" else inner).suffix.lower()
    if suffix in (".db", ".sqlite", ".sqlite3"):
        raise DataError(
            f"{path.name} is a database. Write dataset=sqlite:///{path} dataset.table=NAME."
        )
    if suffix in _NOT_TABLES:
        raise DataError(
            f"{path.name} is a {suffix} file, which is not supported. Save the table as CSV, "
            "xlsx, Parquet or JSON Lines (.jsonl)."
        )
    chosen = _FORMATS.get(suffix, _TEXT)
    if compressed and not chosen.is_text:
        raise DataError(f"{path.name} is {chosen.noun} inside an archive. Unpack it first.")
    return chosen


def existing_file(location: str | Path) -> Path:
    """Return the path of a data file. Raises DataError if it is not there."""
    path = Path(os.path.expanduser(location))  # Path.expanduser raises on Excel's ~$book.xlsx
    try:
        if not path.exists():
            beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
            raise DataError(f"The file {path} does not exist.{did_you_mean(path.name, beside)}")
        if not path.is_file():
            raise DataError(f"{path} is a pipe or a device. Save the data to a file first.")
        if not path.stat().st_size:
            raise DataError(f"{path.name} is empty.")
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error
    return path


def local_files(location: str | Path) -> list[Path]:
    """The files on this machine that hold a table."""
    if is_address(location):
        return (
            [Path(str(location).removeprefix("sqlite:///"))]
            if str(location).startswith("sqlite:")
            else []
        )
    return files_of(location) or [Path(os.path.expanduser(location))]
