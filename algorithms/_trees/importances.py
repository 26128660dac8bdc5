"""Adding up the gains of each feature's splits, for a grid of depths and sizes.

A tree's gains are added in node order, which cutting the tree at a depth does not change, so each
cell of the grid is exactly what the smaller forest would give.
"""

import numpy as np

from algorithms._kernels.jit import kernel
from algorithms._trees.layout import LEAF, Nodes


def importances(nodes: Nodes, n_features: int, depths: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each tree's gains as shares of its total, averaged over the trees that gain anything."""
    sums = np.zeros((depths.size, sizes.size, n_features))
    node_depth = np.zeros(nodes.tree_size.max(), np.int64)
    add_importances(nodes, depths, sizes, node_depth, np.zeros((depths.size, n_features)), sums)
    totals = sums.sum(axis=2, keepdims=True)
    return np.divide(sums, totals, out=sums, where=totals > 0)


@kernel
def add_importances(
    nodes: Nodes,
    depths: np.ndarray,
    sizes: np.ndarray,
    node_depth: np.ndarray,
    gains: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`gains`, by depth and feature, is zero between trees."""
    root = 0
    for tree in range(sizes[-1]):
        for node in range(nodes.tree_size[tree]):
            feature, level = nodes.feature[root + node], node_depth[node]
            if feature != LEAF:
                node_depth[node + 1] = node_depth[nodes.right[root + node]] = level + 1
                for depth in range(depths.size):
                    gains[depth, feature] += nodes.gain[root + node] * (level < depths[depth])
        root += nodes.tree_size[tree]

        for depth in range(depths.size):
            total = 0.0
            for feature in range(gains.shape[1]):
                total += gains[depth, feature]
            for feature in range(gains.shape[1]):
                gain, gains[depth, feature] = gains[depth, feature], 0.0
                for size in range(sizes.size):
                    if gain > 0 and tree < sizes[size]:
                        sums[depth, size, feature] += gain / total
