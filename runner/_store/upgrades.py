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
            problem["baseline_name"] = "majority class" if problem["classes"] else "mean"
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


def undecided_keys(run: Document) -> dict[str, Any]:
    """Keys whose defaults have come to depend on the data, as they were when a Run was made."""
    if run["format"] >= 3:
        return {}
    problem = run["problems"][0]
    keys: dict[str, object] = {
        "decision.threshold": None,
        "model.loss": "squared_error",
        "prepare.log_target": False,
    }
    if problem["task"] == "classification":
        del keys["model.loss"]
    if problem["split"]["scheme"] == "time":  # its column was no feature
        keys["dataset.drop"] = [problem["split"]["column"]]
    return keys


def upgrade_diagnostics(diagnostics: Document) -> Document:
    """Before format 3, the curves of gradient descent stood apart from the others."""
    if descents := diagnostics.pop("loss_curves", None):
        curves = {
            "candidate": next(iter(descents)),
            "title": "Loss by iteration",
            "x_label": "iteration",
            "y_label": "objective",
            "caption": "The objective of gradient descent on the first split, penalty included.",
            "by_candidate": {name: [c["iteration"], c["loss"]] for name, c in descents.items()},
        }
        diagnostics["curves"] = [curves, *diagnostics.get("curves", [])]
    return diagnostics
