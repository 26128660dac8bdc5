"""Logging to MLflow through a second process, which this one steers and never depends on.

That hides MLflow's slow import behind the fits, keeps its global state away from the caller's,
and lets a server that hangs be given up on. Requests and replies are lines of JSON.
"""

import json
import math
import os
import queue
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from runner._config.experiment import Experiment
from runner._files import folder_mode
from runner._observer import Observer
from runner._secrets import passwords_in, scrub
from runner._tracking.destination import Destination, Pages
from runner._tracking.launch import take_worker

Part = Literal["scores", "models", "summary"]
PARTS: tuple[Part, ...] = ("scores", "models", "summary")

# MLflow's own would hold up a sweep for four minutes when a server is down.
_REQUEST_LIMITS = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "6"}
# Seconds without a word from the worker, before it is stopped.
_SERVER_PATIENCE, _OTHER_PATIENCE, _LOCAL_PATIENCE = 9.0, 60.0, 300.0
_WORTH_A_BAR = 40  # runs


@dataclass(frozen=True)
class Delivery:
    """How sending a Run ended. `added` counts the runs and models that were missing."""

    destination: Destination
    pages: Pages = ()
    added: int = 0
    failure: str | None = None
    registered: tuple[tuple[str, str], ...] = ()  # the name and version of each registered model

    @property
    def links(self) -> list[str]:
        return self.destination.links(self.pages)


class Tracker:
    """Sends Runs to one Destination through the worker process."""

    def __init__(self, destination: Destination, secrets: Mapping[str, str]) -> None:
        self._destination = destination
        self._secrets = {**secrets, **passwords_in(destination.uri or "")}
        self._replies: queue.SimpleQueue[tuple[float, dict[str, Any]]] = queue.SimpleQueue()
        self._asked = time.monotonic()
        self._started = False
        self._patience = _patience(destination)
        self._failure: str | None = None
        self._process = take_worker()
        threading.Thread(target=self._listen, daemon=True).start()

    def open(self, keep_deleted: bool = False) -> None:
        """With `keep_deleted`, a run that was deleted in MLflow does not count as missing."""
        # A managed service counts on retries, with which it limits the rate of requests.
        limits = {} if self._destination.is_service else _REQUEST_LIMITS | _users_limits()
        how = {"keep_deleted": keep_deleted, "mode": folder_mode(), "limits": limits}
        self._ask(open=asdict(self._destination), **how)

    def send(self, run: Path, part: Part) -> None:
        self._ask(run=str(run), part=part)

    def wait(self, observer: Observer) -> Delivery:
        """Until the summary that was last sent is in MLflow, or it is clear that it won't be."""
        registered: tuple[tuple[str, str], ...] = ()
        with ExitStack() as stack:
            advance = None
            for reply in self._until_silent():
                if reply.get("total", 0) >= _WORTH_A_BAR:
                    working = observer.working("Logging to MLflow", reply["total"])
                    advance = stack.enter_context(working)
                if advance and "logged" in reply:
                    advance(reply["logged"])
                if "note" in reply:
                    observer.warn(reply["note"])
                if "registered" in reply:
                    registered += (tuple(reply["registered"]),)
                if "pages" in reply:
                    return Delivery(
                        self._destination, reply["pages"], reply["added"], registered=registered
                    )
        return Delivery(self._destination, failure=scrub(str(self._failure), self._secrets))

    def close(self) -> None:
        """The worker finishes the run that it is writing, so as not to leave it RUNNING."""
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()
        if self._failure:
            self._process.kill()

    def _until_silent(self) -> Iterator[dict[str, Any]]:
        since, extra = self._asked, 0.0
        while not self._failure:
            try:
                heard, reply = self._replies.get(timeout=0.2)
            except queue.Empty:
                patience = (self._patience if self._started else _LOCAL_PATIENCE) + extra
                if time.monotonic() > since + patience:
                    self._failure = f"it did not answer within {patience:.0f} seconds."
                continue
            since, extra = max(since, heard), reply.get("expect_seconds", 0)
            self._started, self._failure = True, reply.get("failure")
            yield reply

    def _ask(self, **request: Any) -> None:
        assert self._process.stdin is not None
        self._asked = time.monotonic()
        with suppress(OSError):  # a worker that has gone has said why, or `_listen` will
            self._process.stdin.write(json.dumps(request) + "\n")
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                self._replies.put((time.monotonic(), json.loads(line)))
        failure = f"its process ended with status {self._process.wait()} (--debug shows why)."
        self._replies.put((time.monotonic(), {"failure": failure}))


@contextmanager
def tracking_to(destination: Destination, secrets: Mapping[str, str]) -> Iterator[Tracker]:
    """Yield a Tracker, and end its worker afterwards."""
    tracker = Tracker(destination, secrets)
    try:
        yield tracker
    finally:
        tracker.close()


@contextmanager
def tracker_for(experiment: Experiment) -> Iterator[Tracker | None]:
    """Yield a Tracker for the Experiment, or None under tracking=none."""
    if experiment.tracking is None:
        yield None
        return
    destination = Destination.of(experiment.tracking, experiment.output_dir)
    with tracking_to(destination, experiment.secrets) as tracker:
        yield tracker


def _users_limits() -> dict[str, str]:
    return {name: value for name in _REQUEST_LIMITS if (value := os.environ.get(name))}


def _patience(destination: Destination) -> float:
    if _users_limits() and (destination.site or destination.is_service):
        return math.inf  # each request ends when the user said that it should
    if destination.database:
        return _LOCAL_PATIENCE
    return _SERVER_PATIENCE if destination.site else _OTHER_PATIENCE
