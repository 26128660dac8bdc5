from functools import cache

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, make_classification
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits


def _synthetic(rows, columns, classes=2):
    return make_classification(
        rows, columns, n_informative=4, n_classes=classes, flip_y=0.2, random_state=0
    )


def _standardized(loader):
    X, y = loader(return_X_y=True)
    return scale(X), y


def _one_hot():
    """Collinear with the intercept, with a constant column and a copy of another."""
    X, y = _synthetic(300, 6)
    levels = np.eye(4)[np.digitize(X[:, 0], [-1, 0, 1])]
    return np.column_stack([X, levels, np.full(300, 0.1), X[:, 1]]), y


_TABLES = {
    "noisy": lambda: _synthetic(300, 6),
    "noisy classes": lambda: _synthetic(300, 6, classes=4),
    "tall": lambda: _synthetic(3000, 8),
    "wide": lambda: _synthetic(30, 80),
    "wide classes": lambda: _synthetic(21, 30, classes=3),
    "one-hot": _one_hot,
    "wdbc": lambda: _standardized(load_breast_cancer),
    "iris": lambda: _standardized(load_iris),
    "badly scaled": lambda: load_breast_cancer(return_X_y=True),
}


@pytest.fixture(scope="session")
def table():
    """Gives (X, y) by name."""
    return cache(lambda name: _TABLES[name]())


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On matrices this small, BLAS threads only wait for one another."""
    with threadpool_limits(1):
        yield
