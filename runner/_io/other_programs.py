"""JSON Lines, and the files of Stata and SAS."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from runner._errors import DataError
from runner._io.cells.text import to_text
from runner._io.files import open_text
from runner._io.frames import open_frame
from runner._io.limits import check_size
from runner._io.options import DatasetOptions
from runner._io.source import Expected, Source
from runner._wording import quote

_CARD_BYTES = 80  # a transport file is a whole number of these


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
    """A column with value labels holds categories only if most of its values have one."""
    import pyreadstat

    with _explained(path, "a Stata file"):
        frame, about = pyreadstat.read_dta(path, dates_as_pandas_datetime=True)
    for name, labels in about.variable_value_labels.items():
        codes = pd.Series(frame[name].dropna().unique())
        if codes.isin(list(labels)).mean() > 0.5:
            words = {code: labels.get(code, to_text(code)) for code in codes}
            frame[name] = frame[name].map(words).astype("category")
    return open_frame(frame, path.name)


def open_sas(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    """A SAS data set or transport file, with its dates as dates."""
    import pyreadstat

    is_transport = path.suffix.lower() == ".xpt"
    read = pyreadstat.read_xport if is_transport else pyreadstat.read_sas7bdat
    with _explained(path, "a SAS file"):
        if is_transport:
            _check_transport(path.read_bytes())
        frame, _ = read(path, encoding=options.encoding, dates_as_pandas_datetime=True)
    return open_frame(frame, path.name)


def _check_transport(content: bytes) -> None:
    """ReadStat would take a second table's header for rows, and a cut file for a whole one."""
    if len(content) % _CARD_BYTES:
        raise ValueError("it ends in the middle of a record")
    if content.count(b"HEADER RECORD*******MEMB") > 1:
        raise ValueError("it holds several tables")


@contextmanager
def _explained(path: Path, noun: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # these readers fail on a damaged file in any way at all
        remedy = "Check that it is complete, or save it as CSV"
        if "SAS" in noun and re.search("encod|codec|character set", str(error)):
            remedy = "Name its encoding, as in dataset.encoding=cp1252, or save it as CSV"
        reason = quote(" ".join(str(error).split()) or type(error).__name__, 120)
        raise DataError(f"{path.name} cannot be read as {noun}: {reason}. {remedy}.") from error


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
