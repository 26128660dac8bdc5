"""Marks in the user's own cache folder, which show that this user made a file or a folder."""

import os
from contextlib import suppress
from pathlib import Path

from runner._digest import digest


def leave_mark(kind: str, *identity: object) -> None:
    """Note something as the user's own. If that fails, they are asked about it later."""
    with suppress(OSError, RuntimeError):
        mark = _path(kind, identity)
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def has_mark(kind: str, *identity: object) -> bool:
    """Whether `leave_mark` was called with the same arguments."""
    with suppress(OSError, RuntimeError):
        return _path(kind, identity).exists()
    return False


def _path(kind: str, identity: tuple[object, ...]) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "tabular-runner" / kind / digest(*identity)
