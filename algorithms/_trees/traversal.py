"""Sending rows through the trees and averaging what they reach.

A *junction* is a node as this file reads it, in 16 bytes. A row goes to the next junction if it
passes the test, and otherwise to `right`. Nothing passes a leaf's test and its `right` is itself.

A block of rows steps through one tree together, a level at a time, so that the processor overlaps
their memory reads and has no branch to guess. A row is *active* until a step leaves it in place.
Each row adds its trees in index order, so neither blocks nor threads can change a sum, and the
mean after n trees at depth d is exactly the prediction of that smaller forest.
"""

from typing import NamedTuple

import numpy as np

from algorithms._trees.jit import kernel, signed, step, unsigned
from algorithms._trees.layout import MISSING_CATEGORY

# `test` is 4 * feature + flags. In a category split, `threshold` is the number of its set.
JUNCTION = np.dtype([("threshold", np.float64), ("right", np.uint32), ("test", np.uint32)])
MISSING_LEFT, ON_CATEGORIES = 1, 2


class Map(NamedTuple):
    """The trees' splits."""

    tree_start: np.ndarray  # (trees + 1,)
    junctions: np.ndarray  # `right` counts from the tree's start
    category_sets: np.ndarray


class Payouts(NamedTuple):
    """What each node adds to a row's outputs: `value[i]` to `output[i]`, for i in its range."""

    start: np.ndarray  # (nodes + 1,)
    output: np.ndarray
    value: np.ndarray


class Block(NamedTuple):
    """Working memory for a block of rows."""

    position: np.ndarray  # by row: its node
    active: np.ndarray
    members: np.ndarray  # (groups, rows): the rows that the tree at hand counts for
    votes: np.ndarray  # (groups, rows): how many trees have counted for the row
    sums: np.ndarray  # (groups, depths, rows * outputs)


@kernel
def average_trees(
    trees: Map,
    payouts: Payouts,
    X: np.ndarray,
    first_row: int,
    plain: bool,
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
    n_rows, n_groups, n_outputs = X.shape[0], means.shape[0], means.shape[4]
    size = 0
    for tree in range(sizes[-1]):
        root = trees.tree_start[tree]
        junctions, start = trees.junctions[root:], payouts.start[root:]
        n_left_out = 0
        for row in range(n_rows):
            block.position[row], block.active[row] = 0, row
        if n_groups == 2:
            n_left_out = _list_left_out(in_bag[tree], first_row, block.members[1], block.votes[1])

        n_active, level = n_rows, 0
        for depth in range(depths.size):
            while n_active and level < depths[depth]:
                n_active = _descend(junctions, trees.category_sets, X, plain, block, n_active)
                level += 1
            for group in range(n_groups):
                rows = block.members[group, : n_left_out if group else n_rows]
                _pay(start, payouts, block.position, rows, n_outputs, block.sums[group, depth])

        while size < sizes.size and sizes[size] == tree + 1:
            _write_means(block, tree + 1, size, first_row, means)
            size += 1


@step
def _list_left_out(in_bag: np.ndarray, first_row: int, rows: np.ndarray, votes: np.ndarray) -> int:
    count = 0
    for row in range(rows.size):
        bit = unsigned(first_row + row)
        left_out = 1 - signed(in_bag[bit >> unsigned(3)] >> (bit & unsigned(7)) & unsigned(1))
        rows[unsigned(count)] = row
        votes[row] += left_out
        count += left_out
    return count


@step
def _descend(
    junctions: np.ndarray, sets: np.ndarray, X: np.ndarray, plain: bool, block: Block, n_active: int
) -> int:
    """Move the active rows down one level, and return how many stay active."""
    still_active = 0
    for i in range(n_active):
        row = block.active[i]
        node = signed(block.position[row])
        junction = junctions[node]
        value = X[row, junction["test"] >> 2]
        passes = value <= junction["threshold"]
        if not plain:
            if junction["test"] & ON_CATEGORIES:
                passes = _is_member(sets[unsigned(junction["threshold"])], value)
            passes |= (value != value) & (junction["test"] & MISSING_LEFT != 0)
        right = signed(junction["right"])
        block.position[row] = right + (node + 1 - right) * passes
        block.active[unsigned(still_active)] = row
        still_active += right != node
    return still_active


@step
def _is_member(members: np.ndarray, value: float) -> bool:
    if not 0 <= value < MISSING_CATEGORY:
        return False
    code = signed(value)
    return (code == value) & (members[unsigned(code >> 3)] >> (code & 7) & 1 != 0)


@step
def _pay(
    start: np.ndarray,
    payouts: Payouts,
    position: np.ndarray,
    rows: np.ndarray,
    n_outputs: int,
    sums: np.ndarray,
) -> None:
    for i in range(rows.size):
        row = rows[i]
        node = signed(position[row])
        entry, stop = start[node], start[node + 1]
        while entry < stop:
            sums[unsigned(row * n_outputs + payouts.output[entry])] += payouts.value[entry]
            entry += unsigned(1)


@step
def _write_means(block: Block, n_trees: int, size: int, first_row: int, means: np.ndarray) -> None:
    n_outputs = means.shape[4]
    for group in range(means.shape[0]):
        for depth in range(means.shape[1]):
            sums, out = block.sums[group, depth], means[group, depth, size, first_row:]
            for row in range(block.position.size):
                votes = block.votes[group, row] if group else n_trees
                for output in range(n_outputs):
                    out[row, output] = sums[unsigned(row * n_outputs + output)] / votes
