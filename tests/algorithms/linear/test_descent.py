import numpy as np
import pytest

from algorithms._linear.fitting import fit_path

pytestmark = pytest.mark.filterwarnings("error")


def fit(data, strength=1, **settings):
    X, y = data
    return fit_path(X, y, y.max() + 1, [strength], **settings)[0]


def test_a_step_is_alpha_times_the_gradient_with_the_intercept_unpenalised(table):
    X, y = table("wdbc")
    coef, intercept = np.zeros(X.shape[1]), 0.0
    for _ in range(3):
        residuals = 1 / (1 + np.exp(-X @ coef - intercept)) - y
        coef = coef - 0.3 * (X.T @ residuals + 40 * coef) / len(y)
        intercept -= 0.3 * residuals.mean()
    found = fit((X, y), 40, alpha=0.3, max_iter=3)
    assert found.solver == "gd"
    assert found.coef[0] == pytest.approx(coef)
    assert found.intercept[0] == pytest.approx(intercept)


@pytest.mark.parametrize("name", ["noisy", "noisy classes"])
@pytest.mark.parametrize(
    ("settings", "precision"),
    [({"alpha": 0.3, "tol": 1e-12}, 1e-3), ({"solver": "sgd", "tol": 1e-6}, 0.05)],
)
def test_approaches_the_exact_optimum(table, name, settings, precision):
    weights = np.arange(1.0, table(name)[1].max() + 2) / 2
    best = fit(table(name), 10, class_weight=weights)
    found = fit(table(name), 10, class_weight=weights, **settings)
    assert found.status == "converged"
    assert best.loss <= found.loss < best.loss + precision**2
    np.testing.assert_allclose(found.coef, best.coef, 0, precision)


def test_gd_stops_when_the_penalised_objective_first_falls_by_less_than_tol(table):
    X, y = table("wdbc")
    found = fit((X, y), 5, solver="gd")
    drops = -np.diff(found.loss_curve)
    assert drops[-1] < 1e-4 <= drops[:-1].min()
    margins = (2 * y - 1) * (X @ found.coef[0] + found.intercept[0])
    penalty = 5 / (2 * len(y)) * (found.coef**2).sum()
    assert found.loss == pytest.approx(np.logaddexp(0, -margins).mean() + penalty)


@pytest.mark.parametrize(
    ("name", "strength", "settings"),
    [
        ("wdbc", 100, {"alpha": 50}),
        ("noisy", 1, {"alpha": 30}),
        ("badly scaled", 1, {"alpha": 1}),
        ("wdbc", 1, {"alpha": 1e300}),
        ("wdbc", 100, {"alpha": 1000, "solver": "sgd"}),
    ],
)
def test_too_high_a_rate_is_reported_as_divergence(table, name, strength, settings):
    found = fit(table(name), strength, **settings)
    assert found.status == "diverged"
    assert "lower alpha" in found.message


def test_bouncing_between_equal_heights_is_not_convergence():
    X, y = np.array([[1.0], [1], [1], [-1], [-1], [-1]]), np.array([1, 1, 0, 0, 0, 1])
    # The optimum is at log 2. This rate lands on its far side, as high as the start.
    found = fit((X, y), 0, alpha=8.663)
    assert abs(found.loss_curve[1] - found.loss_curve[0]) < 1e-4
    assert found.n_iter > 1


@pytest.mark.parametrize("solver", ["gd", "sgd"])
def test_running_out_of_iterations_is_reported(table, solver):
    found = fit(table("wdbc"), solver=solver, alpha=0.01, max_iter=4)
    assert (found.status, found.n_iter) == ("max_iter", 4)
    assert "raise max_iter" in found.message


@pytest.mark.parametrize("solver", ["gd", "sgd"])
def test_separable_data_is_reported_although_descent_slows_to_a_stop(table, solver):
    assert fit(table("wdbc"), 0, solver=solver, tol=1e-3).status == "separable"
    assert fit(table("noisy"), 0, solver=solver, alpha=0.1, tol=1e-3).status == "converged"


def test_sgd_follows_its_seed(table):
    first, again, other = (
        fit(table("noisy"), solver="sgd", seed=seed, max_iter=2).coef for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).all()


def test_sgd_on_one_batch_is_gd(table):
    settings = {"alpha": 0.2, "max_iter": 5}
    whole = fit(table("iris"), solver="sgd", batch_size=1000, **settings)
    np.testing.assert_allclose(whole.coef, fit(table("iris"), **settings).coef)


@pytest.mark.parametrize("solver", ["gd", "sgd"])
def test_a_fit_does_not_depend_on_the_rest_of_the_grid(table, solver):
    X, y = table("wdbc")
    among_others = fit_path(X, y, 2, [0.1, 1, 10], solver=solver, max_iter=4)[1]
    assert (among_others.coef == fit((X, y), solver=solver, max_iter=4).coef).all()
