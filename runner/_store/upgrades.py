"""Bringing what earlier releases stored in a Run folder to the present format, on reading.

The files stay as they are. All other code knows only the present format.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

Document = dict[str, Any]


def upgrade_run(run: Document, folder: Path) -> Document:
    """The content of a run.json of any format, as the present one has it."""
    if run["format"] < 2:
        for problem in run["problems"]:
            schema = _saved_model(problem, folder).get("schema", {})
            problem.setdefault("label_type", schema.get("label_type"))
    if run["format"] < 3:
        run["notices"] = run.get("warnings", [])
        for problem in run["problems"]:
            problem["user_metrics"] = problem.get("stakes", {})
            _add_selection(problem, folder)
    return run


def _add_selection(problem: Document, folder: Path) -> None:
    """Format 2 explained the recommended Candidate, even where it saved another."""
    recommended, expected_for = problem.get("recommended"), problem.get("expected_for")
    if recommended is None:
        return
    name = problem.get("saved_model") or expected_for or recommended
    reason = {recommended: "simplest", problem["best"]: "best"}.get(name, "named")
    problem["selection"] = {"candidate": name, "reason": reason, "rows": problem["rows"]}
    if name == expected_for:
        problem["selection"]["expected_score"] = problem["expected_score"]
    problem["explained"] = recommended
    saved = _saved_model(problem, folder)
    share = saved.get("settings", {}).get("prepare.train_share", 1)
    problem["selection"]["rows"] = round(share * problem["rows"])
    if name != recommended:
        problem["threshold"] = saved.get("decision", {}).get("threshold")


def _saved_model(problem: Document, folder: Path) -> Document:
    """Its model.json. A Run's scores still open if that is lost."""
    with suppress(OSError, ValueError):
        path = folder / "model" / str(problem["number"]) / "model.json"
        return dict(json.loads(path.read_bytes()))
    return {}
