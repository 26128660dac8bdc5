"""Adding trees to the scores of binned rows.

A strip of rows takes a tree's splits in the order in which they were made, all rows at once. That
is more comparisons than a walk from the root, but none of them is a jump.
"""

import numpy as np

from algorithms._boosting.layout import FEATURE, LEAF, MISSING_RIGHT, SET, STRIP, THRESHOLD, Trees
from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import kernel, signed, step, unsigned
from algorithms._kernels.vectors import convert, full, load, store, where


@step
def add_tree(
    trees: Trees, tree: int, columns: np.ndarray, row: int, scores: np.ndarray, found: np.ndarray
) -> None:
    """Add the tree to the strip of `scores` that starts at `row`. `found` is scratch."""
    first = trees.starts[tree]
    leaves = full(STRIP, 0, np.uint16)
    for s in range(first, trees.starts[tree + 1]):
        plain_loop()
        split = trees.splits[unsigned(s)]
        bins = load(columns, signed(split[FEATURE]) * columns.shape[1] + row, STRIP)
        # Each branch moves its own rows: a mask that outlived them would be packed bit by bit.
        moved = where(leaves == split[LEAF], s - first + 1, leaves)
        if split[SET] < 0:  # subtracting 1 wraps the missing values round to the top
            right = bins - split[MISSING_RIGHT] > split[THRESHOLD] - split[MISSING_RIGHT]
            leaves = where(right, moved, leaves)
        else:
            members = trees.sets[unsigned(split[SET])]
            word = full(STRIP, members[0], np.uint16)
            for position in range(1, (split[THRESHOLD] >> 4) + 1):
                plain_loop()
                word = where(bins >= position * 16, members[position], word)
            leaves = where((word >> convert(bins & 15, np.uint16)) & 1 != 0, moved, leaves)
    store(found, 0, leaves)
    values, own = trees.values[first + tree :], scores[row:]
    for i in range(0, STRIP, 4):
        plain_loop()
        for j in range(4):
            own[unsigned(i + j)] += values[found[unsigned(i + j)]]


@kernel
def add_trees(
    trees: Trees, start: int, stop: int, columns: np.ndarray, scores: np.ndarray, found: np.ndarray
) -> None:
    """Add the trees from `start` to `stop`, in order, to `scores` (outputs, padded rows)."""
    for tree in range(start, stop):
        own = scores[tree % len(scores)]
        for row in range(0, columns.shape[1], STRIP):
            add_tree(trees, tree, columns, row, own, found)


@kernel
def add_trees_by_row(trees: Trees, columns: np.ndarray, scores: np.ndarray) -> None:
    """Add all the trees to `scores` (outputs, rows), for rows too few to fill a strip."""
    for tree in range(len(trees.starts) - 1):
        first = trees.starts[tree]
        for row in range(scores.shape[1]):
            leaf = 0
            for s in range(first, trees.starts[tree + 1]):
                split = trees.splits[unsigned(s)]
                if split[LEAF] == leaf and _goes_right(trees, split, columns[split[FEATURE], row]):
                    leaf = s - first + 1
            scores[tree % len(scores), row] += trees.values[first + tree + leaf]


@step
def _goes_right(trees: Trees, split: np.ndarray, bin_: int) -> bool:
    if split[SET] >= 0:
        return (trees.sets[split[SET], bin_ >> 4] >> (bin_ & 15)) & 1 != 0
    return split[MISSING_RIGHT] != 0 if bin_ == 0 else bin_ > split[THRESHOLD]
