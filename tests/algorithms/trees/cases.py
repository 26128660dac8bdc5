"""Seeded awkward data sets, and a short way to grow a forest on them."""

from dataclasses import dataclass

import numpy as np

from algorithms._trees.fitting import grow_forest

ONE_TREE = {
    "n_classes": 2,
    "criterion": "auto",
    "n_trees": 1,
    "max_depth": None,
    "min_samples_leaf": 1,
    "max_features": "all",
    "bootstrap": False,
    "seed": 0,
}


def grow(X, y, **settings):
    """A list of numbers stands for a single column."""
    return grow_forest(as_matrix(X), np.asarray(y), **{**ONE_TREE, **settings})


def as_matrix(X):
    return np.asarray(X, float).reshape(len(X), -1)


@dataclass(frozen=True)
class Case:
    X: np.ndarray
    y: np.ndarray
    settings: dict

    def grow(self, **changes):
        return grow(self.X, self.y, **{**self.settings, **changes})


def random_case(seed, n_rows, copies=1):
    """Seeds 0 to 29 cover each pairing of task, criterion, missing values and categories.

    There are six columns, and for each further copy the same six with their rows shuffled.
    """
    rng = np.random.default_rng(seed)
    n_classes, criterion = [(0, "mse"), (2, "gini"), (2, "entropy"), (5, "gini"), (7, "entropy")][
        seed % 5
    ]
    X = np.column_stack(
        [
            rng.normal(size=n_rows),
            rng.normal(size=n_rows).round(1),
            rng.exponential(size=n_rows) * (rng.random(n_rows) < 0.3),
            np.full(n_rows, 3.0),
            rng.integers(0, 2, n_rows),
            rng.choice([0, 1, 7, 8, 254], n_rows),
        ]
    )
    signal = X[:, 0] + X[:, 1] * X[:, 4] + np.isin(X[:, 5], [1, 254]) + rng.normal(size=n_rows)
    y = np.digitize(signal, np.linspace(-1, 2, n_classes - 1)) if n_classes else signal
    if seed % 2:
        X[rng.random(X.shape) < [0.2, 0, 0.1, 0.3, 0, 0.2]] = np.nan
    X = np.hstack([X, *(rng.permutation(X) for _ in range(copies - 1))])
    weighted = n_classes and rng.random() < 0.4
    settings = {
        "n_classes": n_classes,
        "criterion": criterion,
        "n_trees": 2,
        "max_depth": [None, None, 3][rng.integers(3)],
        "min_samples_leaf": int(rng.choice([1, 1, 2, 5])),
        "max_features": int(rng.choice([1, 2, 4, 6])) * copies,
        "bootstrap": bool(rng.random() < 0.7),
        "categorical": (np.arange(6 * copies) % 6 >= 4) & (seed % 3 > 0),
        "class_weight": rng.uniform(0.2, 5, n_classes) if weighted else None,
        "seed": seed,
    }
    return Case(X, y, settings)


def stored(forest, details=True):
    return dict(forest.to_arrays(details))


def assert_same_forest(forest, other):
    arrays, others = stored(forest), stored(other)
    for name in arrays:
        np.testing.assert_array_equal(arrays[name], others[name], err_msg=name)
