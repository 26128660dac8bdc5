"""The random forest estimators."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from algorithms._trees.estimator import (
    CategoricalFeatures,
    ClassWeight,
    MaxFeatures,
    RandomState,
    TreeClassifier,
    TreeEstimator,
    TreeRegressor,
)
from algorithms._trees.fitted import Forest
from algorithms._trees.settings import flag, is_hard_voting, thread_count, whole_number


class _Ensemble(TreeEstimator):
    n_estimators: int
    bootstrap: bool
    oob_score: bool
    n_jobs: int | None
    _random_splits = False

    def rules(
        self,
        tree: int = 0,
        *,
        max_depth: int | None = None,
        feature_names: Sequence[str] | None = None,
    ) -> str:
        """One of the trees as nested if/else lines, cut at `max_depth`."""
        return self._rules(tree, max_depth, feature_names)

    def _growth(self) -> dict[str, Any]:
        bootstrap = flag("bootstrap", self.bootstrap)
        if flag("oob_score", self.oob_score) and not bootstrap:
            raise ValueError("oob_score needs bootstrap=True; without it no row is left out.")
        n_trees = whole_number("n_estimators", self.n_estimators, 1)
        return {
            "n_trees": n_trees,
            "bootstrap": bootstrap,
            "random_splits": self._random_splits,
            "threads": self._averaging()["threads"],
        }

    def _averaging(self) -> dict[str, Any]:
        return {"threads": thread_count(self.n_jobs)}

    def _review(self, forest: Forest, features: np.ndarray, target: np.ndarray) -> None:
        if self.bootstrap:
            self.oob_shares_ = forest.oob_shares.copy()
        if not self.oob_score:
            return
        _, left_out = forest.training_grid(features, [None], [forest.n_trees], **self._averaging())
        assert left_out is not None
        outputs = left_out[0, 0].copy()
        self._keep_out_of_bag(outputs)
        voted = ~np.isnan(outputs[:, 0])
        if voted.any():
            self.oob_score_ = self._score_outputs(outputs[voted], target[voted])
        else:
            self.oob_score_ = np.nan
            warnings.warn("No tree left a row out, so oob_score_ is NaN.", stacklevel=3)

    @abstractmethod
    def _keep_out_of_bag(self, outputs: np.ndarray) -> None:
        """Keep the out-of-bag predictions under scikit-learn's name for them."""

    @abstractmethod
    def _score_outputs(self, outputs: np.ndarray, target: np.ndarray) -> float:
        """The measure that `score` uses."""


class RandomForestClassifier(TreeClassifier, _Ensemble):
    """Classification trees, each grown on its own bootstrap sample.

    It has the parameters and attributes of `DecisionTreeClassifier`, with `max_features="auto"` by
    default, and those below. `random_state` also seeds the samples.

    Parameters
    ----------
    n_estimators : int, default=100
    voting : {"soft", "hard"}, default="soft"
        Average the trees' class shares, or give each tree one vote.
    bootstrap : bool, default=True
        False grows every tree on all the rows.
    oob_score : bool, default=False
        Whether to predict each training row by the trees that left it out.
    n_jobs : int, optional
        Threads for fitting and predicting; -1 is one for each processor. No result depends on it.

    Attributes
    ----------
    oob_shares_ : ndarray of shape (n_estimators,)
        With `bootstrap`: the share of the rows that each tree left out, which tends to 1/e.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        With `oob_score`. NaN for a row that no tree left out.
    oob_score_ : float
        With `oob_score`: the accuracy on the rows that some tree left out.
    """

    voting: str

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "entropy",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: MaxFeatures = "auto",
        voting: str = "soft",
        class_weight: ClassWeight = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self._store(locals())

    def _averaging(self) -> dict[str, Any]:
        is_hard_voting(self.voting)  # so that `fit` refuses a wrong value
        return {**super()._averaging(), "voting": self.voting}

    def _keep_out_of_bag(self, outputs: np.ndarray) -> None:
        self.oob_decision_function_ = outputs

    def _score_outputs(self, outputs: np.ndarray, target: np.ndarray) -> float:
        return float(np.mean(outputs.argmax(axis=1) == target))


class RandomForestRegressor(TreeRegressor, _Ensemble):
    """The mean of regression trees, each grown on its own bootstrap sample.

    It is `RandomForestClassifier` less `voting`, `class_weight` and `classes_`. The only
    `criterion` is "mse", also spelled "squared_error". With `oob_score`, `oob_prediction_` holds
    the out-of-bag predictions and `oob_score_` their R².
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "mse",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: MaxFeatures = "auto",
        categorical_features: CategoricalFeatures = "from_dtype",
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self._store(locals())

    def _keep_out_of_bag(self, outputs: np.ndarray) -> None:
        self.oob_prediction_ = outputs[:, 0]

    def _score_outputs(self, outputs: np.ndarray, target: np.ndarray) -> float:
        return float(r2_score(target, outputs[:, 0]))
