"""Standard streams that may be full or closed, which must not cost a sweep its Run."""

import errno
import io
import os
import sys
from typing import Any

from runner._errors import StorageError


class _Forgiving(io.FileIO):
    """Keeps the first failure, and from then on discards what is written."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        if not self.failure:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return len(data)


def guard_streams() -> None:
    """Make the standard streams bear being closed or full."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, name)
        if stream is None:  # closed, so the next file to be opened would take its number
            os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)
        if number and not (stream and stream.isatty()):
            raw = io.BufferedWriter(_Forgiving(number, "w", closefd=False))
            stream = io.TextIOWrapper(raw, stream and stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
        if number:
            stream.reconfigure(errors="backslashreplace")


def require_output(remedy: str) -> None:
    """Raise if anything written to standard output so far was lost."""
    sys.stdout.flush()
    failure = getattr(getattr(getattr(sys.stdout, "buffer", None), "raw", None), "failure", None)
    if isinstance(failure, BrokenPipeError):
        raise failure
    if failure:
        reason = "it is closed" if failure.errno == errno.EBADF else failure.strerror
        raise StorageError(f"Cannot write to standard output: {reason}. {remedy}")
