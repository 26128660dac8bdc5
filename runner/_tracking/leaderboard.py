"""The saved view that shows one sweep, ranked. Its format is internal to MLflow's UI."""

import json

from runner._analysis.metrics import METRICS
from runner._runs.record import RunRecord
from runner._tracking.connection import Connection, again_if_raced, now

_RUN_NAME = "attributes.`Run Name`"


def save_view(connection: Connection, run: RunRecord, sweep: str) -> str:
    """Returns the page that opens it."""
    metrics = list(dict.fromkeys(problem.metric for problem in run.problems))
    leading = ["tags.`verdict`", *(f"metrics.`{metric}`" for metric in metrics)]
    columns = [*leading, *(f"params.`{key}`" for key in _swept(run)), "tags.`recommended`"]
    state = {
        "searchFilter": f"tags.sweep = '{sweep}'",
        "orderByKey": f"metrics.`{metrics[0]}`",
        "orderByAsc": not METRICS[metrics[0]].higher_is_better,
        "selectedColumns": columns,
        # The UI's own order puts tags last, where a laptop's screen does not reach.
        "columnOrder": [_RUN_NAME, *columns],
        "columnWidths": {_RUN_NAME: 240, **dict.fromkeys(columns, 110)},
        "startTime": "ALL",
        "lifecycleFilter": "Active",
        "datasetsFilter": [],
        "modelVersionFilter": "All Runs",
        "runsHiddenMode": "SHOWALL",
    }
    view = {"name": run.name, "createdAt": now(), "state": json.dumps(state)}
    experiment, key = connection.experiment_id, f"mlflow.sharedViewState.{sweep}"
    again_if_raced(lambda: connection.client.set_experiment_tag(experiment, key, json.dumps(view)))
    return (
        f"#/experiments/{experiment}/runs?viewStateShareKey={sweep}&workflowType=machine_learning"
    )


def _swept(run: RunRecord) -> list[str]:
    keys = ["dataset"] if len({problem.dataset for problem in run.problems}) > 1 else []
    keys += [key for problem in run.problems for key in (*problem.swept, *problem.varied)]
    if len({c.model for problem in run.problems for c in problem.candidates}) > 1:
        keys.append("model")
    return list(dict.fromkeys(keys))
