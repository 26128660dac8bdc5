"""Writing files: never half of one, and never for more eyes than the data they come from."""

import errno
import os
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from runner._errors import StorageError

_allowed_mode: ContextVar[int] = ContextVar("allowed_mode", default=0o777)


@contextmanager
def no_wider_than(sources: Iterable[Path]) -> Iterator[None]:
    """Within this, files are written only for those who may read all of these sources."""
    mode = _allowed_mode.get()
    for source in sources:
        with suppress(OSError):  # whoever reads it says that it is absent
            mode &= _readers_of(source.stat())
    token = _allowed_mode.set(mode)
    try:
        yield
    finally:
        _allowed_mode.reset(token)


def _readers_of(source: os.stat_result) -> int:
    """All the permission bits of the owner, and of the group and others if they may read."""
    if source.st_mode & stat.S_IROTH:
        return 0o777
    # A new file gets our group, which may not be the one that the source is shared with.
    return 0o770 if source.st_mode & stat.S_IRGRP and source.st_gid == os.getegid() else 0o700


def folder_mode() -> int:
    """The mode for a new folder that holds nothing but what comes from the present sources."""
    return _allowed_mode.get()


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

    It keeps the mode of the file that it replaces, within the limit of `no_wider_than`.
    A durable file survives a power cut too, at the cost of waiting for the disk.
    """
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    with explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            scratch.touch(0o666 & _allowed_mode.get())
            yield scratch
            if durable:
                with scratch.open("r+b") as file:
                    os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                scratch.chmod(path.stat().st_mode & _allowed_mode.get())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Write a file whole, or not at all."""
    with replacing(path, durable=durable) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
