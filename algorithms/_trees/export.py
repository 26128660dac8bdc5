"""One tree as nested dictionaries, and as text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from algorithms._trees.junctions import Layout, starts
from algorithms._trees.layout import LEAF, MISSING_GOES_LEFT

Outline = dict[str, Any]


class Column(NamedTuple):
    """What the text needs to know of a feature."""

    name: str
    labels: np.ndarray | None  # by code, in a category column
    had_missing: bool  # if not, where missing values would go is left unsaid


def outline_tree(
    layout: Layout, categorical: np.ndarray, n_classes: int, tree: int, max_depth: int | None
) -> Outline:
    """Return the top of a tree as nested plain values."""
    nodes, (root, stop) = layout.nodes, layout.map.tree_start[tree : tree + 2].tolist()
    kinds, rights = nodes.kind[root:stop], layout.map.halves[4 * root + 2 : 4 * stop : 4] // 2
    splits_before = (root - tree) // 2 + starts(kinds != LEAF)
    sets_before = starts(categorical[nodes.feature[: splits_before[-1]]])
    values = {of: starts(getattr(nodes, f"{of}_count")) for of in ("leaf", "inner")}
    top: Outline = {}
    pending = [(top, 0, 0)]  # not recursion: a tree can be deeper than Python's stack
    while pending:
        outline, node, depth = pending.pop()
        split = int(splits_before[node])
        of, number = ("leaf", root + node - split) if kinds[node] == LEAF else ("inner", split)
        value = getattr(nodes, f"{of}_value")[number : number + 1]
        if n_classes:
            entries, value = slice(*values[of][number : number + 2]), np.zeros(n_classes)
            value[getattr(nodes, f"{of}_class")[entries]] = getattr(nodes, f"{of}_value")[entries]
        outline.update(rows=float(nodes.rows[root + node]), value=value.tolist())
        if kinds[node] == LEAF or depth == max_depth:
            continue
        outline["feature"] = int(nodes.feature[split])
        if categorical[nodes.feature[split]]:
            members = nodes.category_sets[sets_before[split]]
            codes = np.flatnonzero(np.unpackbits(members, bitorder="little"))
            outline["categories"] = codes.tolist()
        else:
            threshold = max(float(nodes.threshold[split]), -float(np.finfo(float).max))
            outline["threshold"] = None if threshold == np.inf else threshold
        outline.update(missing_left=bool(kinds[node] == MISSING_GOES_LEFT), left={}, right={})
        pending.append((outline["left"], node + 1, depth + 1))
        pending.append((outline["right"], int(rights[node]), depth + 1))
    return top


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
