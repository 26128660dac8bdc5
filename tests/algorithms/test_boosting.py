"""Gradient boosting against a plain, slow version, and what must not change its result."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils.estimator_checks import check_estimator

from algorithms import GradientBoostingClassifier, GradientBoostingRegressor

pytestmark = pytest.mark.xdist_group("boosting")
WHOLE = {"max_features": "all", "subsample": 1, "random_state": 0}


def table(rows, classes, seed=0):
    """Few distinct values, so that each has a bin. The first column has telling gaps."""
    random = np.random.default_rng(seed)
    X = random.integers(25, size=(rows, 4)).astype(float)
    X[random.random(rows) < 0.2, 0] = np.nan
    y = np.nan_to_num(X[:, 0], nan=3) + X[:, 1] * (X[:, 2] > 9) + random.normal(0, 4, rows)
    return X, (y.argsort().argsort() * classes // rows if classes else y)


def best_split(X, g, h, rows, least, penalty):
    def worth(part):
        return g[part].sum() ** 2 / (h[part].sum() + penalty)

    sides = [
        (column <= value) | (np.isnan(column) & gaps_left)
        for column in X[rows].T
        for value in np.unique(column[~np.isnan(column)])
        for gaps_left in (False, True)
    ]
    pairs = [
        (rows[left], rows[~left]) for left in sides if least <= left.sum() <= len(rows) - least
    ]
    gains = [(worth(a) + worth(b) - worth(rows), a, b) for a, b in pairs]
    return max(gains, key=lambda found: found[0], default=(0, None, None))


def plain_tree(X, g, h, leaves, depth, least, penalty):
    """Each row's Newton step in a tree that always splits the leaf with the most to gain."""

    def leaf(rows, level):
        return best_split(X, g, h, rows, least, penalty) if level < depth else (0,), rows, level

    grown = [leaf(np.arange(len(X)), 0)]
    while len(grown) < leaves and max(own[0][0] for own in grown) > 0:
        (_, *halves), _, level = grown.pop(int(np.argmax([own[0][0] for own in grown])))
        grown += [leaf(rows, level + 1) for rows in halves]
    steps = np.zeros(len(X))
    for _, rows, _ in grown:
        steps[rows] = -g[rows].sum() / (h[rows].sum() + penalty)
    return steps


def plain_boosting(X, y, classes, weights, rounds, rate, *limits):
    wanted = np.eye(classes)[y][:, int(classes == 2) :] if classes else y[:, None]
    mean = np.average(wanted, axis=0, weights=weights)
    start = np.log(mean / (1 - mean) if classes == 2 else mean) if classes else mean
    scores = np.tile(start, (len(y), 1))
    link = {0: np.copy, 2: expit}.get(classes, lambda raw: softmax(raw, axis=1))
    for _ in range(rounds):
        said = link(scores)
        bend = said * (1 - said) * (classes / (classes - 1) if classes > 2 else 1) if classes else 1
        g, h = (weights[:, None] * np.broadcast_to(d, said.shape) for d in (said - wanted, bend))
        for output in range(said.shape[1]):
            scores[:, output] += rate * plain_tree(X, g[:, output], h[:, output], *limits)
    return link(scores)


@pytest.mark.parametrize(("classes", "depth"), [(0, 9), (0, 2), (2, 9), (3, 3)])
def test_it_equals_a_plain_version(classes, depth):
    X, y = table(240, classes)
    settings = {"learning_rate": 0.3, "max_leaf_nodes": 6, "max_depth": depth, **WHOLE}
    settings |= {"min_samples_leaf": 12, "leaf_penalty": 2}
    if classes:
        by_class = {0: 1.0, 1: 2.7183, 2: 1.4142}
        weights = np.array([by_class[code] for code in y])
        weighted = {code: by_class[code] for code in range(classes)}
        model = GradientBoostingClassifier(3, class_weight=weighted, **settings).fit(X, y)
        ours = model.predict_proba(X)[:, int(classes == 2) :]
    else:
        weights = np.ones(len(y))
        ours = GradientBoostingRegressor(3, **settings).fit(X, y).predict(X)[:, None]
    plain = plain_boosting(X, y, classes, weights / weights.mean(), 3, 0.3, 6, depth, 12, 2)
    np.testing.assert_allclose(ours, plain, atol=1e-4)


def test_it_equals_scikit_learn_on_mostly_zero_columns():
    random = np.random.default_rng(0)
    X = random.integers(1, 20, (600, 40)) * (random.random((600, 40)) < 0.1)
    y = X[:, :10].sum(axis=1) + random.normal(size=600)
    same = {"learning_rate": 0.2, "max_leaf_nodes": 8, "min_samples_leaf": 10}
    ours = GradientBoostingRegressor(5, leaf_penalty=1, **same, **WHOLE).fit(X, y)
    theirs = HistGradientBoostingRegressor(max_iter=5, l2_regularization=1, **same).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-3)


def test_one_split_parts_categories_in_any_order():
    codes = np.arange(900) % 30
    frame, y = pd.DataFrame({"shop": pd.Categorical(codes)}), codes % 3 == 1
    stump = GradientBoostingClassifier(1, learning_rate=1, max_leaf_nodes=2, **WHOLE)
    assert stump.fit(frame, y).score(frame, y) == 1


@pytest.mark.parametrize("random_splits", [False, True])
def test_fewer_rounds_more_threads_and_another_unit_change_nothing(random_splits):
    X, y = table(9000, 0)

    def fitted(rounds, target=y, **more):
        settings = {"random_splits": random_splits, "random_state": 1, **more}
        return GradientBoostingRegressor(rounds, **settings).fit(X, target)

    stages = list(fitted(20).staged_predict(X))
    np.testing.assert_array_equal(stages[6], fitted(7).predict(X))
    np.testing.assert_array_equal(stages[-1], fitted(20, n_jobs=2).predict(X))
    np.testing.assert_allclose(
        fitted(20, y * 1e9 + 5e9).predict(X) / 1e9 - 5, stages[-1], atol=1e-6
    )


def test_it_stops_sooner_on_noise_than_on_a_signal():
    X, y = table(600, 2)
    real, noise = (
        GradientBoostingClassifier(random_state=0).fit(X, target)
        for target in (y, np.random.default_rng(0).permutation(y))
    )
    assert noise.n_estimators_ < 15 < 40 < real.n_estimators_
    assert real.validation_loss_.min() < 0.6 * noise.validation_loss_.min()


@pytest.mark.parametrize("kind", [GradientBoostingClassifier, GradientBoostingRegressor])
def test_it_passes_scikit_learns_checks(kind):
    differs = {"check_sample_weight_equivalence_on_dense_data": "samples and leaves count rows"}
    estimator = kind(15, learning_rate=0.3, max_features="all")
    check_estimator(estimator, on_skip=None, expected_failed_checks=differs)
