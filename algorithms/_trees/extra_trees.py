"""The extra trees estimators."""

from algorithms._tree_base.estimator import (
    CategoricalFeatures,
    ClassWeight,
    MaxFeatures,
    RandomState,
)
from algorithms._trees.forest import RandomForestClassifier, RandomForestRegressor


class ExtraTreesClassifier(RandomForestClassifier):
    """Classification trees that try one random cut of each drawn feature.

    The parameters and attributes are those of `RandomForestClassifier`, with `bootstrap=False` by
    default: every tree grows on all the rows.
    """

    _random_splits = True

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
        bootstrap: bool = False,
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


class ExtraTreesRegressor(RandomForestRegressor):
    """The mean of regression trees that try one random cut of each drawn feature.

    The parameters and attributes are those of `RandomForestRegressor`, with `bootstrap=False` and
    `max_features="all"` by default.
    """

    _random_splits = True

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "mse",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: MaxFeatures = "all",
        categorical_features: CategoricalFeatures = "from_dtype",
        bootstrap: bool = False,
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
