import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from algorithms import LinearRegression
from algorithms._linear.lasso import squares
from algorithms._linear.least_squares import fit_least_squares

pytestmark = pytest.mark.filterwarnings("error")

each_ratio = pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])


def correlated(rows, columns, correlation=0.9, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) * (1 - correlation) ** 0.5
    X += rng.normal(size=(rows, 1)) * correlation**0.5
    return X + 3, 5 * X[:, 0] - 3 * X[:, columns // 2] + rng.normal(size=rows) + 10


def with_ties(X):
    """A copy of a column, a constant, and four levels that add up to the intercept."""
    levels = np.eye(4)[np.arange(len(X)) % 4]
    return np.column_stack([X, X[:, 0], np.full(len(X), 0.1), levels])


def assert_agrees_with_scikit_learn(X, y, strength, l1_ratio):
    ours = LinearRegression(strength, l1_ratio=l1_ratio).fit(X, y)
    if l1_ratio == 0:
        peer = linear_model.Ridge(strength, solver="svd")
    elif l1_ratio == 1:
        peer = linear_model.LassoLars(strength / len(y))
    else:
        peer = linear_model.ElasticNet(
            strength / len(y), l1_ratio=l1_ratio, tol=1e-14, max_iter=10**6
        )
    peer.fit(X, y)
    np.testing.assert_allclose(ours.coef_, peer.coef_, 0, 1e-6)
    np.testing.assert_allclose(ours.predict(X), peer.predict(X), 0, 1e-6)
    assert ((ours.coef_ == 0) == (np.abs(peer.coef_) < 1e-12)).all()
    return ours


def test_scikit_learn_contract():
    check_estimator(LinearRegression(l1_ratio=0.5), on_skip=None)


@each_ratio
@pytest.mark.parametrize("shape", [(100, 12), (20, 60), (20, 300)])
def test_agrees_with_scikit_learn(shape, l1_ratio):
    for strength in (3, 30):
        fitted = assert_agrees_with_scikit_learn(*correlated(*shape, 0.7), strength, l1_ratio)
    assert (fitted.coef_ == 0).any() == (l1_ratio > 0)


@each_ratio
def test_agrees_with_scikit_learn_on_the_hitters(public_data, l1_ratio):
    frame = pd.get_dummies(pd.read_csv(public_data / "Hitters.csv").dropna(), drop_first=True)
    y = frame.pop("Salary").to_numpy()
    for strength in (1, 100, 5000):
        assert_agrees_with_scikit_learn(scale(frame.to_numpy(float)), y, strength, l1_ratio)


@pytest.mark.parametrize("seed", range(12))
def test_any_path_meets_the_conditions_of_an_optimum_and_equals_fits_alone(seed):
    rng = np.random.default_rng(seed)
    X, y = correlated(rng.choice([5, 40]), [3, 30, 220][seed % 3], rng.choice([0, 0.999]), seed)
    X, l1_ratio = with_ties(X), [0, 0.01, 0.9, 1][seed % 4]
    strengths = (10 ** rng.uniform(-2, 3, 10)).tolist()
    path = fit_least_squares(X, y, strengths, l1_ratio=l1_ratio)
    for strength, fit in zip(strengths, path, strict=True):
        coef, residuals = fit.coef[0], y - X @ fit.coef[0] - fit.intercept
        pull = residuals @ X - strength * (1 - l1_ratio) * coef
        assert abs(residuals.sum()) < 1e-9
        assert np.abs(pull).max() < strength * l1_ratio + 1e-7
        signs = np.sign(coef[coef != 0])
        np.testing.assert_allclose(pull[coef != 0], strength * l1_ratio * signs, 0, 1e-7)
    alone = LinearRegression(strengths[0], l1_ratio=l1_ratio).fit(X, y)
    np.testing.assert_allclose(alone.coef_, path[0].coef[0], 0, 1e-7)


@pytest.mark.parametrize("columns", [5, 300])
def test_the_lasso_keeps_the_first_of_two_equal_columns_whatever_the_path(columns):
    X, y = correlated(40, columns, 0.2)
    X, y = with_ties(X), 1e4 * (y + np.arange(40) % 4 * 5)
    strengths = np.geomspace(10, 1e6, 12).tolist()
    for strength, fit in zip(
        strengths, fit_least_squares(X, y, strengths, l1_ratio=1), strict=True
    ):
        assert fit.coef[0, 0] > 0 == fit.coef[0, columns]
        alone = LinearRegression(strength, l1_ratio=1).fit(X, y)
        np.testing.assert_allclose(fit.coef[0], alone.coef_, 1e-7)


def test_the_dual_takes_over_when_more_columns_enter_than_there_are_rows(monkeypatch):
    X, y = correlated(10, 260, 0.1)
    answers, solve_dual = [], squares.solve_dual
    monkeypatch.setattr(
        squares, "solve_dual", lambda *given: answers.append(solve_dual(*given)) or answers[-1]
    )
    fitted = assert_agrees_with_scikit_learn(X, y, 30, 0.003)
    assert (fitted.coef_ == answers[-1]).all()
    monkeypatch.setattr(squares, "solve_dual", lambda *given: None)
    assert_agrees_with_scikit_learn(X, y, 30, 0.003)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("shape", [(50, 4), (10, 30)])
def test_no_penalty_gives_the_shortest_least_squares_solution(shape, l1_ratio):
    X, y = correlated(*shape)
    X = with_ties(X)
    shortest = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-10)[0]
    fitted = LinearRegression(0, l1_ratio=l1_ratio).fit(X, y)
    np.testing.assert_allclose(fitted.coef_, shortest, 0, 1e-9)


@pytest.mark.parametrize(("strength", "l1_ratio"), [(0, 0), (1e-25, 0), (1e-25, 1)])
def test_without_a_penalty_units_and_offsets_do_not_matter(strength, l1_ratio):
    X, y = correlated(50, 3)
    units, model = np.array([1e-8, 1e12, 1]), LinearRegression(strength, l1_ratio=l1_ratio)
    found = model.fit(X * units + [0, 1e15, 1e5], y).coef_ * units
    np.testing.assert_allclose(found, linear_model.LinearRegression().fit(X, y).coef_, 0, 1e-8)


def test_powers_of_a_column_keep_their_digits():
    X = np.vander(np.arange(21.0), 6, increasing=True)[:, 1:]
    assert LinearRegression(0).fit(X, 1 + X.sum(axis=1)).coef_ == pytest.approx(np.ones(5), 1e-8)


@each_ratio
def test_with_nothing_to_learn_the_prediction_is_the_mean(l1_ratio):
    X, y = correlated(8, 220)
    for strength, features, target in [(1, 0 * X + 0.1, y), (1, X, 0 * y + 7), (1e300, X, y)]:
        model = LinearRegression(strength, l1_ratio=l1_ratio).fit(features, target)
        assert model.predict(X) == pytest.approx(target.mean())


@pytest.mark.parametrize(
    ("settings", "unit", "message"),
    [({"C": -1}, 1, "C must be"), ({"l1_ratio": None}, 1, "l1_ratio"), ({}, 1e200, "standardize")],
)
def test_what_cannot_be_fitted_is_refused(settings, unit, message):
    X, y = correlated(10, 2)
    with pytest.raises(ValueError, match=message):
        LinearRegression(**settings).fit(X * unit, y)
