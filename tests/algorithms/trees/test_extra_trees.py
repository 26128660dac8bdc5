"""Every node of an extra tree against its definition."""

import numpy as np
import pytest
from scipy.stats import kstest

from tests.algorithms.trees import oracle
from tests.algorithms.trees.cases import as_matrix, grow, random_case


def best_gain(settings, X, y, weights, key):
    """None if no feature's random cut is allowed."""
    gains = []
    for drawn, feature in enumerate(oracle.feature_order(key, X.shape[1])):
        if gains and drawn >= settings["max_features"]:
            break
        cut_key = oracle.split_mix(key, 2 + X.shape[1] + feature)
        left = oracle.random_division(X[:, feature], settings["categorical"][feature], cut_key)
        if min(left.sum(), (~left).sum()) >= settings["min_samples_leaf"]:
            gains.append(oracle.gain(y, weights, settings["criterion"], left))
    return max(gains, default=None)


def audit(node, settings, X, y, draws, key, depth=0):
    class_weight = settings["class_weight"]
    weights = draws * (1.0 if class_weight is None else class_weight[y])
    assert node["rows"] == draws.sum()
    may_split = len(set(y)) > 1 and depth != settings["max_depth"]
    best = best_gain(settings, X, y, weights, key) if may_split else None
    assert ("feature" in node) == (best is not None)
    if best is None:
        return
    column = X[:, node["feature"]]
    left = np.array([oracle.goes_left(node, value) for value in column])
    assert oracle.gain(y, weights, settings["criterion"], left) == pytest.approx(best, abs=1e-9)
    if not np.isnan(column).any():
        assert node["missing_left"] == (draws[left].sum() > draws[~left].sum())
    for index, (name, side) in enumerate([("left", left), ("right", ~left)]):
        child_key = oracle.split_mix(key, index)
        audit(node[name], settings, X[side], y[side], draws[side], child_key, depth + 1)


@pytest.mark.parametrize("seed", range(30))
def test_every_node_takes_the_best_of_its_random_cuts(seed):
    case = random_case(seed, 50, copies=2)
    draws = oracle.sample_draws(seed, 1, 50) if case.settings["bootstrap"] else np.ones(50, int)
    drawn, root_key = draws > 0, oracle.split_mix(oracle.split_mix(seed, 1), 1)
    outline = case.grow(random_splits=True).export_tree(1, None)
    audit(outline, case.settings, case.X[drawn], case.y[drawn], draws[drawn], root_key)


def test_thresholds_are_uniform_between_the_values_not_the_ranks():
    forest = grow([2, 2.1, 2.2, 12], [0, 1, 0, 1], random_splits=True, n_trees=300, max_depth=1)
    thresholds = [forest.export_tree(tree)["threshold"] for tree in range(300)]
    assert kstest(thresholds, "uniform", (2, 10)).pvalue > 0.01


def test_extreme_and_adjacent_values_are_told_apart():
    largest = np.finfo(float).max
    values = [-np.inf, -largest, 1.0, np.nextafter(1, 2), largest, np.inf, np.nan]
    y = [0, 1, 0, 1, 0, 1, 0]
    forest = grow(values, y, random_splits=True, n_trees=20)
    assert forest.predict(as_matrix(values))[:, 1].tolist() == y
