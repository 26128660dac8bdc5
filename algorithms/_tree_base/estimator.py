"""The base classes of all the tree, forest and boosting estimators."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from algorithms._tree_base.features import read_features, read_training_features
from algorithms._tree_base.validation import check_integer
from algorithms._weights import weighted_rows

MaxFeatures = str | int | float | None
CategoricalFeatures = str | Sequence[str | int] | np.ndarray | None
ClassWeight = dict[Any, float] | str | None
RandomState = int | np.random.RandomState | None


@dataclass(frozen=True)
class TrainingSet:
    """The arguments of `fit`, checked and converted to the arrays that both engines take."""

    X: np.ndarray  # floats, with NaN for missing values and codes for categories
    categorical: np.ndarray  # a boolean for each feature
    y: np.ndarray  # class codes, or numbers
    n_classes: int = 0  # 0 for regression
    class_weight: np.ndarray | None = None  # by class code
    sample_weight: np.ndarray | None = None  # all above 0


class TreeEstimator(BaseEstimator, ABC):
    """scikit-learn's conventions around a fitted model that is made of trees.

    An engine supplies `_fit` and `_predict_outputs`. `TreeClassifier` or `TreeRegressor` reads the
    target, and turns the outputs into predictions.
    """

    categorical_features: CategoricalFeatures
    random_state: RandomState
    _model_attribute: ClassVar[str]  # where `_fit` keeps the fitted model

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit from scratch, and return the estimator. Rows of weight 0 are left out."""
        self._forget_fit()
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        features, self.categories_ = read_training_features(self, X, self.categorical_features)
        categorical = np.isin(np.arange(features.shape[1]), list(self.categories_))
        training = self._training_set(features, categorical, y)
        check_consistent_length(features, training.y)
        features, target, weights = weighted_rows(features, training.y, sample_weight)
        self._fit(replace(training, X=features, y=target, sample_weight=weights), self._seed())
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, self._model_attribute)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @abstractmethod
    def _training_set(self, X: np.ndarray, categorical: np.ndarray, y: ArrayLike) -> TrainingSet:
        """Check the target, and return it together with the features."""

    @abstractmethod
    def _fit(self, training: TrainingSet, seed: int) -> None:
        """Check the settings, fit the model and keep it."""

    @abstractmethod
    def _predict_outputs(self, X: ArrayLike) -> np.ndarray:
        """Return probabilities of shape (rows, classes), or numbers of shape (rows, 1)."""

    def _read_features(self, X: ArrayLike) -> np.ndarray:
        """Return new rows in the form of `TrainingSet.X`."""
        check_is_fitted(self)
        return read_features(self, X, self.categories_)

    def _forget_fit(self) -> None:
        """Delete the last fit, so that it cannot answer for one that fails."""
        for name in list(vars(self)):
            if name.endswith("_") or name == self._model_attribute:
                delattr(self, name)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return check_integer("random_state", self.random_state, 0)
        return int(check_random_state(self.random_state).randint(2**31 - 1))


class TreeClassifier(ClassifierMixin, TreeEstimator):
    """A TreeEstimator whose target is a class."""

    class_weight: ClassWeight

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the most probable class, the first of `classes_` among equals."""
        codes = self._predict_outputs(X).argmax(axis=1)
        return self.classes_[codes]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the probability of each of `classes_`; under hard voting, its share of votes."""
        return self._predict_outputs(X)

    def _training_set(self, X: np.ndarray, categorical: np.ndarray, y: ArrayLike) -> TrainingSet:
        labels = _one_column(y, dtype=None)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)
        return TrainingSet(X, categorical, codes, len(self.classes_), weights)


class TreeRegressor(RegressorMixin, TreeEstimator):
    """A TreeEstimator whose target is a number."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the predicted number for each row."""
        return self._predict_outputs(X)[:, 0]

    def _training_set(self, X: np.ndarray, categorical: np.ndarray, y: ArrayLike) -> TrainingSet:
        return TrainingSet(X, categorical, _one_column(y, dtype=np.float64))


def _one_column(y: ArrayLike, dtype: Any) -> np.ndarray:
    return column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)
