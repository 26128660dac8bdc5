"""MLflow's UI, served on 127.0.0.1."""

import http.client
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from runner._errors import RunnerError
from runner._secrets import passwords_in, scrub
from runner._tracking import sqlite_store
from runner._tracking.destination import Destination, is_database, mlflow_environment
from runner._tracking.ports import HOST, announcing


def serve(
    destination: Destination, port: int, ready: Callable[[], None], note: Callable[[str], None]
) -> None:
    """Returns only by an exception: the user's interrupt, or the server's failure."""
    os.environ.update(mlflow_environment())  # the check of the schema imports MLflow
    sqlite_store.prepare(destination, note)
    # Here, a password is not shown in the list of processes.
    stores = {"MLFLOW_BACKEND_STORE_URI": destination.address}
    if is_database(registry := os.environ.get("MLFLOW_REGISTRY_URI", "")):
        other = replace(destination, uri=registry)
        sqlite_store.prepare(other, note)
        stores["MLFLOW_REGISTRY_STORE_URI"] = other.address
    environment = {**os.environ, **stores, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--workers", "1"]
    command += ["--host", HOST, "--port", str(port), "--no-serve-artifacts"]
    if root := destination.artifact_root:
        command += ["--default-artifact-root", root.as_uri()]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server stops too
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+") as log:
        folder = scratch if destination.database else None  # any other address may be relative
        server = subprocess.Popen(command, env=environment, cwd=folder, stdout=log, stderr=log)
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.1)
            if server.poll() is None:
                with announcing(destination.output_dir, destination.address, port):
                    ready()
                    server.wait()
        finally:
            server.terminate()
        log.seek(0)
        last_words = " ".join(log.read().strip().splitlines()[-1:])
    secrets = passwords_in(destination.address)
    raise RunnerError(f"MLflow's server stopped: {scrub(last_words, secrets)}")


def _answers(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection(HOST, port, timeout=1)) as link:
        link.request("GET", "/health")
        return link.getresponse().status == 200
    return False
