"""What the estimators add to scikit-learn's contract."""

import os
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score

from algorithms import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from algorithms._tree_base.validation import features_per_node, thread_count

IRIS = load_iris(return_X_y=True)


@pytest.fixture
def fruit():
    frame = pd.DataFrame(
        {
            "colour": ["red", "green", "yellow", None, "blue", "blue", "orange", "orange", "blue"],
            "grams": [10, 10, 10, 10, 10, 10, 10, 90, 90],
        }
    )
    return frame, ["eat"] * 4 + ["leave"] * 3 + ["cook"] * 2


def test_rules_use_the_user_s_names(fruit):
    model = DecisionTreeClassifier(criterion="gini").fit(*fruit)
    assert model.rules().splitlines() == [
        "if colour in {green, red, yellow} or missing:",
        "    eat (100% of 4 rows)",
        "else:",
        "    if grams <= 50:",
        "        leave (100% of 3 rows)",
        "    else:",
        "        cook (100% of 2 rows)",
    ]
    assert model.rules(max_depth=1).splitlines()[-1] == "    leave (60% of 5 rows)"


def test_rules_of_a_regression_tree_and_of_a_forest_s_tree():
    model = DecisionTreeRegressor().fit([[1], [2], [np.nan]], [1.5, 1.5, 4])
    assert model.rules() == "if x0 is present:\n    1.5 (2 rows)\nelse:\n    4 (1 row)"
    assert model.rules(feature_names=["age"]).startswith("if age is")
    with pytest.raises(ValueError, match="must have 1 names"):
        model.rules(feature_names=["age", "height"])
    forest = RandomForestClassifier(2, random_state=0).fit(*IRIS)
    assert forest.rules(0) != forest.rules(1)
    with pytest.raises(ValueError, match="tree must be below 2"):
        forest.rules(2)


@pytest.mark.parametrize("marked", ["from_dtype", ["colour"], [0], [True, False]])
@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_category_columns_are_found_and_read_by_label(fruit, marked, dtype):
    frame, y = fruit
    frame = frame.astype({"colour": dtype})
    before = frame.copy()
    model = DecisionTreeClassifier(criterion="gini", categorical_features=marked).fit(frame, y)
    pd.testing.assert_frame_equal(frame, before)
    assert model.categories_[0].tolist() == ["blue", "green", "orange", "red", "yellow"]
    colours = pd.Categorical(["red", "purple", None], categories=["red", "purple"])
    new_rows = pd.DataFrame({"colour": colours, "grams": 10})
    assert model.predict(new_rows).tolist() == ["eat", "leave", "eat"]
    assert pickle.loads(pickle.dumps(model)).predict(frame).tolist() == y


@pytest.mark.parametrize("X", [np.array([[10.0], [500], [-3]]), [[1], ["b"], [2.5]]])
def test_a_marked_column_of_an_array_or_list_is_split_by_sets(X):
    model = DecisionTreeClassifier(max_depth=1, categorical_features=[0]).fit(X, [1, 0, 0])
    assert model.predict(X).tolist() == [1, 0, 0]


def test_too_many_categories_are_refused_by_name():
    frame = pd.DataFrame({"customer": [f"c{i}" for i in range(256)]})
    with pytest.raises(ValueError, match="'customer' has 256 categories"):
        DecisionTreeRegressor().fit(frame, np.arange(256))


def test_out_of_bag_shares_tend_to_one_over_e():
    shares = RandomForestRegressor(200, max_depth=1, random_state=0).fit(*IRIS).oob_shares_
    assert shares.shape == (200,)
    assert shares.mean() == pytest.approx(np.exp(-1), abs=0.01)


