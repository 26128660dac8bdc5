"""Ranking features by what they are worth to a small booster on rows that it has not seen."""

import numpy as np

from algorithms._boosting.dataset import bin_rows
from algorithms._boosting.fitted import Booster
from algorithms._boosting.fitting import Trainer
from algorithms._boosting.settings import TreeSettings

_SETTINGS = TreeSettings(
    learning_rate=0.15, max_leaf_nodes=8, min_samples_leaf=10, max_features=0.7
)


_ROUNDS = 30
_MOST_SHUFFLED = 60  # features, those with the largest gains


def held_out_importances(
    X: np.ndarray,
    categorical: np.ndarray,
    y: np.ndarray,
    n_classes: int,
    weights: np.ndarray | None,
    half: np.ndarray,
) -> np.ndarray:
    """Return each feature's permutation importance, as each `half` of the rows tests the other.

    The gains of splits alone would favour noise that offers many cuts. They only settle ties.
    """
    weights = np.ones(len(y)) if weights is None else weights
    if half.all() or not half.any():
        half = np.arange(len(y)) % 2 == 0
    binned, worth, gains = bin_rows(X, categorical), np.zeros(X.shape[1]), np.zeros(X.shape[1])
    for test in (half, ~half) if len(y) > 1 else ():
        trainer = Trainer(binned, y, _SETTINGS, n_classes=n_classes, sample_weight=weights * ~test)
        booster = trainer.fit(_ROUNDS)[0]
        rows, own_gains = X[test], booster.importances()
        donors = np.random.default_rng(0).permutation(len(rows))
        intact = weights[test] @ _losses(booster, rows, y[test])
        for feature in np.argsort(-own_gains)[: min(_MOST_SHUFFLED, np.count_nonzero(own_gains))]:
            values = rows[:, feature].copy()
            rows[:, feature] = values[donors]
            worth[feature] += weights[test] @ _losses(booster, rows, y[test]) - intact
            rows[:, feature] = values
        gains += own_gains
    worth = worth.clip(min=0)
    return worth / (worth.sum() or 1) + 1e-6 * gains


def _losses(booster: Booster, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    predicted = booster.predict(X)
    if booster.n_classes:
        return -np.log(predicted[np.arange(len(y)), y].clip(min=1e-15))
    return ((predicted[:, 0] - y) / booster.unit) ** 2
