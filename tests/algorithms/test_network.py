from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from sklearn.datasets import load_digits, make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier

from algorithms._network.fitted import Networks
from algorithms._network.fitting import fit_networks
from algorithms._network.gradient import fill_gradient
from algorithms._network.inputs import learn_inputs
from algorithms._network.layers import count_parameters, forward, layers_of
from algorithms._network.optimizers import Shampoo
from algorithms._network.training import NetworkSettings, Rows, mean_loss
from algorithms._objectives import SquaredError

SMALL = NetworkSettings(width=32, epochs=40)


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_gradient_is_the_slope_of_the_loss(outputs):
    rng, sizes = np.random.default_rng(0), [4, 5, 5, outputs]
    target = rng.normal(size=9) if outputs == 1 else rng.integers(3, size=9)
    rows = Rows(rng.normal(size=(9, 4)), target, rng.dirichlet(np.ones(9)), SquaredError())
    flat = rng.normal(size=count_parameters(sizes))
    gradient = np.zeros_like(flat)
    fill_gradient(layers_of(gradient, sizes), layers_of(flat, sizes), *vars(rows).values())

    def loss(point):
        whole = mean_loss(forward(layers_of(point, sizes), rows.inputs), rows)
        return whole / 2 if outputs == 1 else whole

    slopes = [(loss(flat + step) - loss(flat - step)) / 2e-6 for step in 1e-6 * np.eye(len(flat))]
    np.testing.assert_allclose(gradient, slopes, atol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("optimizer", ["adam", "shampoo"])
def test_it_reads_digits_as_well_as_scikit_learns(optimizer):
    X, y = load_digits(return_X_y=True)
    ours, _ = fit_networks(
        X[::2], y[::2], 10, [np.arange(0, 899, 8)], replace(SMALL, optimizer=optimizer)
    )
    theirs = MLPClassifier((32, 32), max_iter=80, random_state=0).fit(X[::2] / 16, y[::2])
    accuracy = np.mean(ours.predict(X[1::2]).argmax(axis=1) == y[1::2])
    assert accuracy > theirs.score(X[1::2] / 16, y[1::2]) - 0.015


def test_it_bends_where_a_line_cannot_in_any_unit_and_is_stored_exactly():
    X, y = make_friedman1(1200, 5, noise=0.1, random_state=0)
    (fitted, _), (scaled, _) = (
        fit_networks(X[:900] * unit, y[:900] * unit, 0, [np.arange(100)], SMALL)
        for unit in (1, 2.0**40)
    )
    line = LinearRegression().fit(X[:900], y[:900]).predict(X[900:])
    predicted = fitted.predict(X[900:])
    assert np.std(predicted - y[900:]) < 0.5 * np.std(line - y[900:])
    np.testing.assert_array_equal(scaled.predict(X[900:] * 2.0**40), predicted * 2.0**40)
    restored = Networks.from_arrays(fitted.to_arrays())
    np.testing.assert_array_equal(restored.predict(X[900:]), predicted)


@pytest.mark.parametrize("inputs", [5, 400])  # a wide side is scaled, not whitened
def test_shampoos_step_is_the_gradient_between_two_inverse_roots(inputs):
    gradient = np.random.default_rng(0).normal(size=(inputs + 1, 3))

    def root(spread):
        spread = spread if len(spread) < 400 else np.diag(np.diag(spread))
        damped = spread / np.diag(spread).mean() + 0.03 * np.eye(len(spread))
        return fractional_matrix_power(damped, -0.5)

    wanted = (root(gradient @ gradient.T) @ gradient @ root(gradient.T @ gradient)).ravel()
    step = Shampoo([inputs, 3]).step(gradient.astype("float32").ravel(), 1, learning_rate=4)
    np.testing.assert_allclose(step, wanted / np.sqrt(np.mean(wanted**2)), atol=1e-4)


def test_shampoo_hardly_feels_a_rounding_error():
    """Another processor's sums differ by about this much."""
    X, y = make_friedman1(600, 5, noise=0.5, random_state=0)
    settings = NetworkSettings(32, epochs=15, optimizer="shampoo")
    jitter = 1 + 1e-7 * np.random.default_rng(0).normal(size=X.shape)
    first, second = (
        fit_networks(rows, y, 0, [np.arange(100)], settings)[0].predict(X)
        for rows in (X, X * jitter)
    )
    assert 0 < np.abs(first - second).max() < 1e-3 * y.std()


def test_it_stops_early_on_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 20)), rng.integers(2, size=300)
    fitted, (curve,) = fit_networks(X, y, 2, [np.arange(60)], NetworkSettings())
    assert len(curve) < 20
    assert np.abs(fitted.predict(rng.normal(size=(100, 20))) - 0.5).mean() < 0.1


def test_inputs_are_bounded_and_a_mostly_zero_column_gets_its_ramps():
    rng = np.random.default_rng(0)
    sparse = np.where(rng.random(1000) < 0.05, rng.lognormal(size=1000), 0)
    inputs = learn_inputs(np.column_stack([sparse, np.ones(1000), sparse > 0]), bins=8)
    assert set(inputs.ramp_column) == {0} and len(inputs.ramp_column) >= 6
    assert np.abs(inputs.transform(np.array([[1e308, -1e308, 1e308]]))).max() <= 3
