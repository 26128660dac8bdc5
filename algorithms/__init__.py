"""Linear models, trees, forests and boosting with scikit-learn's names and conventions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from algorithms._boosting.estimators import (
        GradientBoostingClassifier,
        GradientBoostingRegressor,
    )
    from algorithms._linear.logistic import LogisticRegression
    from algorithms._linear.regression import LinearRegression
    from algorithms._trees.extra_trees import ExtraTreesClassifier, ExtraTreesRegressor
    from algorithms._trees.forest import RandomForestClassifier, RandomForestRegressor
    from algorithms._trees.tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "LinearRegression",
    "LogisticRegression",
    "RandomForestClassifier",
    "RandomForestRegressor",
]

# Loaded on first use, so that a linear model does not pay for importing numba.
_MODULES = {
    "DecisionTreeClassifier": "_trees.tree",
    "DecisionTreeRegressor": "_trees.tree",
    "ExtraTreesClassifier": "_trees.extra_trees",
    "ExtraTreesRegressor": "_trees.extra_trees",
    "GradientBoostingClassifier": "_boosting.estimators",
    "GradientBoostingRegressor": "_boosting.estimators",
    "LinearRegression": "_linear.regression",
    "LogisticRegression": "_linear.logistic",
    "RandomForestClassifier": "_trees.forest",
    "RandomForestRegressor": "_trees.forest",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
