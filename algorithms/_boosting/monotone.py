"""Making a tree exactly monotone in some features.

The search already refuses a split that goes the wrong way. Later splits can still lift a leaf of
the lower side above one of the higher side, so each such split sets a bound between its sides.
"""

import numpy as np

from algorithms._boosting.layout import FEATURE, LEAF, Trees
from algorithms._kernels.jit import kernel, step

# The columns of `bounds`. MIDDLE belongs to the split that made the leaf.
_SUM, _COVER, _MIDDLE, _LOW, _HIGH = range(5)


@step
def clip_leaves(trees: Trees, tree: int, directions: np.ndarray, bounds: np.ndarray) -> None:
    """Clip the tree's values so that they follow `directions`. `bounds` is scratch."""
    start = trees.starts[tree]
    n_splits, values, covers = (
        trees.starts[tree + 1] - start,
        trees.values[start + tree :],
        trees.covers[start + tree :],
    )
    for leaf in range(n_splits + 1):
        bounds[leaf, _SUM], bounds[leaf, _COVER] = values[leaf] * covers[leaf], covers[leaf]
    for new in range(n_splits, 0, -1):  # undo the splits, to learn the mean of each side
        old = trees.splits[start + new - 1, LEAF]
        left, right = (
            bounds[old, _SUM] / bounds[old, _COVER],
            bounds[new, _SUM] / bounds[new, _COVER],
        )
        bounds[new, _MIDDLE] = (left + right) / 2
        bounds[old, _SUM] += bounds[new, _SUM]
        bounds[old, _COVER] += bounds[new, _COVER]
    bounds[0, _LOW], bounds[0, _HIGH] = -np.inf, np.inf
    for new in range(1, n_splits + 1):
        split = trees.splits[start + new - 1]
        old, direction = split[LEAF], directions[split[FEATURE]]
        bounds[new, _LOW], bounds[new, _HIGH] = bounds[old, _LOW], bounds[old, _HIGH]
        middle = min(max(bounds[new, _MIDDLE], bounds[old, _LOW]), bounds[old, _HIGH])
        if direction > 0:
            bounds[old, _HIGH] = bounds[new, _LOW] = middle
        elif direction < 0:
            bounds[old, _LOW] = bounds[new, _HIGH] = middle
    for leaf in range(n_splits + 1):
        values[leaf] = min(max(values[leaf], bounds[leaf, _LOW]), bounds[leaf, _HIGH])


@kernel
def make_monotone(trees: Trees, tree: int, directions: np.ndarray, bounds: np.ndarray) -> None:
    """Do `clip_leaves` from Python."""
    clip_leaves(trees, tree, directions, bounds)
