"""Asking whether the boosting kernels are compiled, and compiling them ahead of their use."""

import numpy as np

from algorithms._boosting import binning, dataset, growing, traversal
from algorithms._boosting.fitting import Trainer
from algorithms._boosting.settings import TreeSettings
from algorithms._kernels.jit import is_ready
from algorithms._objectives import Quantile

PREDICTING_KERNELS = (binning.assign_bins, traversal.add_trees, traversal.add_trees_by_row)
KERNELS = (
    *PREDICTING_KERNELS,
    binning.find_edges,
    dataset.count_bins,
    dataset.fill_rows,
    growing.grow_rounds,
)


def is_compiled() -> bool:
    """False when the next fit will have to compile."""
    return all(is_ready(kernel) for kernel in KERNELS)


def compile_kernels() -> None:
    """Compile every kernel, or load it from the cache, by using it on two rows."""
    X = np.array([[0.0], [1.0]])
    booster, _ = Trainer(dataset.bin_rows(X), X[:, 0], TreeSettings(), n_classes=0).fit(1)
    booster.predict(X)
    list(booster.predict_stages(X, [1]))


def compile_optional_kernels() -> None:
    """Compile what only quantiles, monotone effects and Shapley values need."""
    X = np.arange(20.0)[:, None]
    settings = TreeSettings(min_samples_leaf=1)
    trainer = Trainer(
        dataset.bin_rows(X),
        X[:, 0],
        settings,
        n_classes=0,
        objective=Quantile(),
        monotone=np.ones(1),
    )
    trainer.fit(1)[0].shapley_values(X)
