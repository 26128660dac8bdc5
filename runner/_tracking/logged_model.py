"""Logging a Run's saved model, linked to its Candidate's run."""

import json
import re
from pathlib import Path
from typing import Any

from mlflow.entities import LoggedModelOutput, Metric
from mlflow.exceptions import MlflowException
from mlflow.models import Model

from runner._records import to_document
from runner._store.folder import read_json
from runner._store.record import ProblemRecord, RunRecord
from runner._tracking.connection import CHECKSUM_TAG, CREATED_TAG, KEY_TAG, Connection
from runner._tracking.destination import DEFINITION_TAG
from runner._tracking.entries import created, dataset_input, defined, expected_metrics
from runner._tracking.pyfunc_folder import pyfunc_folder
from runner._tracking.registry import register

_SIZES_TAG = "tabular_runner.sizes"
_MOST_SIZES = 40  # a tag's length is limited
_HISTORY_TAG = "mlflow.log-model.history"  # by which MLflow 2 lists a run's models


def log_model(connection: Connection, run: RunRecord, problem: ProblemRecord, source: Any) -> bool:
    """Log and register the saved model, and return whether MLflow lacked any of its files.

    `source` is the RunInfo of the saved Candidate's run.
    """
    connection.check()
    checksum = read_json(run.model_folder(problem) / "model.json")["checksum"]
    earlier, was_lacking = _logged_models(connection, source.run_id), False
    if earlier is None:
        uri = _as_artifact(connection, run, problem, source)
    else:
        same = (model for model in earlier if model.tags.get(CHECKSUM_TAG, checksum) == checksum)
        model = next(same, None) or _create(connection, run, problem, source, checksum)
        was_lacking = model.status != "READY" or not _is_whole(connection, model, run, problem)
        if was_lacking:
            _complete(connection, run, problem, source, model.model_id)
        uri = f"models:/{model.model_id}"
    if (name := connection.destination.register) and not problem.objections:
        name = name if len(run.problems) == 1 else f"{name}-{problem.number}"
        tags = {
            CHECKSUM_TAG: checksum,
            CREATED_TAG: str(created(run)),
            "run": run.name,
            "candidate": str(problem.saved_model),
            "metric": problem.metric,
            "split": problem.split["scheme"],
            DEFINITION_TAG: json.dumps(to_document(problem.user_metrics)),
            **{key: f"{value:.6g}" for key, value in defined(expected_metrics(problem)).items()},
            "checks": ", ".join(dict.fromkeys(check["code"] for check in problem.checks)) or "none",
        }
        register(connection, name, uri, source, tags)
    return was_lacking


def _is_whole(connection: Connection, model: Any, run: RunRecord, problem: ProblemRecord) -> bool:
    """Whether each file has the size that was sent. Of an older model, only ours are known."""
    if _SIZES_TAG in model.tags:
        sent = json.loads(model.tags[_SIZES_TAG])
    else:
        own = _sizes(run.model_folder(problem))
        sent = {f"data/{problem.number}/{name}": size for name, size in own.items()}
    found = {
        file.path: file.file_size
        for folder in {name.rpartition("/")[0] for name in sent}
        for file in connection.client.list_logged_model_artifacts(model.model_id, folder or None)
    }
    return all(found.get(name, -1) in (size, None) for name, size in sent.items())


def _sizes(folder: Path) -> dict[str, int]:
    files = [file for file in folder.rglob("*") if file.is_file()]
    shallowest = sorted(files, key=lambda file: len(file.parts))[:_MOST_SIZES]
    return {file.relative_to(folder).as_posix(): file.stat().st_size for file in shallowest}


def _name(problem: ProblemRecord) -> str:
    """Such as churn-logreg-C=0_1. It is part of URIs, and MLflow allows no dot in it."""
    words = f"{problem.dataset[:30]} {problem.saved_model}".split()
    return re.sub(r"[^\w=-]+", "_", "-".join(words))[:80]


def _logged_models(connection: Connection, run_id: str) -> list[Any] | None:
    """None where models are only files of a run, as in MLflow 2 and many plugins."""
    query = f"tags.`{KEY_TAG}` = '{run_id}'"
    try:
        return list(connection.client.search_logged_models([connection.experiment_id], query))
    except NotImplementedError:
        return None
    except MlflowException as error:
        if error.error_code not in ("ENDPOINT_NOT_FOUND", "NOT_IMPLEMENTED", "FEATURE_DISABLED"):
            raise
        return None


def _create(
    connection: Connection, run: RunRecord, problem: ProblemRecord, source: Any, checksum: str
) -> Any:
    candidate = problem.candidate(problem.saved_model)
    tags = {KEY_TAG: source.run_id, CHECKSUM_TAG: checksum, "candidate": candidate.name}
    model = connection.client.create_logged_model(
        connection.experiment_id,
        _name(problem),
        source.run_id,
        {**tags, "run": run.name, "mlflow.source.name": "tabular-runner"},
        candidate.spelled,
    )
    connection.keep_files_here("logged_models", model.model_id, model.artifact_location)
    return model


def _complete(
    connection: Connection, run: RunRecord, problem: ProblemRecord, source: Any, model_id: str
) -> None:
    client = connection.client
    with pyfunc_folder(run, problem, Model(run_id=source.run_id, model_id=model_id)) as folder:
        connection.expect_upload(folder)
        client.log_model_artifacts(model_id, str(folder))
        client.set_logged_model_tags(model_id, {_SIZES_TAG: json.dumps(_sizes(folder))})
    data = dataset_input(problem).dataset
    scores = {**problem.candidate(problem.saved_model).means, **expected_metrics(problem)}
    metrics = [
        Metric(name, value, source.start_time, 0, model_id, data.name, data.digest)
        for name, value in defined(scores).items()
    ]
    client.log_batch(source.run_id, metrics)
    outputs = client.get_run(source.run_id).outputs
    if not (outputs and any(output.model_id == model_id for output in outputs.model_outputs)):
        client.log_outputs(source.run_id, [LoggedModelOutput(model_id, 0)])
    client.finalize_logged_model(model_id, "READY")


def _as_artifact(
    connection: Connection, run: RunRecord, problem: ProblemRecord, source: Any
) -> str:
    """Returns its URI."""
    client, name = connection.client, _name(problem)
    if _HISTORY_TAG not in client.get_run(source.run_id).data.tags:
        identity = Model(artifact_path=name, run_id=source.run_id)
        with pyfunc_folder(run, problem, identity) as folder:
            connection.expect_upload(folder)
            client.log_artifacts(source.run_id, str(folder), name)
        client.set_tag(source.run_id, _HISTORY_TAG, json.dumps([identity.get_tags_dict()]))
    return f"runs:/{source.run_id}/{name}"
