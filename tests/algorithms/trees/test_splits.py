"""Every node of a grown tree against a brute-force search, and against published splits."""

import numpy as np
import pandas as pd
import pytest

from tests.algorithms.trees import oracle
from tests.algorithms.trees.cases import as_matrix, grow, random_case


def divisions(settings, feature, column, y, draws):
    if not settings["categorical"][feature]:
        return oracle.numeric_divisions(column)
    labels = np.unique(y) if settings["n_classes"] else []
    if len(labels) <= 2 and settings["min_samples_leaf"] == 1:
        return oracle.all_set_divisions(column)
    targets = [y == label for label in (labels if len(labels) > 2 else labels[1:])]
    return oracle.ordered_set_divisions(column, targets or [y], draws)


def best_gain(settings, X, y, draws, weights, key):
    """None if no feature offers a split."""
    gains = []
    for drawn, feature in enumerate(oracle.feature_order(key, X.shape[1])):
        if gains and drawn >= settings["max_features"]:
            break
        for left in divisions(settings, feature, X[:, feature], y, draws):
            if min(left.sum(), (~left).sum()) >= settings["min_samples_leaf"]:
                gains.append(oracle.gain(y, weights, settings["criterion"], left))
    return max(gains, default=None)


def audit(node, settings, X, y, draws, key, depth=0):
    class_weight = settings["class_weight"]
    weights = draws * (1.0 if class_weight is None else class_weight[y])
    assert node["rows"] == draws.sum()
    assert node["value"] == pytest.approx(oracle.node_value(y, weights, settings["n_classes"]))
    may_split = len(set(y)) > 1 and depth != settings["max_depth"]
    best = best_gain(settings, X, y, draws, weights, key) if may_split else None
    assert ("feature" in node) == (best is not None)
    if best is None:
        return

    column = X[:, node["feature"]]
    left = np.array([oracle.goes_left(node, value) for value in column])
    assert oracle.gain(y, weights, settings["criterion"], left) == pytest.approx(best, abs=1e-9)
    left_is_larger = draws[left].sum() > draws[~left].sum()
    if "categories" in node:
        assert not left_is_larger
        assert set(node["categories"]) <= set(column)
    elif node["threshold"] is not None:
        middle = (np.nanmax(column[left]) + np.nanmin(column[~left])) / 2
        assert node["threshold"] == pytest.approx(middle)
    if not np.isnan(column).any():
        assert node["missing_left"] == left_is_larger
    for index, (name, side) in enumerate([("left", left), ("right", ~left)]):
        child_key = oracle.split_mix(key, index)
        audit(node[name], settings, X[side], y[side], draws[side], child_key, depth + 1)


@pytest.mark.parametrize("seed", range(60))
def test_every_node_takes_the_best_split_of_its_drawn_features(seed):
    case = random_case(seed, 70)
    draws = oracle.sample_draws(seed, 1, 70) if case.settings["bootstrap"] else np.ones(70, int)
    drawn, root_key = draws > 0, oracle.split_mix(oracle.split_mix(seed, 1), 1)
    outline = case.grow().export_tree(1, None)
    audit(outline, case.settings, case.X[drawn], case.y[drawn], draws[drawn], root_key)


@pytest.mark.parametrize(
    ("columns", "feature", "threshold", "bits"),
    [
        (["密度"], "密度", 0.3815, 0.262),
        (["纹理"], "纹理", None, 0.337),
        (
            ["色泽", "根蒂", "敲声", "纹理", "脐部", "触感", "密度", "含糖率"],
            "含糖率",
            0.126,
            0.349,
        ),
    ],
)
def test_published_watermelon_gains(public_data, columns, feature, threshold, bits):
    melons = pd.read_csv(public_data / "watermelon3_0_utf8bom.csv", encoding="utf-8-sig")
    categorical = np.array([name not in ("密度", "含糖率") for name in columns])
    X = melons[columns].apply(lambda c: c if c.dtype == float else pd.factorize(c)[0])
    forest = grow(X, pd.factorize(melons["好瓜"])[0], criterion="entropy", categorical=categorical)
    root = forest.export_tree()
    assert columns[root["feature"]] == feature
    assert root.get("threshold") == pytest.approx(threshold)
    assert forest.batches[0].gain[0] / 17 == pytest.approx(bits, abs=5e-4)


def test_equal_cuts_of_a_feature_go_to_the_lowest():
    assert grow([0, 1, 2, 3], [0, 1, 1, 0]).export_tree()["threshold"] == 0.5


@pytest.mark.parametrize(("n_classes", "criterion"), [(0, "mse"), (2, "gini"), (3, "entropy")])
def test_equal_features_go_to_the_one_drawn_first(n_classes, criterion):
    column = np.arange(9.0)
    X, y = (
        np.column_stack([column, -column, column]),
        [0, 1, 0, 1, 1, 1, 1, 1, max(n_classes - 1, 1)],
    )
    forest = grow(X, y, n_classes=n_classes, criterion=criterion, n_trees=12)
    for tree in range(12):
        first = oracle.feature_order(oracle.split_mix(oracle.split_mix(0, tree), 1), 3)[0]
        assert forest.export_tree(tree)["feature"] == first


def test_a_split_that_gains_nothing_is_made_so_that_xor_is_learned():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert grow(X, y).predict(as_matrix(X)).argmax(axis=1).tolist() == y


def test_being_missing_can_itself_be_the_split():
    forest = grow([1, 2, np.nan, np.nan], [0, 0, 1, 1])
    assert forest.predict(as_matrix([1e300, np.inf, np.nan]))[:, 1].tolist() == [0, 0, 1]


@pytest.mark.parametrize("larger", [0, 1])
def test_an_unseen_category_or_missing_value_goes_to_the_larger_side(larger):
    forest = grow([3, 3, 3, 9], [larger] * 3 + [1 - larger], categorical=np.array([True]))
    unseen = as_matrix([4, -1, 9.5, 255, 1e30, np.nan])
    assert (forest.predict(unseen)[:, larger] == 1).all()


def test_all_255_categories_and_many_classes():
    codes = np.append(np.arange(255.0), np.nan)
    y = np.arange(256) * 7 % 40
    forest = grow(codes, y, n_classes=40, categorical=np.array([True]))
    assert (forest.predict(as_matrix(codes)).argmax(axis=1) == y).all()


def test_a_class_of_weight_zero_is_as_good_as_absent():
    case = random_case(3, 200)
    how = {"class_weight": np.array([1, 0, 1, 1, 1]), "bootstrap": True}
    kept = case.y != 1
    without = grow(case.X[kept], case.y[kept], **{**case.settings, **how, "class_weight": None})
    np.testing.assert_array_equal(case.grow(**how).predict(case.X), without.predict(case.X))
