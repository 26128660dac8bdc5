"""Starting the process that logs to MLflow. Its imports take longer than a small sweep."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runner._tracking.destination import mlflow_environment

_START = "import sys; sys.path[:] = sys.argv[1:]; from runner._tracking.worker import main; main()"
_started_early: list["subprocess.Popen[str]"] = []


@contextmanager
def early_worker() -> Iterator[None]:
    """Start a worker before the config is read, and stop it if nothing has taken it by the end."""
    _started_early.append(_start())
    try:
        yield
    finally:
        while _started_early:
            _started_early.pop().kill()


def take_worker() -> "subprocess.Popen[str]":
    """The worker that was started early, or else a new one."""
    return _started_early.pop() if _started_early else _start()


def import_path() -> list[str]:
    """This process's own, in its order, without a working folder that may hold an mlflow.py."""
    root, here = Path(__file__).resolve().parents[2], Path.cwd().resolve()
    places = [str(place) for place in sys.path if here == root or Path(place).resolve() != here]
    return [*places, str(root)]


def _start() -> "subprocess.Popen[str]":
    environment = {
        **mlflow_environment(),
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # it fetches each run to print its link
        "MLFLOW_ENABLE_ASYNC_LOGGING": "false",
        "MLFLOW_UV_AUTO_DETECT": "false",  # it would copy the working directory's lock file
        "OPENBLAS_NUM_THREADS": "1",
    }
    debugging = logging.getLogger("runner").level == logging.DEBUG
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, *import_path()],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if debugging else subprocess.DEVNULL,
        text=True,
        env=environment,
        start_new_session=True,  # Ctrl-C is for the parent
    )
