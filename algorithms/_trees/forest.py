"""The random forest estimators."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from algorithms._tree_base.estimator import (
    CategoricalFeatures,
    ClassWeight,
    MaxFeatures,
    RandomState,
    TrainingSet,
    TreeClassifier,
    TreeRegressor,
)
from algorithms._tree_base.validation import check_boolean, check_integer, thread_count
from algorithms._trees.estimator import ForestEstimator
from algorithms._trees.fitted import Forest, is_hard_voting


class _RandomForest(ForestEstimator):
    """What the random forests and extra trees share: many trees, threads and out-of-bag scores."""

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
        """Return one of the trees as nested if/else lines, cut at `max_depth`."""
        return self._rules(tree, max_depth, feature_names)

    def _grow_options(self) -> dict[str, Any]:
        bootstrap = check_boolean("bootstrap", self.bootstrap)
        if check_boolean("oob_score", self.oob_score) and not bootstrap:
            raise ValueError("oob_score needs bootstrap=True; without it no row is left out.")
        n_trees = check_integer("n_estimators", self.n_estimators, 1)
        return {
            "n_trees": n_trees,
            "bootstrap": bootstrap,
            "random_splits": self._random_splits,
            "threads": self._predict_options()["threads"],
        }

    def _predict_options(self) -> dict[str, Any]:
        return {"threads": thread_count(self.n_jobs)}

    def _set_oob_attributes(self, forest: Forest, training: TrainingSet) -> None:
        if self.bootstrap:
            self.oob_shares_ = forest.oob_shares.copy()
        if not self.oob_score:
            return
        _, out_of_bag = forest.predict_training_grid(
            training.X, [None], [forest.n_trees], **self._predict_options()
        )
        assert out_of_bag is not None
        outputs = out_of_bag[0, 0].copy()
        self._set_oob_predictions(outputs)
        has_vote = ~np.isnan(outputs[:, 0])
        if has_vote.any():
            self.oob_score_ = self._score_outputs(outputs[has_vote], training.y[has_vote])
        else:
            self.oob_score_ = np.nan
            warnings.warn("No tree left a row out, so oob_score_ is NaN.", stacklevel=4)

    @abstractmethod
    def _set_oob_predictions(self, outputs: np.ndarray) -> None:
        """Keep the out-of-bag predictions under scikit-learn's name for them."""

    @abstractmethod
    def _score_outputs(self, outputs: np.ndarray, target: np.ndarray) -> float:
        """Return the score of these outputs, by the measure that `score` uses."""


class RandomForestClassifier(TreeClassifier, _RandomForest):
    """A forest of classification trees, each grown on a bootstrap sample of the rows.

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
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.voting = voting
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _predict_options(self) -> dict[str, Any]:
        is_hard_voting(self.voting)  # so that `fit` refuses a wrong value
        return {**super()._predict_options(), "voting": self.voting}

    def _set_oob_predictions(self, outputs: np.ndarray) -> None:
        self.oob_decision_function_ = outputs

    def _score_outputs(self, outputs: np.ndarray, target: np.ndarray) -> float:
        return float(np.mean(outputs.argmax(axis=1) == target))


class RandomForestRegressor(TreeRegressor, _RandomForest):
    """The mean of regression trees, each grown on a bootstrap sample of the rows.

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
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.categorical_features = categorical_features
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _set_oob_predictions(self, outputs: np.ndarray) -> None:
        self.oob_prediction_ = outputs[:, 0]

    def _score_outputs(self, outputs: np.ndarray, target: np.ndarray) -> float:
        return float(r2_score(target, outputs[:, 0]))
