"""Our booster and its peers as estimators, at settings as equal as they allow."""

from importlib import import_module
from typing import Any

# Library: its module, and what its estimators' names start with.
_ESTIMATORS = {
    "ours": ("algorithms", "GradientBoosting"),
    "LightGBM": ("lightgbm", "LGBM"),
    "XGBoost": ("xgboost", "XGB"),
    "scikit-learn": ("sklearn.ensemble", "HistGradientBoosting"),
    "CatBoost": ("catboost", "CatBoost"),
}
MODULES = {library: module for library, (module, _) in _ESTIMATORS.items()}
ROUNDS, LEAVES, RATE, LEAF_ROWS, PENALTY = 100, 31, 0.1, 20, 1.0


def booster(library: str, is_regression: bool, **settings: Any) -> Any:
    module, family = _ESTIMATORS[library]
    name = family + ("Regressor" if is_regression else "Classifier")
    return getattr(import_module(module), name)(**settings)


def equal_booster(library: str, is_regression: bool, threads: int) -> Any:
    """Leaf-wise, with 255 bins, on all rows and features. OpenMP sets scikit-learn's threads."""
    sized = {"n_estimators": ROUNDS, "n_jobs": threads}
    leaves = {"max_leaf_nodes": LEAVES, "min_samples_leaf": LEAF_ROWS}
    settings: dict[str, dict[str, Any]] = {
        "ours": {**sized, **leaves, "leaf_penalty": PENALTY, "max_features": "all", "subsample": 1},
        "LightGBM": {
            **sized,
            "num_leaves": LEAVES,
            "min_child_samples": LEAF_ROWS,
            "reg_lambda": PENALTY,
            "verbose": -1,
        },
        "XGBoost": {
            **sized,
            "tree_method": "hist",
            "grow_policy": "lossguide",
            "max_leaves": LEAVES,
            "max_depth": 0,
            # It limits a leaf's Hessian, which counts rows only in regression; 1 is its default.
            "min_child_weight": LEAF_ROWS if is_regression else 1,
            "reg_lambda": PENALTY,
            "enable_categorical": True,
        },
        "scikit-learn": {
            **leaves,
            "max_iter": ROUNDS,
            "l2_regularization": PENALTY,
            "early_stopping": False,
        },
    }
    return booster(library, is_regression, learning_rate=RATE, random_state=0, **settings[library])
