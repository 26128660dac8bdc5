"""What each library must be told of seeds, threads, categories and stopping early."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

if TYPE_CHECKING:
    from runner._models.training import Training

Categories = Sequence[Sequence[str]]  # for each column, the labels of its codes; none for a number
Rows = tuple[Any, np.ndarray]  # inputs and target

MOST_ROUNDS = 5000
_PATIENCE = 50  # rounds without a better validation loss
_STEADY_RATE = {"learning_rate": 0.05}
# The names by which libraries know one setting. They refuse two, so the user's is the only one.
SEED = ("random_state", "random_seed", "seed")
THREADS = ("n_jobs", "thread_count", "nthread", "num_threads")
_VERBOSITY = ("verbose", "silent", "logging_level", "verbosity", "verbose_eval")


class Library:
    """Any class that follows scikit-learn's conventions."""

    rounds: ClassVar[tuple[str, ...]] = ()  # the settings that may be `auto`

    def offered(self, training: Training) -> dict[tuple[str, ...], Any]:
        """Values for the settings that the user left open, by each setting's names."""
        categorical = training.preprocessor.categorical
        return {
            SEED: training.seed % 2**31,
            THREADS: training.threads,
            **({("categorical_features",): categorical} if categorical.any() else {}),
        }

    def supplied(
        self, training: Training, named: Collection[str], given: Collection[str]
    ) -> dict[str, Any]:
        """Those that a class with the `named` parameters takes, and that are not `given`."""
        return {
            name: value
            for names, value in self.offered(training).items()
            if not any(name in given for name in names)
            for name in [name for name in names[:2] if name in named][:1]
        }

    def inputs(self, features: np.ndarray, categories: Categories) -> Any:
        return features

    def fit_arguments(self, estimator: Any, categories: Categories) -> dict[str, Any]:
        tells_fit = "categorical_feature" in inspect.signature(estimator.fit).parameters
        columns = _positions(categories)
        return {"categorical_feature": columns} if tells_fit and columns else {}

    def predict_arguments(self, threads: int) -> dict[str, Any]:
        return {}

    def implied(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Settings without which it would ignore one of these."""
        return {}

    def held_steady(self, estimator: Any) -> dict[str, Any]:
        """Settings that it would derive from the number of rounds, which stopping early changes."""
        return {}

    def best_rounds(self, estimator: Any, kept: Rows, held_out: Rows, **arguments: Any) -> int:
        """Fit until the loss on the held-out rows stalls. Returns the round where it was least."""
        raise NotImplementedError


class _LightGBM(Library):
    rounds = ("n_estimators",)

    def supplied(
        self, training: Training, named: Collection[str], given: Collection[str]
    ) -> dict[str, Any]:
        quiet = {} if any(name in given for name in _VERBOSITY) else {"verbose": -1}
        return super().supplied(training, named, given) | quiet

    def implied(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        draws_rows = any((settings.get(key) or 1) < 1 for key in ("subsample", "bagging_fraction"))
        return {"subsample_freq": 1} if draws_rows and "bagging_freq" not in settings else {}

    def best_rounds(self, estimator: Any, kept: Rows, held_out: Rows, **arguments: Any) -> int:
        from lightgbm import early_stopping

        stop = early_stopping(_PATIENCE, verbose=False)
        if "eval_X" in inspect.signature(estimator.fit).parameters:  # there, eval_set warns
            arguments |= {"eval_X": held_out[0], "eval_y": held_out[1]}
        else:
            arguments["eval_set"] = [held_out]
        estimator.fit(*kept, callbacks=[stop], **arguments)
        return int(estimator.best_iteration_ or estimator.n_estimators_)


class _XGBoost(Library):
    rounds = ("n_estimators",)

    def offered(self, training: Training) -> dict[tuple[str, ...], Any]:
        categorical = training.preprocessor.categorical
        kinds = ["c" if is_category else "q" for is_category in categorical]
        native = {("enable_categorical",): True, ("feature_types",): kinds}
        return super().offered(training) | (native if categorical.any() else {})

    def best_rounds(self, estimator: Any, kept: Rows, held_out: Rows, **arguments: Any) -> int:
        estimator.set_params(early_stopping_rounds=_PATIENCE)
        estimator.fit(*kept, eval_set=[held_out], verbose=False, **arguments)
        return int(estimator.best_iteration) + 1


class _CatBoost(Library):
    rounds = ("n_estimators", "iterations", "num_boost_round", "num_trees")

    def offered(self, training: Training) -> dict[tuple[str, ...], Any]:
        return super().offered(training) | {_VERBOSITY: False, ("allow_writing_files",): False}

    def inputs(self, features: np.ndarray, categories: Categories) -> Any:
        """Categories as their labels. A gap is one more, since CatBoost refuses NaN among them."""
        import pandas as pd

        if not _positions(categories):
            return features
        frame = pd.DataFrame(features)
        for position in _positions(categories):
            labels = np.array([*categories[position], ""], dtype=object)
            frame[position] = labels[np.nan_to_num(features[:, position], nan=-1).astype(int)]
        return frame

    def fit_arguments(self, estimator: Any, categories: Categories) -> dict[str, Any]:
        return {"cat_features": columns} if (columns := _positions(categories)) else {}

    def predict_arguments(self, threads: int) -> dict[str, Any]:
        return {"thread_count": threads}

    def held_steady(self, estimator: Any) -> dict[str, Any]:
        return {} if {"learning_rate", "eta"} & set(estimator.get_params()) else _STEADY_RATE

    def best_rounds(self, estimator: Any, kept: Rows, held_out: Rows, **arguments: Any) -> int:
        estimator.fit(*kept, eval_set=held_out, early_stopping_rounds=_PATIENCE, **arguments)
        return int(estimator.get_best_iteration()) + 1


PLAIN = Library()
_BOOSTERS = {"lightgbm": _LightGBM(), "xgboost": _XGBoost(), "catboost": _CatBoost()}


def library_of(kind: Any) -> Library:
    """The library of a class, or of the class that it derives from."""
    packages = (base.__module__.partition(".")[0] for base in getattr(kind, "__mro__", ()))
    return next((_BOOSTERS[package] for package in packages if package in _BOOSTERS), PLAIN)


def _positions(categories: Categories) -> list[int]:
    return [position for position, labels in enumerate(categories) if labels]
