"""The process that a Tracker steers. It ends when its standard input does."""

import gc
import json
import os
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from runner._errors import RunnerError


class Abandoned(BaseException):
    """The parent has gone, or wants no more."""


class Parent:
    """The Tracker, as its worker sees it: requests come from it and replies go to it."""

    def __init__(self, incoming: TextIO, replies: TextIO) -> None:
        self._incoming, self._replies = incoming, replies
        self.requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._gone = False
        threading.Thread(target=self._listen, daemon=True).start()

    def tell(self, **reply: Any) -> None:
        try:
            print(json.dumps(reply), file=self._replies, flush=True)
        except OSError:
            self._gone = True

    def check(self) -> None:
        """Call where stopping leaves nothing half written."""
        if self._gone:
            raise Abandoned

    def _listen(self) -> None:
        for line in self._incoming:
            self.requests.put(json.loads(line))
        self._gone = True
        self.requests.put(None)


def _serve(parent: Parent, loaded: Callable[[], None]) -> None:
    from runner._store.folder import read_run
    from runner._tracking.connection import Connection
    from runner._tracking.delivery import SweepLog
    from runner._tracking.destination import Destination

    loaded()
    parent.tell(ready=True)
    log = None
    for request in iter(parent.requests.get, None):
        parent.check()
        if "open" in request:
            os.environ.update(request["limits"])
            destination = Destination(**request["open"])
            with _files_no_wider_than(request["mode"]):
                keep_deleted = request["keep_deleted"]
                connection = Connection(destination, keep_deleted, parent.tell, parent.check)
            continue
        run = read_run(Path(request["run"]), unfinished=True)
        if request["part"] == "scores":
            log = SweepLog(connection, run)
        assert log is not None
        with _files_no_wider_than(run.path.stat().st_mode):
            log.send(run, request["part"])


@contextmanager
def _files_no_wider_than(mode: int) -> Iterator[None]:
    """MLflow makes its own files and folders, so only the process's mask can reach them."""
    usual = os.umask(0o077)
    os.umask(usual | (~mode & 0o077))
    try:
        yield
    finally:
        os.umask(usual)


def _reason(error: Exception, most: int = 400) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, RunnerError):
        return text
    if "failed with timeout" in text or "timed out" in text:
        return "the server did not answer."
    if "Max retries exceeded" in text and "NewConnectionError" in text:
        return "the server cannot be reached."
    return (text[:most] or type(error).__name__).rstrip(".") + "."


def serve(parent: Parent, loaded: Callable[[], None] = lambda: None) -> None:
    """`loaded` is called once MLflow is imported."""
    try:
        _serve(parent, loaded)
    except Abandoned:
        pass
    except Exception as error:
        parent.tell(failure=_reason(error))


def _resume_collecting() -> None:
    gc.freeze()
    gc.enable()


def main() -> None:
    """Serve the requests on standard input."""
    gc.disable()  # it would sweep the imports' objects again and again
    incoming, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # MLflow prints, which must not be taken for a reply
    # On Windows, a library that looks at standard input as it loads waits for any read of it to
    # end. So requests are read from a descriptor that nothing else knows of.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    serve(Parent(incoming, replies), _resume_collecting)
    # The listening thread would hold up an ordinary exit.
    os._exit(0)
