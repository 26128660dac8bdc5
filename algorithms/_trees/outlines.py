"""One tree as nested dictionaries, and as text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from algorithms._trees.layout import LEAF, Nodes
from algorithms._trees.prediction import category_splits, starts

Outline = dict[str, Any]


class Column(NamedTuple):
    """What the text needs to know of a feature."""

    name: str
    labels: np.ndarray | None  # by code, in a category column
    had_missing: bool  # if not, where missing values would go is left unsaid


def outline_tree(
    nodes: Nodes, categorical: np.ndarray, n_outputs: int, tree: int, max_depth: int | None
) -> Outline:
    root = int(nodes.tree_size[:tree].sum())
    value_start = starts(nodes.value_count[: root + nodes.tree_size[tree]])
    set_owners = category_splits(nodes, categorical)
    top: Outline = {}
    pending = [(top, root, 0)]  # not recursion: a tree can be deeper than Python's stack
    while pending:
        outline, node, depth = pending.pop()
        entries, value = slice(value_start[node], value_start[node + 1]), np.zeros(n_outputs)
        value[nodes.value_output[entries]] = nodes.value[entries]
        outline.update(rows=float(nodes.rows[node]), value=value.tolist())
        if nodes.feature[node] == LEAF or depth == max_depth:
            continue
        outline["feature"] = int(nodes.feature[node])
        if categorical[nodes.feature[node]]:
            members = nodes.category_sets[np.searchsorted(set_owners, node)]
            codes = np.flatnonzero(np.unpackbits(members, bitorder="little"))
            outline["categories"] = codes.tolist()
        else:
            threshold = max(float(nodes.threshold[node]), -float(np.finfo(float).max))
            outline["threshold"] = None if threshold == np.inf else threshold
        outline.update(missing_left=bool(nodes.missing_left[node]), left={}, right={})
        pending.append((outline["left"], node + 1, depth + 1))
        pending.append((outline["right"], root + int(nodes.right[node]), depth + 1))
    return top


def first_tree_depth(nodes: Nodes) -> int:
    depth, level = 0, np.zeros(1, np.intp)
    while (splits := level[nodes.feature[level] != LEAF]).size:
        depth, level = depth + 1, np.concatenate([splits + 1, nodes.right[splits]])
    return depth


def format_rules(outline: Outline, columns: Sequence[Column], classes: np.ndarray | None) -> str:
    """Nested if/else lines, with a prediction at each end."""
    lines = []
    pending: list[tuple[Outline | None, str]] = [(outline, "")]
    while pending:
        node, indent = pending.pop()
        if node is None:
            lines.append(f"{indent}else:")
        elif "feature" in node:
            lines.append(f"{indent}if {_condition(node, columns[node['feature']])}:")
            deeper = indent + "    "
            pending += [(node["right"], deeper), (None, indent), (node["left"], deeper)]
        else:
            lines.append(indent + _prediction(node, classes))
    return "\n".join(lines)


def _condition(split: Outline, column: Column) -> str:
    name = column.name
    if column.labels is not None:
        if not split["categories"]:
            return f"{name} is missing"
        labels = column.labels[split["categories"]]
        test = f"{name} in {{{', '.join(map(str, labels))}}}"
    elif split["threshold"] is None:
        return f"{name} is present"
    else:
        test = f"{name} <= {split['threshold']:.12g}"
    return f"{test} or missing" if split["missing_left"] and column.had_missing else test


def _prediction(leaf: Outline, classes: np.ndarray | None) -> str:
    rows = f"{leaf['rows']:.0f} row{'' if leaf['rows'] == 1 else 's'}"
    if classes is None:
        return f"{leaf['value'][0]:.6g} ({rows})"
    winner = int(np.argmax(leaf["value"]))
    return f"{classes[winner]} ({leaf['value'][winner]:.0%} of {rows})"
