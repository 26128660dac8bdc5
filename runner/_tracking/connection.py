"""An open MLflow experiment."""

import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient, set_tracking_uri
from mlflow.entities import DatasetInput, Metric, Param, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from runner._digest import digest
from runner._errors import StorageError
from runner._tracking import sqlite_store
from runner._tracking.destination import Destination

FORMAT = 1
KEY_TAG = "tabular_runner.key"
_SLOWEST_UPLOAD = 200_000  # bytes a second


@dataclass(frozen=True)
class Entry:
    """All that one MLflow run holds but its artifacts."""

    name: str
    tags: Mapping[str, str]
    params: Mapping[str, str]
    metrics: Mapping[str, float]
    datasets: Sequence[DatasetInput]
    failed: bool = False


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
            if destination.uri is None:
                sqlite_store.follow_move(database, root)
        set_tracking_uri(destination.address)  # the registry looks models up through this
        self.client = MlflowClient(destination.address, destination.address)
        self.experiment_id = self._experiment()
        tell(opened=True)

    def runs_of(self, sweep: str) -> dict[str, Any]:
        """The RunInfo of each run that a sweep has so far, by its key."""
        found, token = {}, None
        while True:
            page = self.client.search_runs(
                [self.experiment_id], f"tags.sweep = '{sweep}'", self._view, 500, page_token=token
            )
            found.update({run.data.tags.get(KEY_TAG, ""): run.info for run in page})
            self.tell(searched=len(found))
            if not (token := page.token):
                return found

    def write(self, entry: Entry, files: Mapping[str, bytes], begun: Any = None) -> Any:
        """Write a run, or complete the one that was `begun`. Returns its RunInfo."""
        self.check()
        client, tags = self.client, {**entry.tags, "tabular_runner.format": str(FORMAT)}
        info = begun or client.create_run(self.experiment_id, tags=tags, run_name=entry.name).info
        # With the run's own time on them, metrics that are sent twice are stored once.
        metrics = [Metric(key, value, info.start_time, 0) for key, value in entry.metrics.items()]
        client.log_batch(info.run_id, metrics, [Param(*pair) for pair in entry.params.items()])
        again_if_raced(lambda: client.log_inputs(info.run_id, entry.datasets))
        with self._staged(files) as folder:
            # The client's own log_artifacts would first fetch the whole run again.
            place = get_artifact_repository(info.artifact_uri, self.destination.address)
            place.log_artifacts(str(folder))
        client.set_terminated(info.run_id, "FAILED" if entry.failed else "FINISHED")
        return info

    @contextmanager
    def _staged(self, files: Mapping[str, bytes]) -> Iterator[Path]:
        """Yield a folder that holds these files, to upload."""
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            self.expect_upload(sum(map(len, files.values())))
            yield Path(folder)

    def expect_upload(self, size: int) -> None:
        self.tell(expect_seconds=size / _SLOWEST_UPLOAD)

    def _experiment(self) -> str:
        name, root = self.destination.experiment, self.destination.artifact_root
        if self.client.get_experiment_by_name(name) is None:
            location = (root / digest(name)[:8]).as_uri() if root else None
            kind = {"mlflow.experimentKind": "custom_model_development"}
            with unless_it_exists():
                self.client.create_experiment(name, location, kind)
        experiment = self.client.get_experiment_by_name(name)
        assert experiment is not None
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
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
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


def now() -> int:
    return int(time.time() * 1000)
