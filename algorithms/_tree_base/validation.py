"""Checking the arguments of a fit, and resolving those that depend on the data."""

import math
import os
from numbers import Integral, Real
from typing import Any

import numpy as np

MAX_CATEGORIES = 255  # so that a code, or the code of a missing value, fits in a byte
_MAX_ROWS = 2**30


def check_integer(name: str, value: Any, minimum: int) -> int:
    """Return the argument as an int, or raise a ValueError that names it."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")
    return int(value)


def check_boolean(name: str, value: Any) -> bool:
    """Return the argument as a bool, or raise a ValueError that names it."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def thread_count(n_jobs: Any) -> int:
    """Return the number of threads. As in scikit-learn, None is 1 and -1 is every processor."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(n_jobs) if int(n_jobs) > 0 else max(1, (usable or 1) + 1 + int(n_jobs))


def features_per_node(max_features: str | int | float, n_features: int, n_classes: int) -> int:
    """Return the number of features that `max_features` asks to be drawn for a split."""
    if isinstance(max_features, str):
        root = math.isqrt(n_features)
        named = {"auto": root if n_classes else n_features // 3, "all": n_features, "sqrt": root}
        if max_features in named:
            return max(1, named[max_features])
    elif isinstance(max_features, Integral):
        if check_integer("max_features", max_features, 1) > n_features:
            raise ValueError(
                f"max_features is {max_features}, but the data has only {n_features} feature(s)."
            )
        return int(max_features)
    elif isinstance(max_features, Real) and 0 < float(max_features) <= 1:
        return max(1, int(round(float(max_features) * n_features, 9)))  # 0.29 * 100 is 28.999...
    raise ValueError(
        "max_features must be 'auto', 'all', 'sqrt', a count, or a fraction above 0 and up to 1; "
        f"got {max_features!r}."
    )


def check_shape(X: np.ndarray) -> None:
    """Raise ValueError unless `X` is a matrix that the kernels can train on."""
    if X.ndim != 2 or X.size == 0 or len(X) > _MAX_ROWS:
        raise ValueError(
            f"X must have 1 to {_MAX_ROWS:,} rows and at least one column; its shape is {X.shape}."
        )


def categorical_mask(categorical: np.ndarray | None, n_features: int) -> np.ndarray:
    """Return a boolean for each feature: whether it holds category codes. None marks no feature."""
    mask = np.zeros(n_features, bool) if categorical is None else np.array(categorical)
    if mask.dtype != bool or mask.shape != (n_features,):
        raise ValueError(f"categorical must have one boolean for each of {n_features} features.")
    return mask
