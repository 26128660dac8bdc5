"""Weka's ARFF. SciPy's reader takes neither string attributes nor text outside ASCII."""

import re
from collections.abc import Iterator, Set
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from runner._data.options import DatasetOptions
from runner._data.readers.files import open_text
from runner._data.readers.source import Expected, Source
from runner._data.values.text import clean
from runner._data.wording import count, quote
from runner._errors import DataError

CHUNK_CELLS = 1 << 19

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_FIELD = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*,")


def open_arff(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    with open_text(path, options.encoding) as stream:
        attributes = _read_attributes(_content_lines(stream), path)
    width = len(attributes)

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        with open_text(path, options.encoding) as stream:
            lines = _content_lines(stream)
            _read_attributes(lines, path)
            while batch := dict(islice(lines, 1 + CHUNK_CELLS // width)):
                rows = [_read_row(line, number, width, path) for number, line in batch.items()]
                yield pd.DataFrame(rows, index=list(batch), dtype=object)

    return Source(
        label=path.name,
        header=tuple(name for name, _ in attributes),
        chunks=chunks,
        row_word="line",
        typed=False,
        decimal=".",
        categorical=frozenset(p for p, (_, kind) in enumerate(attributes) if kind.startswith("{")),
    )


def _content_lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    stripped = enumerate(map(str.strip, stream), 1)
    return ((number, line) for number, line in stripped if line and not line.startswith("%"))


def _read_attributes(lines: Iterator[tuple[int, str]], path: Path) -> list[tuple[str, str]]:
    """The name and the type of each attribute. Leaves `lines` at the first data row."""
    attributes: list[tuple[str, str]] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if found := _ATTRIBUTE.match(line):
            if found[2].lower().startswith("relational"):
                raise DataError(
                    f"Line {number} of {path.name} declares a relational attribute, which does "
                    "not fit in a table. Flatten it first."
                )
            attributes.append((clean(_unquote(found[1])), found[2]))
    raise DataError(
        f"{path.name} is not ARFF: it needs @attribute lines and then @data. If it is a plain "
        "table, rename it to .csv."
    )


def _read_row(line: str, number: int, width: int, path: Path) -> list[str]:
    if line.startswith("{"):
        raise DataError(
            f"Line {number} of {path.name} is in sparse ARFF, which is not supported. Save the "
            "file as dense ARFF or as CSV."
        )
    fields = _FIELD.findall(line + ",")
    if len(fields) != width:
        raise DataError(
            f"Line {number} of {path.name} has {count(len(fields), 'field')} where the table "
            f"has {width}: {quote(line)}. Correct or delete the line."
        )
    return ["" if field == "?" else _unquote(field) for field in fields]


def _unquote(field: str) -> str:
    if len(field) > 1 and field[0] == field[-1] and field[0] in "'\"":
        return re.sub(r"\\(['\"\\%])", r"\1", field[1:-1])
    return field
