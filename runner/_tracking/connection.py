"""An open MLflow experiment."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient, set_tracking_uri
from mlflow.entities import DatasetInput, Metric, Param, RunTag, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from sqlalchemy import NullPool, create_engine, text

from runner._digest import digest
from runner._errors import StorageError
from runner._tracking import sqlite_store
from runner._tracking.destination import Destination

FORMAT = 3  # 2 lacks the tag `saved`; 1 also lacks `rank`, and the tag of its Problem's view
FORMAT_TAG = "tabular_runner.format"
KEY_TAG = "tabular_runner.key"
CREATED_TAG = "tabular_runner.created"
CHECKSUM_TAG = "tabular_runner.checksum"
_PLACE_COLUMNS = {
    "runs": ("artifact_uri", "run_uuid"),
    "logged_models": ("artifact_location", "model_id"),
}
_LONGEST_ROOT = 145  # a server's database allows 200 characters, with the run's id among them
_SLOWEST_UPLOAD = 200_000  # bytes a second


@dataclass(frozen=True)
class Entry:
    """All that one MLflow run holds but its artifacts. Times are in milliseconds."""

    name: str
    tags: Mapping[str, str]
    params: Mapping[str, str]
    metrics: Mapping[str, float]
    datasets: Sequence[DatasetInput]
    start: int
    end: int
    failed: bool = False


class _ReportingClient:
    """An MlflowClient that reports each answer, so that a slow server is not taken for dead."""

    def __init__(self, client: MlflowClient, report: Callable[[], None]) -> None:
        self._client, self._report = client, report

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **named: Any) -> Any:
            try:
                return getattr(self._client, name)(*arguments, **named)
            finally:
                self._report()

        return call


class Connection:
    """`tell` reports to the parent process; `check` raises if that has gone."""

    def __init__(
        self,
        destination: Destination,
        keep_deleted: bool,
        tell: Callable[..., None],
        check: Callable[[], None],
    ) -> None:
        self.destination, self.tell, self.check = destination, tell, check
        self._view = ViewType.ALL if keep_deleted else ViewType.ACTIVE_ONLY
        database, root = destination.database, destination.artifact_root
        if database and root:
            sqlite_store.create_if_absent(database, root)
        elif root and len(root.as_uri()) > _LONGEST_ROOT:
            raise StorageError(
                "the path of the output folder is too long for MLflow's database. Use a shorter "
                "output_dir."
            )
        self.own_database = database if sqlite_store.prepare(destination, self._note) else None
        set_tracking_uri(destination.address)  # the registry looks models up through this
        self.client = _ReportingClient(MlflowClient(destination.address), tell)
        self.experiment_id = self._experiment()
        tell(opened=True)

    def runs_of(self, sweep: str) -> dict[str, Any]:
        """Each run that a sweep has so far, by its key."""
        found, token = {}, None
        while True:
            page = self.client.search_runs(
                [self.experiment_id], f"tags.sweep = '{sweep}'", self._view, 500, page_token=token
            )
            found.update({run.data.tags.get(KEY_TAG, ""): run for run in page})
            if not (token := page.token):
                return found

    def write(self, entry: Entry, files: Mapping[str, bytes], begun: Any = None) -> Any:
        """Write a run, or complete the one that was `begun`. Returns its RunInfo."""
        self.check()
        client, tags = self.client, {**entry.tags, FORMAT_TAG: str(FORMAT)}
        info = begun or client.create_run(self.experiment_id, entry.start, tags, entry.name).info
        if self.keep_files_here("runs", info.run_id, info.artifact_uri):
            info = client.get_run(info.run_id).info
        self._log(info, entry.metrics, entry.params, tags if begun else {})
        again_if_raced(lambda: client.log_inputs(info.run_id, entry.datasets))
        self.upload(info, files)
        status = "FAILED" if entry.failed else "FINISHED"
        client.set_terminated(info.run_id, status, max(entry.end, info.start_time))
        return info

    def keep_files_here(self, table: str, key: str, place: str) -> bool:
        """Point a new run or model at this user's folder, if it is in another's. True if it was.

        On a shared database, MLflow puts all files in the folder of the experiment's creator.
        """
        root = self.destination.artifact_root
        if self.destination.database or not (root and place.startswith("file:")):
            return False
        own = root.as_uri() + "/" + place.rpartition("/mlartifacts/")[2]
        if own == place or "/mlartifacts/" not in place:
            return False
        place_column, key_column = _PLACE_COLUMNS[table]
        update = text(f"UPDATE {table} SET {place_column} = :place WHERE {key_column} = :key")
        engine = create_engine(self.destination.address, poolclass=NullPool)
        with engine.begin() as database:
            database.execute(update, {"place": own, "key": key})
        return True

    def _note(self, note: str) -> None:
        self.tell(note=note)

    def amend(self, info: Any, metrics: Mapping[str, float], tags: Mapping[str, str]) -> None:
        """Add to a run that is complete."""
        self.check()
        self._log(info, metrics, {}, {**tags, FORMAT_TAG: str(FORMAT)})

    def _log(
        self,
        info: Any,
        metrics: Mapping[str, float],
        params: Mapping[str, str],
        tags: Mapping[str, str],
    ) -> None:
        self.client.log_batch(
            info.run_id,
            # With the run's own time on them, metrics that are sent twice are stored once.
            [Metric(key, value, info.start_time, 0) for key, value in metrics.items()],
            [Param(*pair) for pair in params.items()],
            [RunTag(*pair) for pair in tags.items()],
        )

    def upload(self, info: Any, files: Mapping[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            self.expect_upload(Path(folder))
            if self.destination.is_service:
                self.client.log_artifacts(info.run_id, folder)
            else:  # the client's own would first fetch the whole run again
                place = get_artifact_repository(info.artifact_uri, self.destination.address)
                place.log_artifacts(folder)
                self.tell()

    def expect_upload(self, folder: Path) -> None:
        size = sum(file.stat().st_size for file in folder.rglob("*"))
        self.tell(expect_seconds=size / _SLOWEST_UPLOAD)

    def _experiment(self) -> str:
        name, root = self.destination.experiment, self.destination.artifact_root
        if self.client.get_experiment_by_name(name) is None:
            location = (root / digest(name)[:8]).as_uri() if root else None
            kind = {"mlflow.experimentKind": "custom_model_development"}
            with unless_it_exists():
                self.client.create_experiment(name, location, kind)
        experiment = self.client.get_experiment_by_name(name)
        if experiment.lifecycle_stage == "deleted":
            raise StorageError(
                f"its experiment '{name}' was deleted, and MLflow does not reuse the name. "
                "Restore it, or add tracking.experiment=NEW_NAME."
            )
        return str(experiment.experiment_id)


@contextmanager
def unless_it_exists() -> Iterator[None]:
    """For making something that another sweep may be making at the same moment."""
    try:
        yield
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "ALREADY_EXISTS"):
            raise


def again_if_raced(write: Callable[[], object]) -> None:
    """For a row that sweeps share. MLflow looks for it and then inserts it, with no lock.

    If another sweep inserts it in between, MLflow refuses. A second try finds the row.
    """
    try:
        write()
    except MlflowException as error:
        if error.error_code != "BAD_REQUEST":
            raise
        write()
