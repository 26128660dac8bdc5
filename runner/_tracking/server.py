"""MLflow's UI, served on 127.0.0.1."""

import http.client
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from runner._errors import ConfigError, RunnerError
from runner._secrets import passwords_in, scrub
from runner._tracking import sqlite_store
from runner._tracking.destination import DEFAULT_PORT, Destination, mlflow_environment

_HOST = "127.0.0.1"


def choose_port(wanted: int | None) -> int:
    for port in range(DEFAULT_PORT, DEFAULT_PORT + 100) if wanted is None else [wanted]:
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise ConfigError(f"Port {port} is in use or not allowed. Choose another with --port.")


def serve(destination: Destination, port: int, ready: Callable[[], None]) -> None:
    """Returns only by an exception: the user's interrupt, or the server's failure."""
    root = destination.artifact_root
    assert root is not None
    if destination.database and destination.uri is None:
        sqlite_store.follow_move(destination.database, root)
    environment = {
        **mlflow_environment(),
        # Here, a password is not shown in the list of processes.
        "MLFLOW_BACKEND_STORE_URI": destination.address,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--workers", "1"]
    command += ["--host", _HOST, "--port", str(port), "--no-serve-artifacts"]
    command += ["--default-artifact-root", root.as_uri()]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server stops too
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+") as log:
        server = subprocess.Popen(command, env=environment, cwd=scratch, stdout=log, stderr=log)
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.1)
            if server.poll() is None:
                ready()
            server.wait()
        finally:
            server.terminate()
        log.seek(0)
        last_words = " ".join(log.read().strip().splitlines()[-1:])
    secrets = passwords_in(destination.address)
    raise RunnerError(f"MLflow's server stopped: {scrub(last_words, secrets)}")


def _answers(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection(_HOST, port, timeout=1)) as link:
        link.request("GET", "/health")
        return link.getresponse().status == 200
    return False
