"""The port on which `ui` serves a store, so that every printed link leads there."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from runner._digest import digest
from runner._errors import ConfigError

HOST = "127.0.0.1"
_USUAL = range(5000, 5100)


def choose_port(wanted: int | None) -> int:
    """Return a free port for the UI. Raises ConfigError if the one asked for is not."""
    for port in _USUAL if wanted is None else [wanted]:
        with suppress(OSError, OverflowError), socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise ConfigError(f"Port {port} is in use or not allowed. Choose another with --port.")


@contextmanager
def announcing(output_dir: str, address: str, port: int) -> Iterator[None]:
    """Hold a lock named after the port. Unlike a note, it ends with a process that is killed."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError):  # a read-only folder can be served all the same
            stack.enter_context(FileLock(Path(output_dir, ".locks", f"{_stem(address)}.{port}")))
        yield


def port_of(output_dir: str, address: str) -> int:
    """The port of a `ui` that is running on this store, or else the one that it would choose."""
    for path in sorted(Path(output_dir, ".locks").glob(f"{_stem(address)}.*")):
        from filelock import FileLock, Timeout

        try:
            with FileLock(path, timeout=0):
                continue
        except Timeout:
            return int(path.suffix[1:])
        except OSError:  # another user's
            continue
    with suppress(ConfigError):
        return choose_port(None)
    return _USUAL[0]


def _stem(address: str) -> str:
    return f"ui-{digest(address)[:8]}"
