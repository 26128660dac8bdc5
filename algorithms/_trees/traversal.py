"""Sending rows through the trees and averaging what they reach.

A *junction* is a node as this file reads it, in 16 bytes. A row goes to the next junction if it
passes the test, and otherwise to `right`. Nothing passes a leaf's test and its `right` is itself.

A *block* of many rows goes through one *grove* after another: a run of trees small enough to stay
in the cache. Within the block, a *squad* of rows steps through each of those trees together, a few
levels at a time, so that the processor overlaps their reads and has no branch to guess. A row is
*active* until it is found at a leaf.

Each row adds its trees in index order, so neither blocks nor threads can change a sum, and the
mean after n trees at depth d is exactly the prediction of that smaller forest.
"""

from typing import NamedTuple

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import kernel, signed, step, unsigned
from algorithms._trees.layout import LEAF, MISSING_CATEGORY, Nodes

# `test` is 4 * feature + flags. In a category split, `threshold` is the number of its set.
JUNCTION = np.dtype([("threshold", np.float64), ("right", np.uint32), ("test", np.uint32)])
MISSING_LEFT, ON_CATEGORIES = 1, 2
_STRIDE = 3  # levels between looks for rows that have reached a leaf; one more from the root


class Map(NamedTuple):
    """The trees' splits."""

    tree_start: np.ndarray  # (trees + 1,)
    junctions: np.ndarray  # `right` counts from the tree's start
    category_sets: np.ndarray


class Payouts(NamedTuple):
    """What each node adds to a row's outputs: `value[i]` to `output[i]`, for i in its range.

    With one or two outputs they may be *dense*: `start` is empty, and `value` has all the outputs
    of each node in turn.
    """

    start: np.ndarray  # (nodes + 1,)
    output: np.ndarray
    value: np.ndarray


class Block(NamedTuple):
    """Working memory for a block of rows."""

    # For the squad at hand, whose rows count from 0:
    position: np.ndarray  # by row: its node
    active: np.ndarray  # rows
    at: np.ndarray  # the active rows' nodes
    members: np.ndarray  # (groups, rows): the rows that the tree at hand counts for
    # For the whole block:
    votes: np.ndarray  # by row: how many trees have left it out
    sums: np.ndarray  # (groups, depths, rows, outputs)


@kernel
def fill_junctions(nodes: Nodes, categorical: np.ndarray, junctions: np.ndarray) -> None:
    """Write a junction for each node."""
    root = n_sets = 0
    for tree in range(nodes.tree_size.size):
        for node in range(nodes.tree_size[tree]):
            plain_loop()
            index = unsigned(root + node)
            junction, is_split = junctions[index], nodes.feature[index] != LEAF
            feature = choose(is_split, nodes.feature[index], 0)
            junction["threshold"] = nodes.threshold[index] * (is_split / is_split)  # 0 / 0 is NaN
            junction["right"] = choose(is_split, nodes.right[index], node)
            junction["test"] = 4 * feature + MISSING_LEFT * (is_split & nodes.missing_left[index])
            if is_split & categorical[feature]:
                junction["threshold"], junction["test"] = n_sets, junction["test"] | ON_CATEGORIES
                n_sets += 1
        root += nodes.tree_size[tree]


@kernel
def average_trees(
    trees: Map,
    payouts: Payouts,
    X: np.ndarray,
    first_row: int,
    plain: bool,
    grove_nodes: int,
    in_bag: np.ndarray,
    depths: np.ndarray,
    sizes: np.ndarray,
    block: Block,
    means: np.ndarray,
) -> None:
    """Fill `means[group, depth, size, first_row:]` for the rows of X. `block` starts as zeros.

    Group 0 counts every tree; group 1, if there is one, only those whose sample left the row out.
    `plain` promises that there is no missing value in X and no category split.
    """
    first = size = 0
    while size < sizes.size:
        stop = first + 1
        while stop < sizes[size] and trees.tree_start[stop] - trees.tree_start[first] < grove_nodes:
            stop += 1
        for start in range(0, X.shape[0], block.active.size):
            squad = X[start : start + block.active.size]
            for tree in range(first, stop):
                n_left_out = 0
                if means.shape[0] == 2:
                    votes, rows = block.votes[start : start + squad.shape[0]], block.members[1]
                    n_left_out = _list_left_out(in_bag[tree], first_row + start, rows, votes)
                _add_tree(trees, payouts, tree, squad, start, n_left_out, plain, depths, block)
        while size < sizes.size and sizes[size] == stop:
            _write_means(block, stop, size, first_row, means)
            size += 1
        first = stop


