"""The saved views that show each Problem's ranking. Their format is internal to MLflow's UI."""

import json
from collections.abc import Mapping
from typing import Any

from runner._store.record import ProblemRecord, RunRecord
from runner._tracking import entries
from runner._tracking.connection import Connection, again_if_raced

_RUN_NAME = "attributes.`Run Name`"
_CREATED = "runDateAndNestInfo"  # a column that cannot be hidden
_MOST_SETTINGS = 20  # MLflow limits the length of the tag that holds a view


def save_views(connection: Connection, run: RunRecord, sweep: str) -> list[tuple[str, str]]:
    """Returns each Problem's label and page."""
    pages = []
    for problem in run.problems:
        state = _state(problem, sweep)
        name = run.title if len(run.problems) == 1 else f"{problem.label}, {run.title}"
        # MLflow 3 reads `state`; MLflow 2 takes the whole view for it.
        view = {**state, "name": name, "createdAt": entries.created(run), "state": _json(state)}
        key = sweep if problem.number == 1 else f"{sweep}-{problem.number}"
        pages.append((problem.label, _save(connection, key, view)))
    return pages


def _save(connection: Connection, key: str, view: Mapping[str, Any]) -> str:
    experiment, tag = connection.experiment_id, f"mlflow.sharedViewState.{key}"
    again_if_raced(lambda: connection.client.set_experiment_tag(experiment, tag, _json(view)))
    return f"#/experiments/{experiment}/runs?viewStateShareKey={key}&workflowType=machine_learning"


def _state(problem: ProblemRecord, sweep: str) -> dict[str, Any]:
    widths = {
        _RUN_NAME: 240,
        "metrics.`rank`": 60,
        f"metrics.`{problem.metric}`": 110,
        "tags.`verdict`": 80,
        "tags.`saved`": 70,
        "metrics.`expected_score`": 130,
        "metrics.`interval_low`": 110,
        "metrics.`interval_high`": 110,
        "metrics.`baseline`": 100,
    }
    models = ["model"] if len({candidate.model for candidate in problem.candidates}) > 1 else []
    settings = [f"params.`{key}`" for key in [*models, *problem.varied][:_MOST_SETTINGS]]
    columns = [*widths, *settings]
    return {
        "searchFilter": f"tags.sweep = '{sweep}' and {entries.problem_filter(problem)}",
        "orderByKey": "metrics.`order`",
        "orderByAsc": True,
        "selectedColumns": columns[1:],
        # The UI's own order puts tags last, where a laptop's screen does not reach.
        "columnOrder": columns,
        "columnWidths": {**widths, _CREATED: 50},
        "startTime": "ALL",
        "lifecycleFilter": "Active",
        "datasetsFilter": [],
        "modelVersionFilter": "All runs",
        "runsHiddenMode": "SHOWALL",
    }


def _json(value: Mapping[str, Any]) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
