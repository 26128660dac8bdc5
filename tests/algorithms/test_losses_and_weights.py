"""Losses, row weights, monotone effects and Shapley values, against independent references."""

from itertools import combinations
from math import factorial

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingRegressor

import algorithms
from algorithms._boosting import storage
from algorithms._boosting.branches import as_branches
from algorithms._boosting.dataset import bin_rows
from algorithms._boosting.fitting import Trainer
from algorithms._boosting.settings import TreeSettings
from algorithms._objectives import OBJECTIVES

FAMILIES = {
    "squared_error": sm.families.Gaussian(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
    "tweedie": sm.families.Tweedie(var_power=1.5),
}


def amounts(loss, rows=600, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    mean = np.exp(0.5 * X[:, 0] - 0.3 * X[:, 1])
    y = random.poisson(mean) if loss in ("poisson", "tweedie") else random.gamma(2, mean / 2)
    return X, y.astype(float), random.integers(1, 4, rows)


@pytest.mark.parametrize("loss", FAMILIES)
def test_unpenalised_coefficients_equal_statsmodels(loss):
    X, y, weights = amounts(loss)
    ours = algorithms.LinearRegression(C=0, loss=loss).fit(X, y, sample_weight=weights)
    theirs = sm.GLM(y, sm.add_constant(X), FAMILIES[loss], var_weights=weights).fit(tol=1e-13)
    np.testing.assert_allclose([ours.intercept_, *ours.coef_], theirs.params, atol=1e-6)


def test_a_linear_quantile_is_near_that_of_statsmodels():
    X, y, _ = amounts("gamma")
    ours = algorithms.LinearRegression(C=0, loss="quantile", quantile=0.8).fit(X, y)
    theirs = sm.QuantReg(y, sm.add_constant(X)).fit(q=0.8).predict()
    losses = [metrics.mean_pinball_loss(y, said, alpha=0.8) for said in (ours.predict(X), theirs)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)


@pytest.mark.parametrize(
    "estimator",
    [
        algorithms.LinearRegression(C=0),
        algorithms.LogisticRegression(C=0),
        algorithms.DecisionTreeRegressor(max_depth=4, random_state=0),
        algorithms.DecisionTreeClassifier(max_depth=4, random_state=0),
        algorithms.RandomForestClassifier(5, max_depth=3, random_state=0),
        algorithms.ExtraTreesRegressor(5, max_depth=3, random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_whole_weights_equal_repeated_rows(estimator):
    X, y, weights = amounts("gamma", 200)
    weights[::7] = 0
    is_classifier = hasattr(estimator, "predict_proba")
    y, predict = (y > 1, "predict_proba") if is_classifier else (y, "predict")
    weighted = getattr(estimator.fit(X, y, sample_weight=weights), predict)(X)
    repeated = getattr(estimator.fit(X.repeat(weights, 0), y.repeat(weights)), predict)(X)
    np.testing.assert_allclose(weighted, repeated, atol=1e-6)


@pytest.mark.parametrize("kind", ["RandomForestRegressor", "GradientBoostingRegressor"])
def test_fractional_weights_move_the_mean(kind):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(3000, 1)), random.integers(0, 2, 3000).astype(float)
    model = getattr(algorithms, kind)(50, min_samples_leaf=200, random_state=0)
    assert model.fit(X, y, 0.3 + 0.6 * y).predict(X).mean() == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(
    ("loss", "measure"),
    [
        ("poisson", metrics.mean_poisson_deviance),
        ("gamma", metrics.mean_gamma_deviance),
        ("absolute_error", metrics.mean_absolute_error),
        ("quantile", lambda y, said: metrics.mean_pinball_loss(y, said, alpha=0.8)),
    ],
)
def test_a_boosters_loss_is_as_low_as_scikit_learns(loss, measure):
    (X, y, _), (new, truth, _) = amounts(loss, 3000), amounts(loss, 3000, seed=1)
    shared = {"loss": loss, "quantile": 0.8, "max_leaf_nodes": 6, "random_state": 0}
    ours = algorithms.GradientBoostingRegressor(min_samples_leaf=20, **shared).fit(X, y)
    theirs = HistGradientBoostingRegressor(early_stopping=True, **shared).fit(X, y)
    assert measure(truth, ours.predict(new)) < 1.02 * measure(truth, theirs.predict(new))


@pytest.mark.parametrize("loss", ["squared_error", "poisson", "quantile", "classes"])
@pytest.mark.parametrize("seed", range(3))
def test_a_monotone_booster_never_goes_the_wrong_way(loss, seed):
    X, y, _ = amounts("poisson", seed=seed)
    y = y + 2 * (np.sin(4 * X[:, 0]) > 0)
    X[::9, 1] = np.nan
    task = (
        {"n_classes": 2} if loss == "classes" else {"n_classes": 0, "objective": OBJECTIVES[loss]()}
    )
    settings, signs = TreeSettings(0.3, max_features="all"), np.array([1, -1, 0, 0])
    target = (y > 2).astype(int) if loss == "classes" else y
    booster, _ = Trainer(bin_rows(X), target, settings, monotone=signs, seed=seed, **task).fit(30)
    for column in (0, 1):
        rows = X[:60].repeat(80, axis=0)
        rows[:, column] = np.tile(np.linspace(-3, 3, 80), 60)
        steps = signs[column] * np.diff(booster.predict(rows)[:, -1].reshape(60, 80))
        assert steps.min() >= -1e-12 and steps.max() > 0


def brute_force(value_of, n_features):
    """Shapley's own formula, over every subset of the features."""
    parts = np.zeros(n_features)
    for feature in range(n_features):
        others = set(range(n_features)) - {feature}
        for size in range(n_features):
            share = factorial(size) * factorial(n_features - size - 1) / factorial(n_features)
            for known in map(set, combinations(others, size)):
                parts[feature] += share * (value_of(known | {feature}) - value_of(known))
    return [*parts, value_of(set())]


def with_gaps_and_categories():
    X, y, _ = amounts("gamma", 300)
    X[:, 3] = np.random.default_rng(1).integers(0, 6, 300)
    y += X[:, 3] % 2
    X[::5, 0] = np.nan
    return X, y


def expected_value(node, row, known):
    if "feature" not in node:
        return node["value"][-1]
    sides, value = (node["left"], node["right"]), row[node["feature"]]
    if node["feature"] not in known:
        return sum(side["rows"] * expected_value(side, row, known) for side in sides) / node["rows"]
    is_left = (
        value in node["categories"]
        if "categories" in node
        else value <= (node["threshold"] or np.inf)
    )
    return expected_value(
        sides[not (node["missing_left"] if np.isnan(value) else is_left)], row, known
    )


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("depth", [3, None])
def test_a_forests_shapley_values_equal_brute_force(classes, depth):
    X, y = with_gaps_and_categories()
    kind = algorithms.RandomForestClassifier if classes else algorithms.RandomForestRegressor
    y = y.astype(int).clip(max=classes - 1) if classes else y
    forest = kind(2, categorical_features=[3], random_state=0).fit(X, y)._forest
    trees, ours = [forest.export_tree(t, depth) for t in (0, 1)], forest.shapley_values(X, depth, 2)
    for row, parts in zip(X[:6], ours, strict=False):
        theirs = brute_force(
            lambda known, row=row: np.mean([expected_value(t, row, known) for t in trees]), 4
        )
        np.testing.assert_allclose(parts[-1], theirs, atol=1e-10)


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_a_boosters_shapley_values_equal_brute_force_and_survive_storage(loss):
    X, y = with_gaps_and_categories()
    model = algorithms.GradientBoostingRegressor(
        1, loss=loss, max_features="all", categorical_features=[3]
    )
    booster = storage.from_arrays(storage.to_arrays(model.fit(X, y)._booster))
    ours, link = booster.shapley_values(X)[:, 0], np.log if loss == "poisson" else np.asarray
    np.testing.assert_allclose(ours.sum(axis=1), link(model.predict(X)), atol=1e-9)
    tree, follows = as_branches(booster.trees, 0, booster.bins.columns(X)[:, :1])

    def value_of(known):
        reach = np.ones(len(tree.parents))
        for node, parent in list(enumerate(tree.parents))[1:]:
            is_known = tree.features[node] in known
            share = follows[node, 0] if is_known else tree.covers[node] / tree.covers[parent]
            reach[node] = reach[parent] * share
        return reach @ tree.values[:, 0] * (1 if loss == "poisson" else booster.unit)

    np.testing.assert_allclose(ours[0, :4], brute_force(value_of, 4)[:4], atol=1e-10)
