"""The base class of the estimators that hold a `Forest`, which may be of one tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from algorithms._tree_base.estimator import MaxFeatures, TrainingSet, TreeEstimator
from algorithms._trees.export import Column, format_rules
from algorithms._trees.fitted import Forest
from algorithms._trees.fitting import grow_forest


class ForestEstimator(TreeEstimator):
    """An estimator of one tree, unless a subclass says how many to grow and how they vote."""

    criterion: str
    max_depth: int | None
    min_samples_leaf: int
    max_features: MaxFeatures
    _model_attribute = "_forest"

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the decrease in impurity; all zero if no split gains anything."""
        check_is_fitted(self)
        return self._forest.importances_grid([None], [self._forest.n_trees])[0, 0]

    def _fit(self, training: TrainingSet, seed: int) -> None:
        forest = grow_forest(
            training.X,
            training.y,
            n_classes=training.n_classes,
            class_weight=training.class_weight,
            sample_weight=training.sample_weight,
            categorical=training.categorical,
            criterion=self.criterion,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_samples_leaf,
            max_features="all" if self.max_features is None else self.max_features,
            seed=seed,
            **self._grow_options(),
        )
        self._had_missing = np.isnan(training.X).any(axis=0)
        self._set_oob_attributes(forest, training)
        self._forest = replace(forest, in_bag=None)

    def _predict_outputs(self, X: ArrayLike) -> np.ndarray:
        features = self._read_features(X)
        return self._forest.predict(features, **self._predict_options())

    def _grow_options(self) -> dict[str, Any]:
        """Return the arguments of `grow_forest` in which a forest differs from one tree."""
        return {"n_trees": 1, "bootstrap": False}

    def _predict_options(self) -> dict[str, Any]:
        """Return the keyword arguments of `Forest.predict`."""
        return {}

    def _set_oob_attributes(self, forest: Forest, training: TrainingSet) -> None:
        """Set the out-of-bag attributes. One tree has none."""

    def _rules(self, tree: int, max_depth: int | None, names: Sequence[str] | None) -> str:
        check_is_fitted(self)
        n_features = self._forest.n_features
        if names is None:
            names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(n_features)])
        if len(names) != n_features:
            raise ValueError(f"feature_names must have {n_features} names; it has {len(names)}.")
        root = self._forest.export_tree(tree, max_depth)
        columns = [
            Column(name, self.categories_.get(i), self._had_missing[i])
            for i, name in enumerate(names)
        ]
        return format_rules(root, columns, getattr(self, "classes_", None))
