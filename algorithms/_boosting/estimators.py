"""The gradient boosting estimators."""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from algorithms._boosting.dataset import bin_rows
from algorithms._boosting.fitting import Trainer
from algorithms._boosting.settings import TreeSettings
from algorithms._boosting.stopping import validation_folds
from algorithms._objectives import Objective, checked_objective
from algorithms._tree_base.estimator import (
    CategoricalFeatures,
    ClassWeight,
    MaxFeatures,
    RandomState,
    TrainingSet,
    TreeClassifier,
    TreeEstimator,
    TreeRegressor,
)
from algorithms._tree_base.validation import check_integer, thread_count

_DEFAULT = TreeSettings()


class _GradientBoosting(TreeEstimator):
    """What the two gradient boosting estimators share."""

    n_estimators: int | str
    n_jobs: int | None
    _model_attribute = "_booster"

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the splits' gains; all zero if nothing was split."""
        check_is_fitted(self)
        return self._booster.importances()

    def _fit(self, training: TrainingSet, seed: int) -> None:
        settings = TreeSettings(
            **{field.name: getattr(self, field.name) for field in fields(TreeSettings)}
        )
        threads = thread_count(self.n_jobs)
        trainer = Trainer(
            bin_rows(training.X, training.categorical, threads),
            training.y,
            settings,
            n_classes=training.n_classes,
            class_weight=training.class_weight,
            sample_weight=training.sample_weight,
            objective=self._objective(training.y),
            seed=seed,
            threads=threads,
        )
        if isinstance(self.n_estimators, str) and self.n_estimators == "auto":
            folds = validation_folds(training.y, training.n_classes, seed)
            self.n_estimators_, curves = trainer.choose_rounds(folds)
            self.training_loss_ = curves.training if curves else np.zeros(0)
            self.validation_loss_ = curves.validation if curves else np.zeros(0)
        else:
            self.n_estimators_ = check_integer("n_estimators", self.n_estimators, 1)
        self._booster, _ = trainer.fit(self.n_estimators_)

    def _objective(self, y: np.ndarray) -> Objective | None:
        return None

    def _predict_outputs(self, X: ArrayLike) -> np.ndarray:
        features = self._read_features(X)
        return self._booster.predict(features, thread_count(self.n_jobs))

    def _staged_outputs(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield what `_predict_outputs` would return after each round."""
        features = self._read_features(X)
        sizes = range(1, self.n_estimators_ + 1)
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
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.subsample = subsample
        self.leaf_penalty = leaf_penalty
        self.random_splits = random_splits
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield the probabilities after each round, as a fit of that many rounds gives them."""
        return self._staged_outputs(X)

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield the most probable class after each round."""
        return (self.classes_[outputs.argmax(axis=1)] for outputs in self._staged_outputs(X))


class GradientBoostingRegressor(TreeRegressor, _GradientBoosting):
    """Histogram gradient boosting for a numeric target.

    It is `GradientBoostingClassifier` less `class_weight` and `classes_`, and with the `loss`,
    `power` and `quantile` of `LinearRegression`. The curves of the squared error hold its root.
    """

    loss, power, quantile = "squared_error", 1.5, 0.5  # for an estimator that 1.1.0 pickled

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
        loss: str = "squared_error",
        power: float = 1.5,
        quantile: float = 0.5,
        categorical_features: CategoricalFeatures = "from_dtype",
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.subsample = subsample
        self.leaf_penalty = leaf_penalty
        self.random_splits = random_splits
        self.loss = loss
        self.power = power
        self.quantile = quantile
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield the prediction after each round, as a fit of that many rounds gives it."""
        return (outputs[:, 0] for outputs in self._staged_outputs(X))

    def _objective(self, y: np.ndarray) -> Objective:
        return checked_objective(self.loss, self.power, self.quantile, y)
