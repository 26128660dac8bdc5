"""Weka's ARFF. SciPy's reader takes neither string attributes nor text outside ASCII."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from runner._errors import DataError
from runner._io.cells.text import clean
from runner._io.files import open_text
from runner._io.limits import check_size
from runner._io.options import DatasetOptions
from runner._io.source import Expected, Source
from runner._wording import counted, quote

CHUNK_CELLS = 1 << 19

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
# A percent sign that ends a number, as in 5%, is taken for part of the value.
_CONTENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%]|(?<=\d)%(?=\s*(?:[,}}]|$)))*+")
_BETWEEN_COMMAS = re.compile(rf"\s*+((?:{_QUOTED})(?=\s*,)|[^,]*+)\s*,")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_WEIGHT = re.compile(r"[,\s]\{\s*([-+.\deE]+)\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_DATE_LETTERS = re.compile(r"'([^']*)'|([a-zA-Z])\2*|%")
# Java's SimpleDateFormat, by its run of letters or else by its letter.
_DATE_CODES = {
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "%": "%%",
    "EEEE": "%A",
    "E": "%a",
    "z": "%Z",
    "Z": "%z",
    "X": "%z",
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str  # numeric, nominal, date or string
    omitted: str  # its value where a sparse row has none
    date_format: str = ""  # for strptime


def open_arff(path: Path, options: DatasetOptions, expected: Expected) -> Source:
    """Open a dense or sparse ARFF file as a Source."""
    with open_text(path, options.encoding) as stream:
        lines = _content_lines(stream)
        attributes = _read_attributes(lines, path)
        rows, weighted = 0, 0
        for _, line in lines:
            rows += 1
            weighted += not re.fullmatch(r"1(\.0*)?", _split_weight(line)[1])
    if not expected.every_row:
        check_size(path.name, rows, len(attributes))

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        with open_text(path, options.encoding) as stream:
            lines = _content_lines(stream)
            _read_attributes(lines, path)
            while batch := dict(islice(lines, 1 + CHUNK_CELLS // len(attributes))):
                places = (f"Line {number} of {path.name}" for number in batch)
                cells = map(_read_row, batch.values(), places, [attributes] * len(batch))
                frame = pd.DataFrame(list(cells), index=list(batch), dtype=object)
                if weighted:
                    frame[len(attributes)] = [_split_weight(line)[1] for line in batch.values()]
                yield frame

    def declared(kind: str) -> frozenset[int]:
        return frozenset(p for p, attribute in enumerate(attributes) if attribute.kind == kind)

    names = tuple(attribute.name for attribute in attributes)
    return Source(
        label=path.name,
        header=(*names, "(weight)") if weighted else names,
        chunks=chunks,
        row_word="line",
        typed=False,
        decimal=".",
        categorical=declared("nominal"),
        numeric=declared("numeric"),
        weight_column=len(names) if weighted else None,
    )


def _content_lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, by number and without their comments."""
    for number, line in enumerate(stream, 1):
        content = _CONTENT.match(line) if "%" in line else None
        if text := (content[0] if content else line).strip():
            yield number, text


def _read_attributes(lines: Iterator[tuple[int, str]], path: Path) -> list[_Attribute]:
    """The attributes. Leaves `lines` at the first data row."""
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if found := _ATTRIBUTE.match(line):
            name = clean(_unquote(found[1]))
            attributes.append(_attribute(name, found[2], f"Line {number} of {path.name}"))
            check_size(path.name, 0, len(attributes))
    raise DataError(
        f"{path.name} is not ARFF: it needs @attribute lines and then @data. If it is a plain "
        "table, rename it to .csv."
    )


def _attribute(name: str, declaration: str, place: str) -> _Attribute:
    if declaration.startswith("{"):
        return _Attribute(name, "nominal", (_WORD.findall(declaration.strip("{}")) or ["?"])[0])
    kind, *rest = declaration.split(None, 1) or [""]
    if kind.lower() == "relational":
        raise DataError(
            f"{place} declares a relational attribute, which does not fit in a table. Flatten it "
            "first."
        )
    if kind.lower() == "date":
        pattern = _DATE_LETTERS.sub(_date_code, _unquote("".join(rest)))
        return _Attribute(name, "date", "?", pattern)
    if kind.lower() == "string":
        return _Attribute(name, "string", "?")
    return _Attribute(name, "numeric", "0")


def _date_code(found: re.Match[str]) -> str:
    if found[1] is not None:
        return found[1].replace("%", "%%") or "'"
    return _DATE_CODES.get(found[0]) or _DATE_CODES.get(found[0][0], found[0])


def _split_weight(line: str) -> tuple[str, str]:
    found = _WEIGHT.search(line) if line.endswith("}") else None
    return (line[: found.start()].rstrip().removesuffix(","), found[1]) if found else (line, "1")


def _read_row(line: str, place: str, attributes: list[_Attribute]) -> list[str]:
    text, width = _split_weight(line)[0], len(attributes)
    if text.startswith("{"):
        fields = _sparse_fields(text, place, attributes)
    # Weka divides at spaces and tabs too, but other programs leave New York unquoted.
    elif len(fields := _BETWEEN_COMMAS.findall(text + ",")) != width:
        fields = words if len(words := _WORD.findall(text)) >= len(fields) - 1 else fields
    if len(fields) != width:
        raise DataError(
            f"{place} has {counted(len(fields), 'field')} where the table has {width}: "
            f"{quote(line)}. Correct or delete the line."
        )
    cells = ["" if field.rstrip() == "?" else _unquote(field) for field in fields]
    for position, attribute in enumerate(attributes):
        if attribute.date_format and cells[position]:
            cells[position] = _plain_date(cells[position].strip(), attribute.date_format)
    return cells


def _sparse_fields(text: str, place: str, attributes: list[_Attribute]) -> list[str]:
    fields, words = [attribute.omitted for attribute in attributes], _WORD.findall(text[1:-1])
    indices = [int(word) if re.fullmatch("[0-9]{1,9}", word) else -1 for word in words[::2]]
    if text[-1] != "}" or len(words) % 2 or not all(0 <= at < len(fields) for at in indices):
        raise DataError(
            f"{place} is not a sparse row of positions from 0 to {len(fields) - 1}, each with a "
            f"value: {quote(text)}. Correct or delete the line."
        )
    for index, value in zip(indices, words[1::2], strict=True):
        fields[index] = value
    return fields


def _plain_date(text: str, date_format: str) -> str:
    """A date that breaks its format stays as it is, to be read or cited like any other cell."""
    try:
        moment = datetime.strptime(text, date_format)
    except (ValueError, re.error):
        return text
    if not re.search("%[YymbBdj]", date_format):
        return f"{moment:%H:%M:%S}"
    # A short year stays short, since its century is chosen from the whole column.
    return f"{moment:%d%b%y %H:%M:%S%z}" if "%y" in date_format else moment.isoformat(" ")


def _unquote(field: str) -> str:
    if len(field) > 1 and field[0] == field[-1] and field[0] in "'\"":
        return re.sub(r"\\(['\"\\%nrt])", lambda m: _ESCAPES.get(m[1], m[1]), field[1:-1])
    return field
