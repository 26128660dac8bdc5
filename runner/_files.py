"""Writing files so that a crash or a full disk never leaves half of one."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runner._errors import StorageError


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to write at `path` into a message with its remedy."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = (
            "Free some space (`python -m runner clean` empties the cache) or write elsewhere"
            if full
            else "Choose a place that you may write to"
        )
        reason = os.strerror(error.errno) if error.errno else error
        raise StorageError(
            f"Cannot write {path}: {reason}. {remedy}, then run the same command again. "
            "Earlier runs are untouched."
        ) from error


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path to write, which takes the place of `path` only if all went well.

    A durable file survives a power cut too, at the cost of waiting for the disk.
    """
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    with explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if durable:
                with scratch.open("r+b") as file:
                    os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
