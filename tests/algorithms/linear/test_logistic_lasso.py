import numpy as np
import pytest
from scipy.special import softmax
from sklearn import linear_model
from sklearn.preprocessing import scale

from algorithms import LogisticRegression
from algorithms._linear.fitting import fit_path
from algorithms._linear.lasso import proximal, steps

pytestmark = pytest.mark.filterwarnings("error")

GRID = np.geomspace(0.05, 50, 7).tolist()


def path(data, strengths, **settings):
    X, y = data
    return fit_path(X, y, y.max() + 1, strengths, **settings)


def assert_optimal(data, fit, strength, l1_ratio, weights):
    """The pull on a coefficient equals its L1 penalty, or falls short of it at exactly 0."""
    X, y = data
    scores = X @ fit.coef.T + fit.intercept
    shares = softmax(np.column_stack([0 * scores, scores]) if y.max() == 1 else scores, axis=1)
    residuals = ((np.eye(y.max() + 1)[y] - shares) * weights[y, None])[:, -len(fit.coef) :]
    pull = residuals.T @ X - strength * (1 - l1_ratio) * fit.coef
    missing = np.where(
        fit.coef == 0,
        np.maximum(np.abs(pull) - strength * l1_ratio, 0),
        pull - strength * l1_ratio * np.sign(fit.coef),
    )
    assert fit.status == "converged"
    assert np.abs(residuals.mean(axis=0)).max() < 1e-7
    assert (np.abs(missing) <= 1e-7 * np.abs(X).sum(axis=0)).all()


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize("name", ["noisy", "wide", "iris"])
def test_agrees_with_scikit_learn(table, name, l1_ratio):
    X, y = scale(table(name)[0]), table(name)[1]
    settings = {"l1_ratio": l1_ratio, "class_weight": {0: 2}}
    peer = linear_model.LogisticRegression(
        C=1 / 8, solver="saga", tol=1e-11, max_iter=10**5, random_state=0, **settings
    ).fit(X, y)
    assert (peer.coef_ == 0).any()
    for solver in ("newton", "lbfgs"):
        ours = LogisticRegression(8, solver=solver, **settings).fit(X, y)
        np.testing.assert_allclose(ours.coef_, peer.coef_, 0, 1e-6)
        np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), 0, 1e-6)
        assert ((ours.coef_ == 0) == (peer.coef_ == 0)).all()


@pytest.mark.parametrize("l1_ratio", [0.3, 1])
@pytest.mark.parametrize("name", ["noisy classes", "wide classes", "one-hot", "badly scaled"])
def test_a_path_is_optimal_and_equals_fits_alone(table, name, l1_ratio):
    data = table(name)
    weights = np.arange(1.0, data[1].max() + 2)
    fits = path(data, GRID, l1_ratio=l1_ratio, class_weight=weights)
    for strength, fit in zip(GRID, fits, strict=True):
        assert_optimal(data, fit, strength, l1_ratio, weights)
    (alone,) = path(data, GRID[:1], l1_ratio=l1_ratio, class_weight=weights)
    np.testing.assert_allclose(alone.coef, fits[0].coef, 1e-6, 1e-6)
    np.testing.assert_allclose(alone.intercept, fits[0].intercept, 1e-6, 1e-6)


@pytest.mark.parametrize(("price", "solver"), [(30, "newton"), (1e9, "lbfgs")])
def test_a_costly_hessian_is_narrowed_and_kept_or_done_without(table, price, solver, monkeypatch):
    plain = path(table("wide classes"), GRID[3:], l1_ratio=0.5)
    monkeypatch.setattr(steps, "hessian_price", lambda *given: price)
    for fit, other in zip(path(table("wide classes"), GRID[3:], l1_ratio=0.5), plain, strict=True):
        assert fit.solver == solver
        np.testing.assert_allclose(fit.coef, other.coef, 0, 1e-6)


def test_gradient_descent_reaches_the_same_zeros(table):
    (best,) = path(table("noisy"), [10], l1_ratio=1)
    (found,) = path(table("noisy"), [10], l1_ratio=1, alpha=0.5, tol=1e-12)
    assert found.loss == pytest.approx(best.loss, abs=1e-9)
    assert ((found.coef == 0) == (best.coef == 0)).all()
    (found,) = path(table("noisy"), [10], l1_ratio=1, solver="sgd")
    assert best.loss < found.loss < best.loss + 2e-3


def test_without_a_penalty_the_ratio_does_not_matter(table):
    penalised, free = path(table("iris"), [1, 0], l1_ratio=1)
    assert (penalised.status, free.status) == ("converged", "separable")
    assert (free.coef == path(table("iris"), [0])[0].coef).all()


def test_a_fit_that_does_not_reach_the_optimum_says_so(table, monkeypatch):
    X, y = table("wdbc")
    assert path((X, y), [1], l1_ratio=1, max_iter=2)[0].status == "max_iter"
    assert path((X * 1e200, y), [1], l1_ratio=1)[0].status == "diverged"
    monkeypatch.setattr(proximal, "MAX_BACKTRACKS", 0)
    assert "could not settle" in path((X, y), [1], l1_ratio=1)[0].message
