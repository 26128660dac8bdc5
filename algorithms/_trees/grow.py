"""Growing trees, depth first and left first.

Each node owns a range of `scratch.rows`, which its split divides in place. Nodes, their values and
their category sets are appended to the output in the order of the visit, so a left child directly
follows its parent. Nothing passes from one node to a later one that could change a split: the
tree grown to depth d is the top of any deeper one.
"""

import numpy as np

from algorithms._kernels.jit import kernel, signed, step, unsigned
from algorithms._kernels.randomness import count_draws, derive
from algorithms._trees.layout import DRAWS, LEAF, MSE, Node, Nodes, Rules, Scratch, Training
from algorithms._trees.partition import apply_split, finish_splits
from algorithms._trees.references import by_reference
from algorithms._trees.splitter import find_split
from algorithms._trees.summaries import summarise_classes, summarise_target

OUT_OF_ROOM = -1
_NO_PARENT = -1  # the root and left children, to which no node points
_ROUNDING = 1e-12  # a score this close to the baseline gains nothing


@kernel
def grow_trees(
    data_: Training,
    rules_: Rules,
    scratch_: Scratch,
    first_tree: int,
    out_: Nodes,
    in_bag: np.ndarray,
) -> tuple[int, int, int]:
    """Grow a tree for each row of `in_bag`, which receives a bit for each row in the sample.

    Returns the numbers of nodes, values and category sets written, or OUT_OF_ROOM for each if the
    values do not fit. The caller makes room for the most nodes and sets that there can be.
    """
    data, rules, scratch = by_reference(data_), by_reference(rules_), by_reference(scratch_)
    out = by_reference(out_)
    n_nodes = n_values = n_sets = 0
    for tree in range(in_bag.shape[0]):
        tree_key, root, n_numeric = derive(rules.seed, first_tree + tree), n_nodes, 0
        n_rows = _start_tree(data, rules, scratch, derive(tree_key, 0), in_bag[tree])
        n_pending = _push(scratch.pending, 0, (0, n_rows, 0, derive(tree_key, 1), _NO_PARENT))
        while n_pending:
            if n_values + data.class_weight.size >= out.value.size:
                return OUT_OF_ROOM, OUT_OF_ROOM, OUT_OF_ROOM
            n_pending -= 1
            task = scratch.pending[n_pending]
            start, stop, depth, key, parent = task[0], task[1], task[2], task[3], task[4]
            rows, index = scratch.rows[start:stop], n_nodes
            if parent != _NO_PARENT:
                out.right[parent] = index - root

            node = _add_leaf(data, rules, scratch, rows, out, index, n_values)
            n_nodes += 1
            n_values += out.value_count[index]
            if node.n_labels == 1 or depth >= rules.max_depth or rows.size < 2 * rules.min_leaf:
                continue
            split = find_split(data, rules, scratch, node, start, stop, key)
            if split.feature == LEAF:
                continue

            n_splits = (n_numeric, n_sets)
            middle = start + apply_split(data, scratch, node, split, rows, out, index, n_splits)
            n_numeric += not data.categorical[split.feature]
            n_sets += data.categorical[split.feature]
            if split.score - node.baseline > _ROUNDING * abs(node.baseline):
                out.gain[index] = (split.score - node.baseline) * node.unit
            right = (middle, stop, depth + 1, derive(key, 1), index)
            left = (start, middle, depth + 1, derive(key, 0), _NO_PARENT)
            n_pending = _push(scratch.pending, _push(scratch.pending, n_pending, right), left)
        finish_splits(data.X, scratch.unfinished[:n_numeric], out)
        out.tree_size[tree] = n_nodes - root
    return n_nodes, n_values, n_sets


@step
def _start_tree(
    data: Training, rules: Rules, scratch: Scratch, key: int, in_bag: np.ndarray
) -> int:
    """Draw the sample into `scratch.rows`, and return how many distinct rows it holds."""
    count_draws(key, data.eligible, rules.bootstrap, scratch.draws)
    n_rows = 0
    for row in range(scratch.draws.size):
        drawn = scratch.draws[row] > 0
        scratch.rows[unsigned(n_rows)] = row
        n_rows += drawn
        in_bag[row >> 3] |= drawn << (row & 7)
    for feature in range(scratch.uncut_until.size):
        scratch.uncut_until[feature] = 0
    return n_rows


@step
def _push(pending: np.ndarray, height: int, task: tuple[int, int, int, int, int]) -> int:
    for field in range(len(task)):
        pending[height, field] = task[field]
    return height + 1


@step
def _add_leaf(
    data: Training,
    rules: Rules,
    scratch: Scratch,
    rows: np.ndarray,
    out: Nodes,
    index: int,
    n_values: int,
) -> Node:
    if rules.criterion == MSE:
        node = summarise_target(data, scratch, rows, out, n_values)
    else:
        node = summarise_classes(data, rules, scratch, rows, out, n_values)
    out.feature[index] = out.right[index] = LEAF
    out.threshold[index] = out.gain[index] = 0.0
    out.missing_left[index] = False
    out.rows[index] = node.mass & DRAWS
    out.value_count[index] = 1 if rules.criterion == MSE else signed(node.n_labels)
    return node
