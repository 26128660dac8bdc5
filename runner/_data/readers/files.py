"""Open a text file, compressed or not, and turn the ways that can fail into messages."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pyarrow

from runner._data.wording import abridge
from runner._errors import DataError


def zip_member(path: Path) -> str:
    """The name of the only file in an archive."""
    with _explained(path), zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise DataError(
            f"{path.name} must hold exactly one file, but holds {abridge(names) or 'none'}. "
            "Unpack it and name the table to read."
        )
    return names[0]


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        try:
            return archive.open(zip_member(path))
        except RuntimeError as error:  # a password, or a rare kind of compression
            raise DataError(f"{path.name} cannot be opened ({error}). Unpack it first.") from error


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": lambda path: pyarrow.input_stream(path, compression="zstd"),
}


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """A stream of the file's text, with every kind of line end read as a line feed."""
    decompress = DECOMPRESSORS.get(path.suffix.lower())
    try:
        with (
            _explained(path),
            decompress(path) if decompress else path.open("rb") as binary,
            io.TextIOWrapper(binary, encoding=_codec(encoding)) as stream,
        ):
            yield stream
    except UnicodeError as error:
        raise encoding_error(path, encoding) from error


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(
            f"{path} cannot be read: {reason}. Check that it is complete, that you may read it, "
            "and that its suffix says what it is."
        ) from error


def encoding_error(path: Path, encoding: str | None) -> DataError:
    return DataError(
        f"{path.name} is not {encoding or 'UTF-8'} text. Name its encoding, as in "
        "dataset.encoding=gbk (Chinese), dataset.encoding=cp1252 (Western European) or "
        "dataset.encoding=utf-16, or save it as UTF-8. A workbook or an archive needs its own "
        "suffix, such as .xlsx or .gz."
    )


def _codec(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")  # also refuses codecs that are not for text
        name = codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise DataError(
            f"dataset.encoding={encoding} is not a known encoding. Examples are utf-8, gbk, "
            "cp1252 and utf-16."
        ) from None
    return "utf-8-sig" if name == "utf-8" else name
