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
from typing import Any, BinaryIO, TextIO

import pyarrow

from runner._errors import DataError
from runner._io.limits import (
    FREELY_UNPACKED_BYTES,
    MAX_EXPANSION,
    MAX_LINE_BYTES,
    expands_too_much,
)
from runner._wording import abridge

_BUFFER = 1 << 18
_DAMAGE = (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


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


def _open_zip(file: BinaryIO) -> Any:
    path = Path(file.name)
    try:
        return zipfile.ZipFile(file).open(zip_member(path))
    except RuntimeError as error:  # a password, or a rare kind of compression
        raise DataError(f"{path.name} cannot be opened ({error}). Unpack it first.") from error


DECOMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": lambda file: pyarrow.input_stream(file, compression="zstd"),
}


class _Limited(io.RawIOBase):
    """A file's bytes, unpacked. Refuses an endless line or expansion before memory fills."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        decompress = DECOMPRESSORS.get(path.suffix.lower())
        self._file, self._stream, self._name = (
            file,
            decompress(file) if decompress else file,
            path.name,
        )
        self._unpacked = self._line_bytes = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._unpacked += len(data)
        end = data.rfind(b"\n")
        end = end if end >= 0 else data.rfind(b"\r")
        self._line_bytes = len(data) - end - 1 + (self._line_bytes if end < 0 else 0)
        if self._line_bytes > MAX_LINE_BYTES:
            raise DataError(
                f"{self._name} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB. "
                "Check that it is a table, with a line for each row."
            )
        if expands_too_much(self._file.tell(), self._unpacked):
            raise DataError(
                f"{self._name} unpacks to more than the limit of {MAX_EXPANSION} times its size. "
                "If it is a real table, unpack it first."
            )
        buffer[: len(data)] = data
        return len(data)

    def try_out(self) -> None:
        """Unpack it while it grows too fast, so that a refusal comes before any parsing."""
        while self.read(_BUFFER) and self._unpacked * 16 > MAX_EXPANSION * self._file.tell():
            if self._unpacked > FREELY_UNPACKED_BYTES:
                return


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """A stream of the file's text, with every kind of line end read as a line feed."""
    try:
        with _explained(path), path.open("rb") as probe, path.open("rb") as file:
            _Limited(probe, path).try_out()
            binary = io.BufferedReader(_Limited(file, path), _BUFFER)
            yield io.TextIOWrapper(binary, encoding=_codec(encoding))
    except UnicodeError as error:
        raise encoding_error(path, encoding) from error


def is_utf8(path: Path) -> bool:
    """Whether the whole file is UTF-8 text. UTF-16 can pass for it, but for its zero bytes."""
    try:
        with open_text(path, None) as stream:
            blocks = iter(lambda: stream.read(_BUFFER), "")
            return all(4 * block.count("\0") < len(block) for block in blocks)
    except DataError:
        return False


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(
            f"{path} cannot be read: {reason}. Check that it is complete, that you may read it, "
            "and that its suffix says what it is."
        ) from error


def encoding_error(path: Path, encoding: str | None) -> DataError:
    """Return the error for a file that is not text in this encoding."""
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
