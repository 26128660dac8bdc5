"""Logging a Run's saved model, linked to its Candidate's run."""

import json
import re
from typing import Any

from mlflow.entities import LoggedModelOutput, Metric
from mlflow.exceptions import MlflowException
from mlflow.models import Model

from runner._store.folder import read_json
from runner._store.record import ProblemRecord, RunRecord
from runner._tracking.connection import CHECKSUM_TAG, KEY_TAG, Connection
from runner._tracking.entries import created, dataset_input, defined, expected_metrics
from runner._tracking.pyfunc_folder import pyfunc_folder
from runner._tracking.registry import register

_HISTORY_TAG = "mlflow.log-model.history"  # by which MLflow 2 lists a run's models


def log_model(connection: Connection, run: RunRecord, problem: ProblemRecord, source: Any) -> None:
    """`source` is the RunInfo of the saved Candidate's run."""
    connection.check()
    checksum = read_json(run.model_folder(problem) / "model.json")["checksum"]
    earlier = _logged_models(connection, source.run_id)
    if earlier is None:
        uri = _as_artifact(connection, run, problem, source)
    else:
        same = (model for model in earlier if model.tags.get(CHECKSUM_TAG, checksum) == checksum)
        model = next(same, None) or _create(connection, run, problem, source, checksum)
        if model.status != "READY":
            _complete(connection, run, problem, source, model.model_id)
        uri = f"models:/{model.model_id}"
    if (name := connection.destination.register) and not problem.objections:
        name = name if len(run.problems) == 1 else f"{name}-{problem.number}"
        register(connection, name, uri, source.run_id, checksum, created(run))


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
    return connection.client.create_logged_model(
        connection.experiment_id,
        _name(problem),
        source.run_id,
        {**tags, "run": run.name, "mlflow.source.name": "tabular-runner"},
        candidate.spelled,
    )


def _complete(
    connection: Connection, run: RunRecord, problem: ProblemRecord, source: Any, model_id: str
) -> None:
    client = connection.client
    with pyfunc_folder(run, problem, Model(run_id=source.run_id, model_id=model_id)) as folder:
        connection.expect_upload(folder)
        client.log_model_artifacts(model_id, str(folder))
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
