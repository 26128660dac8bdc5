"""Asking whether the tree kernels are compiled, and compiling them ahead of a fit."""

import numpy as np

from algorithms._kernels.jit import is_ready
from algorithms._trees import criteria, grow, importances, junctions, ranks, traversal
from algorithms._trees.fitting import grow_forest

KERNELS = (
    ranks.assign_ranks,
    criteria.fill_entropy_terms,
    grow.grow_trees,
    junctions.fill_junctions,
    traversal.add_trees,
    importances.find_levels,
)


def is_compiled() -> bool:
    """False when the next fit or prediction will have to compile."""
    return all(is_ready(kernel) for kernel in KERNELS)


def compile_kernels() -> None:
    """Compile every kernel, or load it from the cache, by using it on two rows."""
    X = np.array([[0.0], [1.0]])
    forest = grow_forest(
        X,
        np.array([0, 1]),
        n_classes=2,
        criterion="entropy",
        n_trees=1,
        max_depth=None,
        min_samples_leaf=1,
        max_features="all",
        bootstrap=False,
        seed=0,
    )
    forest.predict(X)
    forest.importances_grid([None], [1])
