"""The decision tree estimators."""

from collections.abc import Sequence

from sklearn.utils.validation import check_is_fitted

from algorithms._tree_base.estimator import (
    CategoricalFeatures,
    ClassWeight,
    MaxFeatures,
    RandomState,
    TreeClassifier,
    TreeRegressor,
)
from algorithms._trees.estimator import ForestEstimator


class _DecisionTree(ForestEstimator):
    """What the two decision trees share."""

    def rules(
        self, *, max_depth: int | None = None, feature_names: Sequence[str] | None = None
    ) -> str:
        """Return the tree as nested if/else lines, cut at `max_depth`."""
        return self._rules(0, max_depth, feature_names)

    def get_depth(self) -> int:
        """Return the most splits on the way from the root to a leaf."""
        check_is_fitted(self)
        return self._forest.depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        check_is_fitted(self)
        return (int(self._forest.batches[0].tree_size[0]) + 1) // 2


class DecisionTreeClassifier(TreeClassifier, _DecisionTree):
    """A classification tree with exact binary splits, which takes missing values and categories.

    Parameters
    ----------
    criterion : {"entropy", "gini"}, default="entropy"
    max_depth : int, optional
    min_samples_leaf : int, default=1
        The fewest distinct rows in a leaf.
    max_features : {"all", "auto", "sqrt"}, int or float, default="all"
        The features drawn at each node: a count, or a fraction of them. None is "all". "auto" is
        the square root for classes and a third for numbers.
    class_weight : dict or "balanced", optional
        How much each class's rows count, in the choice of splits and in the class shares.
    categorical_features : "from_dtype", None or list, default="from_dtype"
        The columns to split by sets of categories: names, positions or a boolean for each column.
        "from_dtype" takes a pandas DataFrame's category and text columns.
    random_state : int, RandomState or None, default=None
        Seeds the feature draws, whose order also settles ties between features.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    categories_ : dict
        By the position of each category column, the labels seen in it.
    feature_importances_ : ndarray of shape (n_features_in_,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns of X have string names.
    """

    def __init__(
        self,
        *,
        criterion: str = "entropy",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: MaxFeatures = "all",
        class_weight: ClassWeight = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        random_state: RandomState = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.random_state = random_state


class DecisionTreeRegressor(TreeRegressor, _DecisionTree):
    """A regression tree, whose leaves predict their mean.

    The parameters and attributes are those of `DecisionTreeClassifier`, less `class_weight` and
    `classes_`. The only `criterion` is "mse", also spelled "squared_error".
    """

    def __init__(
        self,
        *,
        criterion: str = "mse",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: MaxFeatures = "all",
        categorical_features: CategoricalFeatures = "from_dtype",
        random_state: RandomState = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.categorical_features = categorical_features
        self.random_state = random_state
