"""Growing trees, depth first and left first.

Each node owns a range of `scratch.rows`, which its split divides in place. Trees, their values and
their category sets are appended to the output in the order of the visit, so a left child directly
follows its parent. Nothing passes from one node to a later one that could change a split: the
tree grown to depth d is the top of any deeper one.
"""

import numpy as np

from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import kernel, step, unsigned
from algorithms._kernels.randomness import count_draws, derive
from algorithms._trees.layout import (
    BY_VALUE,
    DRAWS,
    LEAF,
    MSE,
    NO_FEATURE,
    Filled,
    Rules,
    Scratch,
    Training,
    Trees,
)
from algorithms._trees.partition import apply_split, finish_splits
from algorithms._trees.references import by_reference
from algorithms._trees.splitter import find_split
from algorithms._trees.summaries import summarise_classes, summarise_target

OUT_OF_ROOM = -1
_ROUNDING = 1e-12  # a score this close to the baseline gains nothing
_NEVER = 2**62


@kernel
def grow_trees(
    given: tuple[Training, Rules, Scratch, Trees], first_tree: int, in_bag: np.ndarray
) -> Filled:
    """Grow a tree for each row of `in_bag`, which receives a bit for each row in the sample.

    The count of nodes is OUT_OF_ROOM if the values do not fit. The caller makes room for the most
    nodes and sets that there can be.
    """
    data, rules = by_reference(given[0]), by_reference(given[1])
    scratch, out = by_reference(given[2]), by_reference(given[3])
    n_nodes = n_splits = n_sets = n_leaf_values = n_inner_values = 0
    pending, room = scratch.pending, out.inner_value.size - data.class_weight.size
    for tree in range(in_bag.shape[0]):
        tree_key, root, n_unfinished = derive(rules.seed, first_tree + tree), n_nodes, 0
        start, stop = 0, _start_tree(data, rules, scratch, derive(tree_key, 0), in_bag[tree])
        depth, key, n_pending = 0, derive(tree_key, 1), 0
        majority = _NEVER  # with more draws than this, the node takes its parent's missing values
        while True:
            if n_inner_values >= room or n_leaf_values >= room:
                return Filled(OUT_OF_ROOM, 0, 0, 0, 0)
            rows, index = scratch.rows[start:stop], n_nodes
            if rules.criterion == MSE:
                node = summarise_target(data, scratch, rows, out, n_inner_values)
            else:
                node = summarise_classes(data, rules, scratch, rows, out, n_inner_values)
            n_values = 1 if rules.criterion == MSE else node.n_labels
            out.rows[unsigned(index)] = node.mass & DRAWS
            out.kind[unsigned(index - (index > 0))] += node.mass & DRAWS > majority
            n_nodes += 1

            if node.n_labels > 1 and depth < rules.max_depth and rows.size >= 2 * rules.min_leaf:
                split = find_split(data, rules, scratch, node, start, stop, key)
                if split.feature != NO_FEATURE:
                    places = index, n_splits, n_sets, n_unfinished
                    middle = start + apply_split(data, scratch, node, split, rows, out, places)
                    gain, number = split.score - node.baseline, unsigned(n_splits)
                    gains = gain > _ROUNDING * abs(node.baseline)
                    out.gain[number] = gain * node.unit if gains else 0.0
                    if rules.criterion != MSE:
                        out.inner_count[number] = n_values
                    numeric = not data.categorical[unsigned(split.feature)]
                    n_splits, n_inner_values = n_splits + 1, n_inner_values + n_values
                    n_sets += not numeric
                    n_unfinished += numeric & (split.source < BY_VALUE)
                    unseen = numeric & (not split.saw_missing)
                    majority = (node.mass & DRAWS) >> 1 if unseen else _NEVER
                    right = pending[unsigned(n_pending)]
                    right[0], right[1], right[2], right[3] = middle, stop, depth + 1, derive(key, 1)
                    stop, depth, key, n_pending = middle, depth + 1, derive(key, 0), n_pending + 1
                    continue

            out.kind[unsigned(index)] = LEAF
            _add_leaf(out, index - n_splits, n_inner_values, n_leaf_values, n_values)
            n_leaf_values += n_values
            if n_pending == 0:
                break
            n_pending, majority = n_pending - 1, _NEVER
            right = pending[unsigned(n_pending)]
            start, stop, depth, key = right[0], right[1], right[2], right[3]
        finish_splits(data.X, scratch.unfinished[:n_unfinished], out)
        out.tree_size[tree] = n_nodes - root
    return Filled(n_nodes, n_splits, n_sets, n_leaf_values, n_inner_values)


@step
def _start_tree(
    data: Training, rules: Rules, scratch: Scratch, key: int, in_bag: np.ndarray
) -> int:
    """Draw the sample into `scratch.rows`, and return how many distinct rows it holds."""
    count_draws(key, data.eligible, data.sample_size, rules.bootstrap, scratch.draws)
    n_rows = 0
    for row in range(scratch.draws.size):
        plain_loop()
        drawn = scratch.draws[row] > 0
        scratch.rows[unsigned(n_rows)] = row
        n_rows += drawn
        in_bag[row >> 3] |= drawn << (row & 7)
    for feature in range(scratch.uncut_until.size):
        scratch.uncut_until[feature] = 0
    return n_rows


@step
def _add_leaf(out: Trees, leaf: int, source: int, target: int, n_values: int) -> None:
    """Move a node's values from where its summary wrote them to the leaves'."""
    out.leaf_value[unsigned(target)] = out.inner_value[unsigned(source)]
    if out.leaf_count.size:
        out.leaf_count[unsigned(leaf)] = n_values
        for i in range(n_values):
            plain_loop()
            out.leaf_class[unsigned(target + i)] = out.inner_class[unsigned(source + i)]
            out.leaf_value[unsigned(target + i)] = out.inner_value[unsigned(source + i)]
