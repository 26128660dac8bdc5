"""Stopping promptly on Ctrl-C, whatever the program is in the middle of."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_GRACE_SECONDS = 1.2
_MESSAGE = "Interrupted. Run the same command again to go on: cached results are reused."
_leaving = threading.Lock()


@contextmanager
def stop_on_interrupt() -> Iterator[None]:
    """Python sees a signal only between bytecodes, so a thread watches for it as well."""
    listener, speaker = socket.socketpair()
    speaker.setblocking(False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.set_wakeup_fd(speaker.fileno())
    threading.Thread(target=_watch, args=(listener,), daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        _leave()
    finally:
        signal.set_wakeup_fd(-1)
        speaker.close()


def _watch(listener: socket.socket) -> None:
    with listener:
        while heard := listener.recv(1):
            if heard[0] == signal.SIGINT:
                time.sleep(_GRACE_SECONDS)
                _leave()


def _leave() -> NoReturn:
    """Every file appears whole or not at all, so there is no need to wait for running fits."""
    _leaving.acquire()
    with suppress(OSError, RuntimeError):
        show_cursor = "\x1b[?25h\n" if sys.stderr.isatty() else ""
        os.write(sys.stderr.fileno(), f"{show_cursor}{_MESSAGE}\n".encode())
    os._exit(130)
