"""The top of a tree, as questions and answers."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from runner._report.abridging import fitted
from runner._report.elements import Node, Tree
from runner._store.record import ProblemRecord
from runner._store.shared import RARE_LABEL
from runner._wording import counted, figure, listed

_NAME_ROOM = 48


def tree(problem: ProblemRecord, stored: Mapping[str, Any], rare: Mapping[str, list[str]]) -> Tree:
    """The drawn top of a stored tree."""
    name = stored["candidate"]
    whose = problem.candidate(name).model_class.tree_title
    caption = f"{whose} of {name}, three questions deep at most. A deeper tree goes on from there."
    return Tree("A small tree", caption, _node(_without_rare_labels(stored, rare), "", problem))


def _without_rare_labels(node: Mapping[str, Any], rare: Mapping[str, list[str]]) -> dict[str, Any]:
    if "feature" not in node:
        return dict(node)
    shown = {side: _without_rare_labels(node[side], rare) for side in ("left", "right")}
    if hidden := set(node.get("categories", ())) & set(rare.get(node["feature"], ())):
        labels = [label for label in node["categories"] if label not in hidden]
        return {**node, **shown, "categories": [*labels, RARE_LABEL]}
    return {**node, **shown}


def _node(node: Mapping[str, Any], answer: str, problem: ProblemRecord) -> Node:
    rows = counted(round(node["rows"]), "row")
    if "feature" in node:
        answers = {"left": "yes", "right": "no"}
        children = [_node(node[side], reply, problem) for side, reply in answers.items()]
        return Node(answer, f"{_question(node, problem)}?", rows, children)
    if not problem.classes:
        return Node(answer, figure(node["value"][0]), f"mean of {rows}")
    share = max(node["value"])
    label = fitted(problem.classes[node["value"].index(share)], _NAME_ROOM)
    return Node(answer, label, f"{share:.0%} of {rows}")


def _question(split: Mapping[str, Any], problem: ProblemRecord) -> str:
    """What sends a row to the left. Missing values are mentioned only where there are some."""
    name = fitted(split["feature"], _NAME_ROOM)
    columns = {column["name"]: column for column in problem.columns}
    dated = columns.get(split["feature"].rpartition(" (")[0])  # its parts are named `day (month)`
    column = columns.get(split["feature"], dated) or {"missing": True}
    or_missing = " or missing" if split["missing_left"] and column["missing"] else ""
    if categories := split.get("categories"):
        return f"{name} is {listed([fitted(label, 24) for label in categories])}{or_missing}"
    if "categories" in split:
        return f"{name} is missing"
    if split["threshold"] is None:
        return f"{name} is present"
    if column is dated and split["feature"].endswith(" (date)"):
        moment = np.datetime64(math.floor(split["threshold"] * 1440), "m")  # it counts days
        return f"{fitted(column['name'], _NAME_ROOM)} ≤ {_spelled(moment)}{or_missing}"
    return f"{name} ≤ {split['threshold']:.6g}{or_missing}"


def _spelled(moment: np.datetime64) -> str:
    """A threshold between whole days lies at noon or midnight, and its day says all."""
    return str(moment).removesuffix("T00:00").removesuffix("T12:00").replace("T", " ")
