"""Adding up the gains of each feature's splits, for a grid of depths and sizes.

A tree's gains are added in node order, which cutting the tree at a depth does not change, so each
cell of the grid is exactly what the smaller forest would give.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import kernel, read_only, unsigned
from algorithms._trees.layout import LEAF, Trees


def importances(gains: Iterable[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """Each tree's gains as shares of its total, averaged over the trees that gain anything.

    `gains` has the `tree_gains` of each batch. The result is (depths, sizes, features).
    """
    found, first, running = [], 0, 0.0
    for batch in gains:
        totals = batch.cumsum(axis=2)[..., -1:]  # unlike `sum`, in a fixed order
        shares = batch / np.where(totals > 0, totals, 1)
        shares[:, 0] += running
        np.cumsum(shares, axis=1, out=shares)
        last = first + batch.shape[1]
        found.append(shares[:, sizes[(sizes > first) & (sizes <= last)] - first - 1])
        first, running = last, shares[:, -1]
    sums = np.concatenate(found, axis=1)
    totals = sums.sum(axis=2, keepdims=True)
    return np.divide(sums, totals, out=sums, where=totals > 0)


def tree_gains(nodes: Trees, n_features: int, depths: Sequence[int]) -> np.ndarray:
    """(depths, trees, features): the gains of the splits above each depth."""
    n_trees = nodes.tree_size.size
    levels, pending = np.zeros((2, nodes.feature.size + 2), np.int64)
    find_levels(read_only(nodes.kind, np.uint8), pending, levels)
    cells = np.repeat(np.arange(n_trees), nodes.tree_size // 2) * n_features + nodes.feature
    counted = (nodes.gain * (levels[:-2] < depth) for depth in depths)
    gains = np.array([np.bincount(cells, own, n_trees * n_features) for own in counted], float)
    return gains.reshape(len(depths), n_trees, n_features)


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
