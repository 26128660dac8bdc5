import pickle

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator

from algorithms import LogisticRegression

SOLVER_CHECKS = {
    "check_classifiers_train",
    "check_estimators_dtypes",
    "check_fit2d_1feature",
    "check_fit_idempotent",
}


def test_scikit_learn_contract():
    check_estimator(LogisticRegression(), on_skip=None)


@pytest.mark.parametrize("settings", [{"solver": "lbfgs"}, {"l1_ratio": 1}])
def test_the_other_exact_solvers_pass_the_checks_that_reach_a_solver(settings):
    for estimator, check in estimator_checks_generator(LogisticRegression(**settings)):
        if check.func.__name__ in SOLVER_CHECKS:
            check(estimator)


def test_a_grid_search_scores_as_scikit_learns_does_at_the_reciprocal(table):
    def scores(model, values):
        pipeline = make_pipeline(StandardScaler(), model)
        grid = {"logisticregression__C": values}
        search = GridSearchCV(pipeline, grid, cv=2, refit=False, scoring="neg_log_loss")
        return search.fit(*table("badly scaled")).cv_results_["mean_test_score"]

    peer = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12)
    assert scores(LogisticRegression(), [0.1, 50]) == pytest.approx(scores(peer, [10, 0.02]))


@pytest.mark.parametrize("class_weight", [None, "balanced", {"b": 3}])
@pytest.mark.parametrize("name", ["wdbc", "noisy classes"])
def test_every_prediction_agrees_with_scikit_learn(table, name, class_weight):
    X, codes = table(name)
    y = np.array(["d", "b", "a", "c"])[codes]
    ours = LogisticRegression(4, class_weight=class_weight).fit(X, y)
    peer = linear_model.LogisticRegression(
        C=0.25, class_weight=class_weight, solver="newton-cg", tol=1e-12
    ).fit(X, y)
    assert (ours.predict(X) == peer.predict(X)).all()
    for method in ("predict_proba", "decision_function"):
        np.testing.assert_allclose(getattr(ours, method)(X), getattr(peer, method)(X), 0, 1e-5)


def test_log_probabilities_stay_finite(table):
    X, y = table("wdbc")
    assert -np.inf < LogisticRegression().fit(X, y).predict_log_proba(X * 1e6).min() < -1e6


def test_the_fit_describes_itself(table):
    model = LogisticRegression(alpha=0.5).fit(*table("wdbc"))
    assert (model.solver_, model.status_) == ("gd", "converged")
    assert model.loss_curve_.shape == (model.n_iter_ + 1,)
    assert model.loss_curve_[[0, -1]] == pytest.approx([np.log(2), model.loss_])


@pytest.mark.parametrize(
    ("settings", "status"), [({"C": 0}, "separable"), ({"max_iter": 1}, "max_iter")]
)
def test_an_unfinished_fit_warns(table, settings, status):
    with pytest.warns(ConvergenceWarning):
        assert LogisticRegression(**settings).fit(*table("wdbc")).status_ == status


def test_a_fit_that_diverges_raises_and_leaves_no_earlier_fit_behind(table):
    X, y = table("wdbc")
    model = LogisticRegression(100).fit(X, y)
    with pytest.raises(ValueError, match="lower alpha"):
        model.set_params(alpha=50).fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_random_state_seeds_sgd(table):
    first, again, other = (
        LogisticRegression(solver="sgd", tol=0.1, random_state=seed).fit(*table("noisy")).coef_
        for seed in (0, 0, 1)
    )
    assert (first == again).all()
    assert (first != other).any()


def test_an_estimator_pickled_without_l1_ratio_is_a_ridge(table):
    model = LogisticRegression(3).fit(*table("noisy"))
    del model.l1_ratio
    assert (pickle.loads(pickle.dumps(model)).fit(*table("noisy")).coef_ == model.coef_).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"C": -1}, "C must be"),
        ({"C": np.inf}, "C must be"),
        ({"C": "1"}, "C must be"),
        ({"l1_ratio": 1.5}, "l1_ratio must be a number from 0 to 1"),
        ({"solver": "saga"}, "solver must be one of"),
        ({"solver": "newton", "alpha": 0.1}, "alpha is the learning rate"),
        ({"alpha": 0}, "alpha must be"),
        ({"batch_size": 8}, "batch_size is a setting of solver='sgd'"),
        ({"max_iter": 2.5}, "max_iter must be"),
        ({"tol": -1}, "tol must be"),
        ({"class_weight": {0: 0}}, "class_weight must be positive"),
        ({"class_weight": "even"}, "class_weight"),
    ],
)
def test_a_bad_setting_is_refused(table, settings, message):
    with pytest.raises(ValueError, match=message):
        LogisticRegression(**settings).fit(*table("noisy"))
