"""The gradient boosting estimators."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from algorithms._boosting.fitting import Boosting
from algorithms._boosting.settings import TreeSettings
from algorithms._boosting.stopping import validation_folds
from algorithms._boosting.table import bin_rows
from algorithms._trees.estimator import (
    CategoricalFeatures,
    ClassWeight,
    MaxFeatures,
    RandomState,
    TreeClassifier,
    TreeEstimator,
    TreeRegressor,
)
from algorithms._trees.features import read_features, read_training_features
from algorithms._trees.settings import thread_count, whole_number

_DEFAULT = TreeSettings()


class _GradientBoosting(TreeEstimator):
    n_estimators: int | str
    n_jobs: int | None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit from scratch."""
        self._start_fit(y)
        is_auto = isinstance(self.n_estimators, str) and self.n_estimators == "auto"
        n_rounds = 0 if is_auto else whole_number("n_estimators", self.n_estimators, 1)
        given = {key.name: getattr(self, key.name) for key in fields(TreeSettings)}
        settings, threads, seed = TreeSettings(**given), thread_count(self.n_jobs), self._seed()
        features, categories = read_training_features(self, X, self.categorical_features)
        target, task = self._read_target(y)
        n_classes = task["n_classes"]
        categorical = np.isin(np.arange(features.shape[1]), list(categories))
        boosting = Boosting(
            bin_rows(features, categorical, threads),
            target,
            settings,
            n_classes=n_classes,
            class_weight=task.get("class_weight"),
            seed=seed,
            threads=threads,
        )
        if is_auto:
            n_rounds, curves = boosting.choose_rounds(validation_folds(target, n_classes, seed))
            self.training_loss_ = curves.training if curves else np.zeros(0)
            self.validation_loss_ = curves.validation if curves else np.zeros(0)
        self.categories_, self.n_estimators_ = categories, n_rounds
        self._booster = boosting.fit(n_rounds)[0]
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the splits' gains; all zero if nothing was split."""
        check_is_fitted(self)
        return self._booster.importances()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_booster")

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        return next(self._stages(X, every=False))

    def _stages(self, X: ArrayLike, every: bool = True) -> Iterator[np.ndarray]:
        """The outputs after every round, or after the last alone."""
        check_is_fitted(self)
        sizes = range(1 if every else self.n_estimators_, self.n_estimators_ + 1)
        features = read_features(self, X, self.categories_)
        return self._booster.predict_stages(features, sizes, thread_count(self.n_jobs))


class GradientBoostingClassifier(TreeClassifier, _GradientBoosting):
    """Histogram gradient boosting of the log-loss. docs/boosting.md has the formulas.

    Parameters
    ----------
    n_estimators : int or "auto", default="auto"
        Rounds of one tree, or one for each of three or more classes. "auto" finds their number on
        rows that it holds out, then fits all the rows.
    learning_rate : float
        The share of each tree's step that is taken.
    max_leaf_nodes, max_depth, min_samples_leaf : int
        The limits on a tree. `max_depth=None` is no limit.
    max_features : {"all", "sqrt"}, int or float
        The features that are drawn for each leaf, as a count or a fraction.
    subsample : float
        Each row's chance of being in a tree's sample.
    leaf_penalty : float
        The L2 penalty on a leaf's value.
    random_splits : bool, default=False
        Try one threshold of each feature, drawn at random, in place of all.
    class_weight, categorical_features, random_state
        As in `DecisionTreeClassifier`.
    n_jobs : int, optional
        Threads for fitting and predicting; -1 is one for each processor. No result depends on it.

    Attributes
    ----------
    n_estimators_ : int
        The rounds that were fitted.
    training_loss_, validation_loss_ : ndarray
        With "auto": the loss after each round of the fits that held rows out.
    """

    def __init__(
        self,
        n_estimators: int | str = "auto",
        *,
        learning_rate: float = _DEFAULT.learning_rate,
        max_leaf_nodes: int = _DEFAULT.max_leaf_nodes,
        max_depth: int | None = None,
        min_samples_leaf: int = _DEFAULT.min_samples_leaf,
        max_features: MaxFeatures = _DEFAULT.max_features,
        subsample: float = _DEFAULT.subsample,
        leaf_penalty: float = _DEFAULT.leaf_penalty,
        random_splits: bool = False,
        class_weight: ClassWeight = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self._store(locals())

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """The probabilities after each round, as a fit of that many rounds gives them."""
        return self._stages(X)

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """The likeliest class after each round."""
        return (self.classes_[shares.argmax(axis=1)] for shares in self._stages(X))


class GradientBoostingRegressor(TreeRegressor, _GradientBoosting):
    """Histogram gradient boosting of the squared error.

    It is `GradientBoostingClassifier` less `class_weight` and `classes_`. Its curves hold the root
    mean squared error.
    """

    def __init__(
        self,
        n_estimators: int | str = "auto",
        *,
        learning_rate: float = _DEFAULT.learning_rate,
        max_leaf_nodes: int = _DEFAULT.max_leaf_nodes,
        max_depth: int | None = None,
        min_samples_leaf: int = _DEFAULT.min_samples_leaf,
        max_features: MaxFeatures = _DEFAULT.max_features,
        subsample: float = _DEFAULT.subsample,
        leaf_penalty: float = _DEFAULT.leaf_penalty,
        random_splits: bool = False,
        categorical_features: CategoricalFeatures = "from_dtype",
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self._store(locals())

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """The prediction after each round, as a fit of that many rounds gives it."""
        return (outputs[:, 0] for outputs in self._stages(X))
