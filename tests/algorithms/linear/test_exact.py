import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from threadpoolctl import threadpool_limits

from algorithms._linear import columns, curvature, exact, stopping
from algorithms._linear.fitting import fit_path
from algorithms._linear.loss import Loss, probabilities
from algorithms._linear.trail import Trail

pytestmark = pytest.mark.filterwarnings("error", "ignore:'C' was deprecated")

each_solver = pytest.mark.parametrize("solver", ["newton", "lbfgs"])
SHAPES = ["wdbc", "iris", "tall", "wide", "wide classes", "one-hot", "badly scaled"]
GRID = np.geomspace(0.05, 5, 8).tolist()


def path(data, strengths, **settings):
    X, y = data
    return fit_path(X, y, y.max() + 1, strengths, **settings)


def alone(data, strength, **settings):
    return path(data, [strength], **settings)[0]


def parameters(fit):
    return np.column_stack([fit.coef, fit.intercept])


def assert_same(fit, other, precision):
    assert fit.status == other.status == "converged"
    np.testing.assert_allclose(parameters(fit), parameters(other), precision, precision)


def optimum(data, strength, class_weight=None):
    peer = linear_model.LogisticRegression(
        C=1 / strength, solver="newton-cholesky", tol=1e-13, class_weight=class_weight
    ).fit(*data)
    shift = peer.intercept_.mean() if len(peer.intercept_) > 1 else 0
    return np.column_stack([peer.coef_, peer.intercept_ - shift])


@pytest.fixture
def calls(monkeypatch):
    """Counts the passes over the data."""
    counts = {"at": 0, "hessian": 0}
    for name in counts:

        def counted(self, theta, name=name, plain=getattr(Loss, name)):  # noqa: B008
            counts[name] += 1
            return plain(self, theta)

        monkeypatch.setattr(Loss, name, counted)
    return counts


@pytest.mark.parametrize("name", SHAPES)
def test_a_fit_on_a_path_or_alone_agrees_with_scikit_learn_at_the_reciprocal(table, name):
    data, weak, strong = table(name), 0, -1
    optima = {place: optimum(data, GRID[place]) for place in (weak, strong)}
    for solver in ("newton", "lbfgs"):
        fits = path(data, GRID, solver=solver)
        assert {fit.status for fit in fits} == {"converged"}
        for place, wanted in optima.items():
            np.testing.assert_allclose(parameters(fits[place]), wanted, 0, 1e-6)
        # The path's first fit starts from nothing too, under the strongest penalty.
        single = alone(data, GRID[weak], solver=solver)
        np.testing.assert_allclose(parameters(single), optima[weak], 0, 1e-6)
        assert_same(single, fits[weak], 4e-7)


@each_solver
@pytest.mark.parametrize(("name", "weights"), [("wdbc", [5, 0.5]), ("iris", [1, 4, 0.3])])
def test_class_weights_agree_with_scikit_learn(table, name, weights, solver):
    fit = alone(table(name), 2, solver=solver, class_weight=np.array(weights))
    wanted = optimum(table(name), 2, dict(enumerate(weights)))
    np.testing.assert_allclose(parameters(fit), wanted, 0, 1e-6)


@each_solver
def test_reproduces_the_published_admissions_fit(public_data, solver):
    frame = pd.read_csv(public_data / "binary.csv")
    X = np.column_stack([frame.gre, frame.gpa, *(frame["rank"] == rank for rank in (2, 3, 4))])
    fit = alone((X, frame.admit.to_numpy()), 0, solver=solver)
    published = [0.002264, 0.804038, -0.675443, -1.340204, -1.551464, -3.989979]
    assert fit.status == "converged"
    assert parameters(fit)[0] == pytest.approx(published, abs=1e-6)
    assert 2 * len(X) * fit.loss == pytest.approx(458.52, abs=0.005)


@each_solver
def test_a_path_may_be_unsorted_uneven_and_repetitive(table, solver):
    strengths = [1, 1e9, 0, 1e-9, 1, 3, np.nextafter(3, 4), 3.0001, 1e300, 1e-300, 0.5]
    data = table("noisy")
    for strength, fit in zip(strengths, path(data, strengths, solver=solver), strict=True):
        assert_same(fit, alone(data, strength, solver=solver), 4e-7)


@each_solver
def test_thread_count_changes_only_the_last_bits(solver):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 80))
    data = X, (X[:, 0] + rng.normal(size=1000) > 0).astype(int)
    with threadpool_limits(2):
        two = alone(data, 1, solver=solver)
    assert_same(alone(data, 1, solver=solver), two, 1e-12)


@pytest.mark.parametrize(
    ("name", "solver", "switch"),
    [
        ("wdbc", "newton", (exact, "LONG_LEAP", np.inf)),
        ("wide", "lbfgs", (exact, "LONG_LEAP", np.inf)),
        ("tall", "newton", (stopping, "FAST", 0)),
        ("wdbc", "lbfgs", (curvature, "QUADRATIC", 0)),
    ],
)
def test_a_shortcut_saves_passes_and_changes_nothing(
    table, name, solver, switch, calls, monkeypatch
):
    quick = path(table(name), GRID, solver=solver)
    passes = calls["at"]
    monkeypatch.setattr(*switch)
    for fit, plain in zip(quick, path(table(name), GRID, solver=solver), strict=True):
        assert_same(fit, plain, 4e-7)
    assert passes < calls["at"] - passes


