"""Adding up the gains of each feature's splits, for a grid of depths and sizes.

A tree's gains are added in node order, which cutting the tree at a depth does not change, so each
cell of the grid is exactly what the smaller forest would give.
"""

from collections.abc import Sequence

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import kernel, unsigned
from algorithms._trees.layout import LEAF, Trees


def importances(
    batches: Sequence[Trees], n_features: int, depths: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Each tree's gains as shares of its total, averaged over the trees that gain anything."""
    sums, first = np.zeros((depths.size, sizes.size, n_features)), 0
    running = np.zeros((depths.size, 1, n_features))
    for nodes in batches:
        n_trees = nodes.tree_size.size
        levels, pending = np.zeros((2, nodes.feature.size + 2), np.int64)
        find_levels(nodes.kind, pending, levels)
        trees = np.repeat(np.arange(n_trees), nodes.tree_size // 2)
        cells, shares = trees * n_features + nodes.feature, np.empty((n_trees + 1, n_features))
        wanted = np.flatnonzero((sizes > first) & (sizes <= first + n_trees))
        for d, depth in enumerate(depths):
            counted = nodes.gain * (levels[:-2] < depth)
            gains = np.bincount(cells, counted, n_trees * n_features).reshape(n_trees, -1)
            totals = gains.cumsum(axis=1)[:, -1:]  # unlike `sum`, in a fixed order
            shares[0], shares[1:] = running[d], gains / np.where(totals > 0, totals, 1)
            np.cumsum(shares, axis=0, out=shares)
            running[d], sums[d, wanted] = shares[-1], shares[sizes[wanted] - first]
        first += n_trees
    totals = sums.sum(axis=2, keepdims=True)
    return np.divide(sums, totals, out=sums, where=totals > 0)


@kernel
def find_levels(kinds: np.ndarray, pending: np.ndarray, levels: np.ndarray) -> None:
    """Write each split's depth. `pending`, a stack of right children's depths, starts as zeros."""
    n_splits = height = depth = 0
    for node in range(kinds.size):
        plain_loop()
        is_split = kinds[node] != LEAF
        levels[unsigned(n_splits)], pending[unsigned(height + 1)] = depth, depth + 1
        depth = choose(is_split, depth + 1, pending[unsigned(height)])
        n_splits, height = n_splits + is_split, choose(is_split, height + 1, height - (height > 0))
