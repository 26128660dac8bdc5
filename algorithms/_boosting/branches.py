"""A booster's tree in the form that Shapley values are computed on."""

import numpy as np

from algorithms._boosting.layout import BINS, Trees
from algorithms._tree_base.shapley import Branches


def as_branches(trees: Trees, tree: int, columns: np.ndarray) -> tuple[Branches, np.ndarray]:
    """Return the tree, and for each node and binned row whether the row meets its condition."""
    start, stop = trees.starts[tree : tree + 2]
    n_nodes = 2 * (stop - start) + 1
    parents, features = np.zeros((2, n_nodes), np.int64)
    follows = np.ones((n_nodes, columns.shape[1]), bool)
    node_of_leaf = [0]
    for leaf, feature, threshold, missing_right, members in trees.splits[start:stop].tolist():
        if members < 0:
            goes_right = np.arange(BINS) > threshold
            goes_right[0] = missing_right
        else:
            goes_right = (trees.sets[members][:, None] >> np.arange(16) & 1).ravel() == 1
        right = 2 * len(node_of_leaf)
        sides = slice(right - 1, right + 1)
        parents[sides], features[sides] = node_of_leaf[leaf], feature
        follows[right] = goes_right.take(columns[feature])
        follows[right - 1] = ~follows[right]
        node_of_leaf[leaf] = right - 1
        node_of_leaf.append(right)
    leaves = slice(start + tree, stop + tree + 1)
    values, covers = np.zeros((n_nodes, 1)), np.zeros(n_nodes)
    values[node_of_leaf, 0], covers[node_of_leaf] = trees.values[leaves], trees.covers[leaves]
    for node in range(n_nodes - 1, 0, -1):
        covers[parents[node]] += covers[node]
    return Branches(parents, features, covers, values), follows