def test_a_costly_hessian_is_kept_for_many_steps(table, calls, monkeypatch):
    monkeypatch.setattr(curvature, "hessian_price", lambda loss: 1000)
    kept = path(table("wdbc"), GRID, solver="newton")
    assert calls["hessian"] == 1
    monkeypatch.setattr(curvature, "hessian_price", lambda loss: 0.01)
    for fit, fresh in zip(kept, path(table("wdbc"), GRID, solver="newton"), strict=True):
        assert_same(fit, fresh, 4e-7)
    assert calls["hessian"] > len(GRID)


def test_the_trail_extends_a_polynomial_in_log_c_as_far_as_is_safe():
    trail = Trail()
    trail.add(16, np.array([64.0]))
    assert trail.extend(8) is None
    for power in (3, 2, 1):
        trail.add(2**power, np.array([float(power**3)]))
    assert trail.extend(0.5) == pytest.approx(-1)
    assert trail.extend(1e-300) is None


@pytest.mark.parametrize(
    ("name", "strengths", "wanted"),
    [("wdbc", [1], "newton"), ("tall", GRID, "newton"), ("wide", GRID, "lbfgs")],
)
def test_auto_chooses_by_shape(table, name, strengths, wanted):
    X, y = table(name)
    data = (np.tile(X, 8), y) if name == "wide" else (X, y)
    assert {fit.solver for fit in path(data, strengths)} == {wanted}


@each_solver
def test_a_column_far_from_zero_moves_only_the_intercept(table, solver):
    X, y = table("noisy")
    offsets = np.array([1e7, 0, 0, -1e5, 0, 0])
    assert columns.describe(X).offsets is None
    assert columns.describe(X + offsets).offsets is not None
    near, far = alone((X, y), 1, solver=solver), alone((X + offsets, y), 1, solver=solver)
    np.testing.assert_allclose(far.coef, near.coef, 0, 1e-6)
    np.testing.assert_allclose(far.intercept + far.coef @ offsets, near.intercept, 0, 1e-6)


@each_solver
def test_without_a_penalty_units_do_not_matter(table, solver):
    X, y = table("noisy classes")
    X, units = X[:, [0, 1, 3]], np.array([1e-8, 1e8, 1])
    plain, scaled = alone((X, y), 0, solver=solver), alone((X * units, y), 0, solver=solver)
    assert scaled.status == "converged"
    np.testing.assert_allclose(scaled.coef * units, plain.coef, 0, 1e-6)


@each_solver
def test_collinear_columns_without_a_penalty_give_the_same_probabilities(table, solver):
    X, y = table("noisy")
    X, doubled = X[:, :3], np.column_stack([X[:, :3], X[:, 0], np.ones(len(X))])
    plain, fit = alone((X, y), 0, solver=solver), alone((doubled, y), 0, solver=solver)
    assert fit.status == "converged"
    found = probabilities(doubled, fit.coef, fit.intercept)
    np.testing.assert_allclose(found, probabilities(X, plain.coef, plain.intercept), 0, 1e-6)


@each_solver
@pytest.mark.parametrize("name", ["wdbc", "iris", "wide", "badly scaled"])
def test_separable_data_is_reported_without_a_penalty_only(table, name, solver):
    unpenalised, penalised = path(table(name), [0, 0.05], solver=solver)
    assert (unpenalised.status, penalised.status) == ("separable", "converged")
    assert "set C above 0" in unpenalised.message
    assert np.isfinite(parameters(unpenalised)).all()


@each_solver
def test_a_rare_category_of_one_class_is_separation_too(table, solver):
    X, y = table("noisy")
    rare = np.isin(np.arange(len(y)), np.flatnonzero(y)[:3])
    assert alone((X, y), 0, solver=solver).status == "converged"
    assert alone((np.column_stack([X, rare]), y), 0, solver=solver).status == "separable"


@each_solver
def test_running_out_of_iterations_is_reported(table, solver):
    fit = alone(table("wdbc"), 1, solver=solver, max_iter=2)
    assert (fit.status, fit.n_iter) == ("max_iter", 2)
    assert "raise max_iter" in fit.message


@each_solver
def test_tol_sets_the_precision_and_zero_still_stops(table, solver):
    loose, tight = (alone(table("wdbc"), 1, solver=solver, tol=tol) for tol in (1e-2, 0))
    assert loose.n_iter < tight.n_iter
    assert_same(loose, tight, 1e-2)
    np.testing.assert_allclose(parameters(tight), optimum(table("wdbc"), 1), 0, 1e-9)


@each_solver
def test_features_too_large_to_square_are_reported(table, solver):
    X, y = table("noisy")
    fit = alone((X * 1e200, y), 1, solver=solver)
    assert fit.status == "diverged"
    assert "standardize" in fit.message


@each_solver
def test_the_curve_falls_to_the_objective(table, solver):
    X, y = table("iris")
    fit = alone((X, y), 3, solver=solver)
    own = probabilities(X, fit.coef, fit.intercept)[np.arange(len(y)), y]
    assert fit.loss == pytest.approx(-np.log(own).mean() + 3 / 300 * (fit.coef**2).sum(), abs=1e-12)
    assert fit.loss_curve[0] == pytest.approx(np.log(3))
    assert (np.diff(fit.loss_curve) < 1e-12).all()
