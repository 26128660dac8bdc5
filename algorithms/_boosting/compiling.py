"""Asking whether the boosting kernels are compiled, and compiling them ahead of their use."""

import numpy as np

from algorithms._boosting import binning, growing, table, traversal
from algorithms._boosting.fitting import Boosting
from algorithms._boosting.settings import TreeSettings
from algorithms._kernels.jit import is_ready

PREDICTING_KERNELS = (binning.assign_bins, traversal.add_trees)
KERNELS = (
    *PREDICTING_KERNELS,
    binning.find_edges,
    table.count_bins,
    table.fill_rows,
    growing.grow_rounds,
)


def is_compiled() -> bool:
    """False when the next fit will have to compile."""
    return all(is_ready(kernel) for kernel in KERNELS)


def compile_kernels() -> None:
    """Compile every kernel, or load it from the cache, by using it on two rows."""
    X = np.array([[0.0], [1.0]])
    Boosting(table.bin_rows(X), X[:, 0], TreeSettings(), n_classes=0).fit(1)[0].predict(X)
