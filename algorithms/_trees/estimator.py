"""What the tree estimators share: scikit-learn's conventions round one fitted `Forest`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from algorithms._trees.features import read_features, read_training_features
from algorithms._trees.fitted import Forest
from algorithms._trees.fitting import grow_forest
from algorithms._trees.outlines import Column, format_rules
from algorithms._trees.settings import whole_number

MaxFeatures = str | int | float | None
CategoricalFeatures = str | Sequence[str | int] | np.ndarray | None
ClassWeight = dict[Any, float] | str | None
RandomState = int | np.random.RandomState | None


class TreeEstimator(BaseEstimator, ABC):
    """One tree, unless a subclass says how many to grow and how they vote."""

    criterion: str
    max_depth: int | None
    min_samples_leaf: int
    max_features: MaxFeatures
    categorical_features: CategoricalFeatures
    random_state: RandomState

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit from scratch."""
        self._start_fit(y)
        growth = self._growth()
        features, categories = read_training_features(self, X, self.categorical_features)
        target, task = self._read_target(y)
        forest = grow_forest(
            features,
            target,
            criterion=self.criterion,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_samples_leaf,
            max_features="all" if self.max_features is None else self.max_features,
            categorical=np.isin(np.arange(features.shape[1]), list(categories)),
            seed=self._seed(),
            **task,
            **growth,
        )
        self.categories_, self._had_missing = categories, np.isnan(features).any(axis=0)
        self._review(forest, features, target)
        self._forest = replace(forest, in_bag=None)
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the fall in impurity; all zero if no split gains anything."""
        check_is_fitted(self)
        return self._forest.importances_grid([None], [self._forest.n_trees])[0, 0]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_forest")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _start_fit(self, y: ArrayLike | None) -> None:
        """Forget the last fit, so that one that fails leaves nothing of it."""
        for name in list(vars(self)):
            if name.endswith("_") or name in ("_forest", "_booster"):
                delattr(self, name)
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments untouched, as scikit-learn asks; `fit` checks them."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    @abstractmethod
    def _read_target(self, y: ArrayLike) -> tuple[np.ndarray, dict[str, Any]]:
        """The target as `grow_forest` takes it, and the arguments that describe the task."""

    def _growth(self) -> dict[str, Any]:
        return {"n_trees": 1, "bootstrap": False}

    def _averaging(self) -> dict[str, Any]:
        return {}

    def _review(self, forest: Forest, features: np.ndarray, target: np.ndarray) -> None:
        """Set the attributes that need the training rows. One tree has none."""

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._forest.predict(read_features(self, X, self.categories_), **self._averaging())

    def _rules(self, tree: int, max_depth: int | None, names: Sequence[str] | None) -> str:
        check_is_fitted(self)
        n_features = self._forest.n_features
        if names is None:
            names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(n_features)])
        if len(names) != n_features:
            raise ValueError(f"feature_names must have {n_features} names; it has {len(names)}.")
        outline = self._forest.outline(tree, max_depth)
        columns = [
            Column(name, self.categories_.get(i), self._had_missing[i])
            for i, name in enumerate(names)
        ]
        return format_rules(outline, columns, getattr(self, "classes_", None))

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return whole_number("random_state", self.random_state, 0)
        return int(check_random_state(self.random_state).randint(2**31 - 1))


class TreeClassifier(ClassifierMixin, TreeEstimator):
    class_weight: ClassWeight

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the largest share, the first of `classes_` among equals."""
        winners = self._outputs(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A column for each of `classes_`. Under hard voting, the shares of the votes."""
        return self._outputs(X)

    def _read_target(self, y: ArrayLike) -> tuple[np.ndarray, dict[str, Any]]:
        labels = _one_column(y, dtype=None)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)
        return codes, {"n_classes": len(self.classes_), "class_weight": weights}


class TreeRegressor(RegressorMixin, TreeEstimator):
    def predict(self, X: ArrayLike) -> np.ndarray:
        """The mean target of the row's leaf, averaged over the trees."""
        return self._outputs(X)[:, 0]

    def _read_target(self, y: ArrayLike) -> tuple[np.ndarray, dict[str, Any]]:
        return _one_column(y, dtype=np.float64), {"n_classes": 0}


def _one_column(y: ArrayLike, dtype: Any) -> np.ndarray:
    return column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)
