"""Fetching a registered model version. MLflow is imported in a process of its own."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from runner._errors import StorageError
from runner._secrets import passwords_in, scrub
from runner._tracking.destination import Destination, mlflow_environment
from runner._tracking.launch import import_path
from runner._wording import shown

_START = "import sys; sys.path[:] = sys.argv[1:]; from runner._tracking.fetch import main; main()"
_PATIENCE = 300


def fetch_version(name: str, destination: Destination, folder: Path) -> tuple[Path, dict[str, str]]:
    """Download models:/NAME/VERSION, and return the saved model's folder and its tags."""
    if destination.database and not destination.database.exists():
        raise StorageError(
            f"There is no MLflow store at {shown(destination.database)}, so no {name}. Set "
            "output_dir or tracking.uri."
        )
    request = json.dumps({"name": name, "destination": asdict(destination), "folder": str(folder)})
    command = [sys.executable, "-P", "-c", _START, *import_path()]
    environment = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", **mlflow_environment()}
    try:
        done = subprocess.run(
            command,
            input=request,
            capture_output=True,
            text=True,
            env=environment,
            timeout=_PATIENCE,
        )
        reply = json.loads(done.stdout.splitlines()[-1])
    except (subprocess.TimeoutExpired, ValueError, IndexError):
        reply = {"failure": "MLflow did not answer"}
    if "failure" in reply:
        reason = scrub(reply["failure"], passwords_in(destination.address)).rstrip(".")
        raise StorageError(
            f"{name} cannot be fetched: {reason}. Check its name and version, and tracking.uri."
        )
    found = next(folder.glob("**/data/*/model.json"), None)
    if found is None:
        raise StorageError(f"{name} is not a model that tabular-runner saved.")
    return found.parent, reply["tags"]


def main() -> None:
    """Serve one request from standard input."""
    request = json.load(sys.stdin)
    try:
        reply: dict[str, Any] = {
            "tags": _download(
                request["name"], Destination(**request["destination"]), request["folder"]
            )
        }
    except Exception as error:
        reply = {"failure": " ".join(str(error).split())[:400]}
    print(f"\n{json.dumps(reply)}")


def _download(uri: str, destination: Destination, folder: str) -> dict[str, str]:
    import mlflow

    from runner._tracking import sqlite_store

    sqlite_store.prepare(destination, lambda text: None)
    mlflow.set_tracking_uri(destination.address)
    client = mlflow.MlflowClient()
    name, _, version = uri.removeprefix("models:/").partition("/")
    if "@" in name and not version:
        found = client.get_model_version_by_alias(*name.rsplit("@", 1))
    else:
        if version in ("latest", ""):
            versions = client.get_registered_model(name).latest_versions
            version = str(max(int(each.version) for each in versions))
        found = client.get_model_version(name, version)
    mlflow.artifacts.download_artifacts(f"models:/{found.name}/{found.version}", dst_path=folder)
    return dict(found.tags)