def test_rows_with_no_out_of_bag_vote_are_left_out_of_the_score():
    X, y = IRIS
    classifier = RandomForestClassifier(2, oob_score=True, random_state=0).fit(X, y)
    shares = classifier.oob_decision_function_
    voted = ~np.isnan(shares).any(axis=1)
    assert 0.4 < voted.mean() < 0.8
    assert classifier.oob_score_ == np.mean(shares[voted].argmax(axis=1) == y[voted]) > 0.85

    X, y = load_diabetes(return_X_y=True)
    regressor = RandomForestRegressor(5, oob_score=True, random_state=0).fit(X, y)
    voted = ~np.isnan(regressor.oob_prediction_)
    assert regressor.oob_score_ == r2_score(y[voted], regressor.oob_prediction_[voted])
    assert regressor.oob_score_ < regressor.score(X, y) - 0.4


def test_no_out_of_bag_row_at_all_warns():
    with pytest.warns(UserWarning, match="No tree left a row out"):
        assert np.isnan(RandomForestRegressor(oob_score=True).fit([[0]], [1]).oob_score_)


def test_hard_voting_is_a_majority_and_a_tie_goes_to_the_first_class():
    X, y = IRIS[0][:, :2], np.array(["c", "b", "a"])[IRIS[1]]
    model = RandomForestClassifier(2, max_depth=2, voting="hard", random_state=0).fit(X, y)
    votes = model.predict_proba(X) * 2
    tied = votes.max(axis=1) == 1
    assert tied.any() and set(votes.ravel()) == {0, 1, 2}
    assert model.predict(X[tied]).tolist() == [min(model.classes_[row == 1]) for row in votes[tied]]


def test_fitting_again_starts_afresh(fruit):
    model = RandomForestClassifier(5, oob_score=True, random_state=3).fit(*fruit)
    model.set_params(oob_score=False).fit(*IRIS)
    fresh = RandomForestClassifier(5, random_state=3, n_jobs=-1).fit(*IRIS)
    assert vars(model).keys() == vars(fresh).keys()
    np.testing.assert_array_equal(model.predict_proba(IRIS[0]), fresh.predict_proba(IRIS[0]))
    with pytest.raises(ValueError, match="max_depth"):
        model.set_params(max_depth=0).fit(*IRIS)
    with pytest.raises(NotFittedError):
        model.predict(IRIS[0])


def test_random_state_decides_the_forest():
    def shares(random_state):
        return RandomForestClassifier(9, random_state=random_state).fit(*IRIS).oob_shares_.tolist()

    assert shares(1) == shares(1) != shares(2)
    assert shares(np.random.RandomState(1)) == shares(np.random.RandomState(1))
    assert shares(None) != shares(None)


@pytest.mark.parametrize(
    ("setting", "n_classes", "count"),
    [("auto", 2, 10), ("auto", 0, 33), ("sqrt", 0, 10), ("all", 2, 100)]
    + [(value, 2, count) for value, count in [(1, 1), (1.0, 100), (0.29, 29), (0.001, 1)]],
)
def test_features_drawn_of_100(setting, n_classes, count):
    assert features_per_node(setting, 100, n_classes) == count


def test_n_jobs_counts_back_from_the_processors(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert [thread_count(n_jobs) for n_jobs in (None, 3, -1, -2, -20)] == [1, 3, 8, 7, 1]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0),
        ("criterion", "mse"),
        ("max_depth", 2.5),
        ("min_samples_leaf", 0.1),
        ("max_features", 5),
        ("max_features", 1.5),
        ("max_features", "half"),
        ("voting", "majority"),
        ("class_weight", "equal"),
        ("categorical_features", "petal"),
        ("categorical_features", ["petal"]),
        ("categorical_features", [4]),
        ("categorical_features", [True]),
        ("bootstrap", "no"),
        ("bootstrap", False),
        ("n_jobs", 0),
        ("random_state", -1),
    ],
)
def test_a_wrong_setting_is_named_when_fitting(name, value):
    with pytest.raises(ValueError, match=name):
        RandomForestClassifier(oob_score=True).set_params(**{name: value}).fit(*IRIS)
