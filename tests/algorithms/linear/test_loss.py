import numpy as np
import pytest

from algorithms._linear import loss as loss_module
from algorithms._linear.loss import Loss, make_loss, probabilities

pytestmark = pytest.mark.filterwarnings("error")

each_kind = pytest.mark.parametrize("name", ["noisy", "noisy classes"])


def weighted_loss(data):
    X, y = data
    loss = make_loss(X, y, y.max() + 1, np.arange(1.0, y.max() + 2)[y])
    return loss, np.random.default_rng(0).normal(size=loss.size)


@each_kind
def test_the_gradient_and_hessian_are_the_derivatives(table, name):
    loss, theta = weighted_loss(table(name))
    pairs = [(loss.at(theta + nudge), loss.at(theta - nudge)) for nudge in 1e-5 * np.eye(loss.size)]
    slopes = [(up.loss - down.loss) / 2e-5 for up, down in pairs]
    bends = [(up.gradient - down.gradient) / 2e-5 for up, down in pairs]
    np.testing.assert_allclose(loss.at(theta).gradient, slopes, 0, 1e-8)
    np.testing.assert_allclose(loss.hessian(theta), bends, 0, 1e-8)


@each_kind
def test_blocks_of_rows_add_up_to_the_whole(table, name, monkeypatch):
    whole, theta = weighted_loss(table(name))
    point, hessian, margins = whole.at(theta), whole.hessian(theta), whole.margins(theta)
    monkeypatch.setattr(loss_module, "BLOCK_CELLS", 1)
    blocked, _ = weighted_loss(table(name))
    assert len(whole.blocks) == 1 < len(blocked.blocks)
    assert blocked.at(theta).loss == pytest.approx(point.loss)
    np.testing.assert_allclose(blocked.at(theta).gradient, point.gradient)
    np.testing.assert_allclose(blocked.hessian(theta), hessian)
    np.testing.assert_allclose(blocked.margins(theta), margins)


def test_the_factorised_first_hessian_equals_the_plain_one(table):
    loss, _ = weighted_loss(table("noisy classes"))
    start = loss.intercepts_only()
    np.testing.assert_allclose(loss.hessian(start), Loss.hessian(loss, start), 0, 1e-12)


@pytest.mark.parametrize("margin", [40, 800, 1e10, 1e300])
@pytest.mark.parametrize("slopes", [[1.0], [0.0, 1.0, 0.0]])
def test_no_margin_overflows(margin, slopes):
    X, coef = np.array([[1.0], [-1.0]]), margin * np.array(slopes)[:, None]
    shares = probabilities(X, coef, np.zeros(len(coef)))
    assert shares[:, 1] == pytest.approx([1, 0])
    assert shares.sum(axis=1) == pytest.approx(1)
    loss = make_loss(X, np.array([1, 1]), shares.shape[1])
    theta = np.column_stack([coef, np.zeros(len(coef))]).ravel()
    assert loss.at(theta).loss == pytest.approx(margin / 2, abs=0.4)
    assert np.abs(loss.at(theta).gradient).max() == pytest.approx(0.5)
    assert np.isfinite(loss.hessian(theta)).all()


def test_a_small_probability_keeps_its_digits():
    shares = probabilities(np.array([[100.0], [-100.0]]), np.ones((1, 1)), np.zeros(1))
    np.testing.assert_allclose(shares.diagonal(), np.exp(-100), rtol=1e-12)
