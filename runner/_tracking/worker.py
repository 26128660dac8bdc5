"""The process that a Tracker steers. It ends when its standard input does."""

import gc
import json
import os
import queue
import sys
import threading
from pathlib import Path
from typing import Any


class Abandoned(BaseException):
    """The parent has gone, or wants no more."""


class Parent:
    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # MLflow prints, which must not be taken for a reply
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
        for line in sys.stdin:
            self.requests.put(json.loads(line))
        self._gone = True
        self.requests.put(None)


def serve(parent: Parent) -> None:
    from runner._runs.folder import read_run
    from runner._tracking.connection import Connection
    from runner._tracking.delivery import SweepLog
    from runner._tracking.destination import Destination

    gc.freeze()
    gc.enable()
    parent.tell(ready=True)
    log = None
    for request in iter(parent.requests.get, None):
        parent.check()
        if "open" in request:
            destination = Destination(**request["open"])
            connection = Connection(destination, request["keep_deleted"], parent.tell, parent.check)
            continue
        run = read_run(Path(request["run"]), unfinished=True)
        if request["part"] == "scores":
            log = SweepLog(connection, run)
        assert log is not None
        log.send(run, request["part"])


def _reason(error: Exception, most: int = 400) -> str:
    text = " ".join(str(error).split())
    if "failed with timeout" in text or "timed out" in text:
        return "the server did not answer."
    if "Max retries exceeded" in text and "NewConnectionError" in text:
        return "the server cannot be reached."
    return (text[:most] or type(error).__name__).rstrip(".") + "."


def main() -> None:
    gc.disable()
    parent = Parent()
    try:
        serve(parent)
    except Abandoned:
        pass
    except Exception as error:
        parent.tell(failure=_reason(error))
    # The listening thread would hold up an ordinary exit.
    os._exit(0)


if __name__ == "__main__":
    main()
