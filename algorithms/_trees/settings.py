"""Checking the settings of a fit, and resolving those that depend on the data."""

import math
import os
from numbers import Integral, Real
from typing import Any

import numpy as np

from algorithms._trees.layout import ENTROPY, GINI, MSE


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def thread_count(n_jobs: Any) -> int:
    """As in scikit-learn: None is 1, -1 is every processor, -2 all but one."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(n_jobs) if int(n_jobs) > 0 else max(1, (usable or 1) + 1 + int(n_jobs))


def criterion_code(criterion: str, n_classes: int) -> int:
    for_classes = {"auto": ENTROPY, "entropy": ENTROPY, "gini": GINI}
    codes = for_classes if n_classes else {"auto": MSE, "mse": MSE, "squared_error": MSE}
    if not isinstance(criterion, str) or criterion not in codes:
        choices = "'entropy' or 'gini' for classes" if n_classes else "'mse' for regression"
        raise ValueError(f"criterion must be {choices}; got {criterion!r}.")
    return codes[criterion]


def features_per_node(max_features: str | int | float, n_features: int, n_classes: int) -> int:
    if isinstance(max_features, str):
        root = math.isqrt(n_features)
        named = {"auto": root if n_classes else n_features // 3, "all": n_features, "sqrt": root}
        if max_features in named:
            return max(1, named[max_features])
    elif isinstance(max_features, Integral):
        if whole_number("max_features", max_features, 1) > n_features:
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


def is_hard_voting(voting: str) -> bool:
    if voting not in ("soft", "hard"):
        raise ValueError(f"voting must be 'soft' or 'hard'; got {voting!r}.")
    return voting == "hard"
