"""The top of a tree, as questions and answers."""

from collections.abc import Mapping
from typing import Any

from runner._report.abridging import fitted
from runner._report.elements import Node, Tree
from runner._runs import narration
from runner._runs.record import ProblemRecord
from runner._runs.result_checks import listed

_NAME_ROOM = 48


def tree(problem: ProblemRecord, stored: Mapping[str, Any]) -> Tree:
    name = stored["candidate"]
    whose = problem.candidate(name).model_class.tree_title
    caption = f"{whose} of {name}, three questions deep at most. A deeper tree goes on from there."
    complete = {column["name"] for column in problem.columns if not column["missing"]}
    return Tree("A small tree", caption, _node(stored, "", problem, complete))


def _node(node: Mapping[str, Any], answer: str, problem: ProblemRecord, complete: set[str]) -> Node:
    rows = narration.counted(round(node["rows"]), "row")
    if "feature" in node:
        answers = {"left": "yes", "right": "no"}
        children = [_node(node[side], said, problem, complete) for side, said in answers.items()]
        return Node(answer, f"{_question(node, complete)}?", rows, children)
    if not problem.classes:
        return Node(answer, narration.figure(node["value"][0]), f"mean of {rows}")
    share = max(node["value"])
    label = fitted(problem.classes[node["value"].index(share)], _NAME_ROOM)
    return Node(answer, label, f"{share:.0%} of {rows}")


def _question(split: Mapping[str, Any], complete: set[str]) -> str:
    """What sends a row to the left. Missing values are mentioned only where there are some."""
    name = fitted(split["feature"], _NAME_ROOM)
    or_missing = " or missing" * (split["missing_left"] and split["feature"] not in complete)
    if categories := split.get("categories"):
        return f"{name} is {listed([fitted(label, 24) for label in categories])}{or_missing}"
    if "categories" in split:
        return f"{name} is missing"
    if split["threshold"] is None:
        return f"{name} is present"
    return f"{name} ≤ {split['threshold']:.6g}{or_missing}"
