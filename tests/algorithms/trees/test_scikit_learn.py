"""The estimators against scikit-learn's contract, and against its own trees."""

import numpy as np
import pytest
import sklearn
from sklearn import ensemble, tree
from sklearn.datasets import load_diabetes, load_digits, load_iris
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_class_weight_classifiers,
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from algorithms import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

ESTIMATORS = [
    DecisionTreeClassifier(),
    DecisionTreeRegressor(),
    RandomForestClassifier(10),
    RandomForestRegressor(10),
]
RECENT_PEER = pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9),
    reason="older releases of scikit-learn can split otherwise where values are missing",
)
EXPECTED_FAILURES = {
    "check_class_weight_classifiers": "Weights cannot outvote a pure leaf. For its own trees the "
    "check sets min_weight_fraction_leaf, which these lack; with larger leaves they pass it."
}


def expected_failures(estimator):
    shuffled = {"check_sample_weight_equivalence_on_dense_data": "The check shuffles the rows."}
    return EXPECTED_FAILURES | (shuffled if getattr(estimator, "bootstrap", False) else {})


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, RandomForestClassifier])
def test_the_class_weight_check_passes_with_larger_leaves(kind):
    check_class_weight_classifiers(kind.__name__, kind(min_samples_leaf=10))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(1, random_state=0))
    grid = {"randomforestclassifier__max_depth": [1, 4]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(*load_iris(return_X_y=True))
    assert search.best_params_ == {"randomforestclassifier__max_depth": 4}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("gaps", [0, pytest.param(0.15, marks=RECENT_PEER)])
@pytest.mark.parametrize(
    ("n_classes", "settings"),
    [
        (0, {"criterion": "squared_error"}),
        (2, {"criterion": "gini"}),
        (2, {"criterion": "entropy"}),
        (2, {"criterion": "entropy", "class_weight": {0: 3.0, 1: 1.0}}),
        (4, {"criterion": "gini"}),
        (4, {"criterion": "entropy"}),
        (4, {"criterion": "gini", "class_weight": "balanced"}),
    ],
)
def test_a_tree_without_ties_is_scikit_learn_s_tree(n_classes, settings, gaps):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4)).astype(np.float32)
    y = X @ [1, 0.8, 0.6, 0] + 1.5 * rng.normal(size=len(X))
    y = np.digitize(y, np.linspace(-0.5, 1.5, n_classes - 1)) if n_classes else y
    X[rng.random(X.shape) < gaps] = np.nan
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    ours, theirs = (
        made(max_depth=4, min_samples_leaf=40, random_state=0, **settings).fit(X, y)
        for made in (kind, getattr(tree, kind.__name__))
    )
    method = "predict_proba" if n_classes else "predict"
    np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-12)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())


@pytest.mark.parametrize(
    ("kind", "load", "settings", "allowance"),
    [
        (RandomForestClassifier, load_digits, {"criterion": "gini"}, 0.01),
        (RandomForestRegressor, load_diabetes, {"max_features": 3}, 0.03),
    ],
)
def test_a_forest_scores_like_scikit_learn_s(kind, load, settings, allowance):
    X, y = load(return_X_y=True)
    splits = ShuffleSplit(4, test_size=0.35, random_state=0)
    ours, theirs = (
        cross_val_score(made(60, random_state=0, **settings), X, y, cv=splits).mean()
        for made in (kind, getattr(ensemble, kind.__name__))
    )
    assert ours == pytest.approx(theirs, abs=allowance)
