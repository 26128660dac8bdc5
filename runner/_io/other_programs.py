"""JSON Lines, and the files of Stata and SAS."""

import json
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from runner._errors import DataError
from runner._io.files import open_text
from runner._io.frames import open_frame
from runner._io.limits import check_size
from runner._io.options import DatasetOptions
from runner._io.source import Expected, Source
from runner._wording import quote

_XPORT_ZERO = 16.0**-65  # what pandas makes of a 0 in a SAS transport file


def open_json_lines(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    """`pandas.read_json` would round long whole numbers that have gaps, and names no line."""
    with open_text(path, options.encoding) as stream:
        lines = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
        records = {number: _read_object(line, number, path) for number, line in lines}
    check_size(path.name, len(records), len(set().union(*records.values())))
    frame = pd.DataFrame(list(records.values()), dtype=object)
    for name, cells in frame.items():
        if pd.api.types.infer_dtype(cells) != "integer":
            frame[name] = cells.infer_objects()
    source = open_frame(frame, path.name)
    return replace(
        source,
        chunks=lambda as_text: (rows.set_axis(list(records)) for rows in source.chunks(as_text)),
        row_word="line",
    )


def open_stata(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    return _open_with(lambda: pd.read_stata(path), path, "a Stata file")


def open_sas(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    def read() -> pd.DataFrame:
        if path.suffix.lower() == ".xpt":
            frame = pd.read_sas(path, format="xport", encoding=options.encoding or "utf-8")
            return frame.replace(_XPORT_ZERO, 0.0)
        return pd.read_sas(path, format="sas7bdat", encoding=options.encoding or "infer")

    return _open_with(read, path, "a SAS file")


def _open_with(read: Callable[[], pd.DataFrame], path: Path, noun: str) -> Source:
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = read()
    except Exception as error:  # these readers fail on a damaged file in any way at all
        remedy = "Check that it is complete, or save it as CSV"
        if isinstance(error, UnicodeError | LookupError) and "SAS" in noun:
            remedy = "Name its encoding, as in dataset.encoding=cp1252, or save it as CSV"
        reason = quote(" ".join(str(error).split()) or type(error).__name__, 120)
        raise DataError(f"{path.name} cannot be read as {noun}: {reason}. {remedy}.") from error
    return open_frame(frame, path.name)


def _read_object(line: str, number: int, path: Path) -> dict[str, Any]:
    try:
        if isinstance(record := json.loads(line), dict):
            return _flattened(record)
    except (ValueError, RecursionError):
        pass
    raise DataError(
        f"Line {number} of {path.name} is not one JSON object: {quote(line.strip())}. JSON Lines "
        'has an object on each line, as in {"age": 31, "churn": "no"}; correct the line, or save '
        "the table as CSV."
    )


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """An object within an object gives columns such as address.city."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = json.dumps(value) if isinstance(value, list) else value
    return flat