@step
def _add_tree(
    trees: Map,
    payouts: Payouts,
    tree: int,
    squad: np.ndarray,
    start: int,
    n_left_out: int,
    plain: bool,
    depths: np.ndarray,
    block: Block,
) -> None:
    """Add what one tree gives at each depth to the sums of the squad, which begins at `start`."""
    root, n_rows = trees.tree_start[tree], squad.shape[0]
    junctions, n_active, level = trees.junctions[root:], n_rows, 0
    for i in range(n_rows):
        block.active[i], block.at[i], block.position[i] = i, 0, 0
    for depth in range(depths.size):
        while n_active and level < depths[depth]:
            stride = min(_STRIDE + (level == 0), depths[depth] - level)
            if plain and stride >= _STRIDE:
                if stride > _STRIDE:
                    _leave_root(junctions, squad, block.at)
                _descend_plainly(junctions, squad, block, n_active)
            else:
                for _ in range(stride):
                    _descend(junctions, trees.category_sets, squad, block, n_active)
            n_active, level = _retire(junctions, block, n_active), level + stride
        for group in range(block.sums.shape[0]):
            rows = block.members[group, : n_left_out if group else n_rows]
            _pay(root, payouts, block.position, rows, block.sums[group, depth, start:])


@step
def _list_left_out(in_bag: np.ndarray, first_row: int, rows: np.ndarray, votes: np.ndarray) -> int:
    count = 0
    for row in range(votes.size):
        plain_loop()
        bit = unsigned(first_row + row)
        left_out = 1 - signed(in_bag[bit >> unsigned(3)] >> (bit & unsigned(7)) & unsigned(1))
        rows[unsigned(count)] = row
        votes[row] += left_out
        count += left_out
    return count


@step
def _leave_root(junctions: np.ndarray, X: np.ndarray, at: np.ndarray) -> None:
    """The first level, at which all rows take the same plain test."""
    root = junctions[0]
    feature, threshold, right = unsigned(root["test"] >> 2), root["threshold"], root["right"]
    for row in range(X.shape[0]):
        plain_loop()
        at[row] = choose(X[row, feature] <= threshold, 1, right)


@step
def _descend_plainly(junctions: np.ndarray, X: np.ndarray, block: Block, n_active: int) -> None:
    """Move the active rows down a stride of levels, where all tests are thresholds on numbers."""
    for i in range(n_active):
        plain_loop()
        values, node = X[block.active[i]], signed(block.at[i])
        for _ in range(_STRIDE):
            junction = junctions[unsigned(node)]
            passes = values[unsigned(junction["test"] >> 2)] <= junction["threshold"]
            node = choose(passes, node + 1, junction["right"])
        block.at[i] = node


@step
def _descend(
    junctions: np.ndarray, sets: np.ndarray, X: np.ndarray, block: Block, n_active: int
) -> None:
    """Move the active rows down one level."""
    active, at = block.active, block.at
    for i in range(n_active):
        plain_loop()
        junction = junctions[at[i]]
        value = X[active[i], unsigned(junction["test"] >> 2)]
        passes = value <= junction["threshold"]
        if sets.shape[0]:
            on_set = junction["test"] & ON_CATEGORIES != 0
            members = sets[unsigned(choose(on_set, signed(junction["threshold"]), 0))]
            passes = choose(on_set, _is_member(members, value), passes) != 0
        passes |= (value != value) & (junction["test"] & MISSING_LEFT != 0)
        at[i] = choose(passes, at[i] + 1, junction["right"])


@step
def _retire(junctions: np.ndarray, block: Block, n_active: int) -> int:
    """Note where the active rows are, and drop those at a leaf. Returns how many remain."""
    remaining = 0
    for i in range(n_active):
        plain_loop()
        row, node = block.active[i], block.at[i]
        block.position[row] = node
        block.active[unsigned(remaining)], block.at[unsigned(remaining)] = row, node
        remaining += junctions[node]["right"] != node
    return remaining


@step
def _is_member(members: np.ndarray, value: float) -> bool:
    # The missing code is in no set, so it stands in for all that is out of range.
    code = choose((value >= 0) & (value < MISSING_CATEGORY), signed(value), MISSING_CATEGORY)
    return (code == value) & (members[unsigned(code >> 3)] >> (code & 7) & 1 != 0)


@step
def _pay(
    root: int, payouts: Payouts, position: np.ndarray, rows: np.ndarray, sums: np.ndarray
) -> None:
    if payouts.start.size == 0:
        width = sums.shape[1]
        values = payouts.value[root * width :]
        for i in range(rows.size):
            plain_loop()
            row = rows[i]
            entry = unsigned(position[row] * width)
            sums[row, 0] += values[entry]
            if width == 2:
                sums[row, 1] += values[entry + unsigned(1)]
        return
    start = payouts.start[root:]
    for i in range(rows.size):
        row = rows[i]
        node = signed(position[row])
        entry, stop = start[node], start[node + 1]
        while entry < stop:
            plain_loop()
            sums[row, payouts.output[entry]] += payouts.value[entry]
            entry += unsigned(1)


@step
def _write_means(block: Block, n_trees: int, size: int, first_row: int, means: np.ndarray) -> None:
    for group in range(means.shape[0]):
        for depth in range(means.shape[1]):
            sums, out = block.sums[group, depth], means[group, depth, size, first_row:]
            for row in range(block.votes.size):
                votes = block.votes[row] if group else n_trees
                for output in range(sums.shape[1]):
                    out[row, output] = sums[row, output] / votes
