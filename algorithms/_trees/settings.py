"""Checking the settings of a fit, and resolving those that depend on the data."""

import math
from numbers import Integral, Real
from typing import Any

from algorithms._trees.layout import ENTROPY, GINI, MSE


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    return int(value)


def criterion_code(criterion: str, n_classes: int) -> int:
    codes = {"entropy": ENTROPY, "gini": GINI} if n_classes else {"mse": MSE}
    if not isinstance(criterion, str) or criterion not in codes:
        task = "classification" if n_classes else "regression"
        choices = " or ".join(repr(name) for name in codes)
        raise ValueError(f"criterion must be {choices} for {task}; got {criterion!r}.")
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
