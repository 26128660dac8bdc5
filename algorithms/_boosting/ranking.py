"""Ranking features by what a small booster gains from them."""

import numpy as np

from algorithms._boosting.dataset import bin_rows
from algorithms._boosting.fitting import Trainer
from algorithms._boosting.settings import TreeSettings

_SETTINGS = TreeSettings(
    learning_rate=0.15, max_leaf_nodes=8, min_samples_leaf=10, max_features=0.7
)


def quick_importances(
    X: np.ndarray,
    categorical: np.ndarray,
    y: np.ndarray,
    n_classes: int,
    weights: np.ndarray | None,
    n_rounds: int,
) -> np.ndarray:
    """Return each feature's share of the gains in a few rounds of shallow trees."""
    trainer = Trainer(
        bin_rows(X, categorical), y, _SETTINGS, n_classes=n_classes, sample_weight=weights
    )
    return trainer.fit(n_rounds)[0].importances()
