import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics as oracle

from runner._evaluation import outcomes
from runner._evaluation.metrics import METRICS, score
from runner._predictions import Predictions

pytestmark = pytest.mark.filterwarnings("error")

NEED_PROBABILITIES = {"roc_auc", "average_precision", "log_loss", "brier"}


def classifiers(n_classes, rows=90, dtype=np.float64):
    """Candidates whose scores have no ties, a few, many, and nothing but ties."""
    rng = np.random.default_rng(n_classes)
    truth = rng.integers(n_classes, size=rows)
    raw = np.exp(rng.normal(size=(4, rows, n_classes)) + np.eye(n_classes)[truth])
    raw[1, -10:] = raw[1, :10]
    raw[2] = np.ceil(np.minimum(raw[2], 3))
    raw[3] = 1
    probabilities = (raw / raw.sum(axis=-1, keepdims=True)).astype(dtype)
    values = probabilities.argmax(axis=-1).astype(np.int16)
    values[3] = rng.integers(n_classes, size=rows)
    return truth, Predictions(values, probabilities)


def regressors():
    rng = np.random.default_rng(0)
    truth = rng.normal(50, 10, size=40)
    return truth, Predictions(truth + rng.normal(size=(3, 40)) * [[1], [5], [20]])


def expected(truth, predictions, candidate, positive, weights=None):
    values, weighted = predictions.values[candidate], {"sample_weight": weights}
    if predictions.probabilities is None:
        return {
            "rmse": oracle.root_mean_squared_error(truth, values, **weighted),
            "mae": oracle.mean_absolute_error(truth, values, **weighted),
            "r2": oracle.r2_score(truth, values, **weighted),
        }
    table = predictions.probabilities[candidate]
    classes = list(range(table.shape[1])) if positive is None else [positive]
    precision, recall, f1, _ = oracle.precision_recall_fscore_support(
        truth, values, labels=classes, average="macro", zero_division=0, **weighted
    )

    def against_the_rest(function):
        return np.mean([function(truth == code, table[:, code], **weighted) for code in classes])

    return {
        "accuracy": oracle.accuracy_score(truth, values, **weighted),
        "balanced_accuracy": oracle.balanced_accuracy_score(truth, values, **weighted),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "roc_auc": against_the_rest(oracle.roc_auc_score),
        "average_precision": against_the_rest(oracle.average_precision_score),
        "log_loss": oracle.log_loss(truth, table, **weighted),
        "brier": against_the_rest(oracle.brier_score_loss),
        "mcc": oracle.matthews_corrcoef(truth, values, **weighted),
    }


def score_one(truth, values, probabilities=None, n_classes=2, positive=1):
    table = None if probabilities is None else np.array([probabilities], float)
    predictions = Predictions(np.array([values]), table)
    scores = score(np.array(truth), predictions, n_classes=n_classes, positive=positive)
    return {name: found[0] for name, found in scores.items()}


def undefined(scores):
    return {name for name, value in scores.items() if np.isnan(value)}


@pytest.mark.parametrize(("dtype", "precision"), [(np.float64, 1e-12), (np.float32, 1e-6)])
@pytest.mark.parametrize(("n_classes", "positive"), [(2, 1), (2, 0), (4, None)])
def test_classification_agrees_with_scikit_learn(n_classes, positive, dtype, precision):
    truth, predictions = classifiers(n_classes, dtype=dtype)
    scores = score(truth, predictions, n_classes=n_classes, positive=positive)
    for candidate in range(4):
        wanted = expected(truth, predictions, candidate, positive)
        assert list(scores) == list(wanted)
        found = {name: scores[name][candidate] for name in scores}
        assert found == pytest.approx(wanted, abs=precision)


def test_regression_agrees_with_scikit_learn():
    truth, predictions = regressors()
    scores = score(truth, predictions, n_classes=0, positive=None)
    for candidate in range(3):
        found = {name: scores[name][candidate] for name in scores}
        wanted = expected(truth, predictions, candidate, None)
        assert {name: found[name] for name in wanted} == pytest.approx(wanted)


def test_relative_errors_agree_with_scikit_learn():
    truth, said = np.random.default_rng(0).gamma(2, 30, (2, 200))
    scores = score(truth, Predictions(said)[None], n_classes=0, positive=None)
    assert scores["mape"] == pytest.approx(oracle.mean_absolute_percentage_error(truth, said))
    assert scores["rmsle"] == pytest.approx(oracle.root_mean_squared_log_error(truth, said))


@pytest.mark.parametrize(("n_classes", "positive"), [(2, 0), (3, None), (0, None)])
def test_influence_is_the_derivative_in_a_rows_weight(n_classes, positive):
    truth, predictions = classifiers(n_classes) if n_classes else regressors()
    ((_, batch),) = outcomes.batches(truth, predictions, n_classes, positive)
    direction = np.random.default_rng(1).normal(size=len(truth))
    for candidate in range(3):
        up, down = (
            expected(truth, predictions, candidate, positive, 1 + nudge * direction)
            for nudge in (1e-5, -1e-5)
        )
        for name in up:
            found = METRICS[name].influence(batch)[candidate] @ direction
            assert found == pytest.approx((up[name] - down[name]) / 2e-5, abs=1e-6), name


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_score_depends_on_neither_its_batch_nor_the_memory_layout(n_classes, monkeypatch):
    truth, predictions = classifiers(n_classes)
    together = score(truth, predictions, n_classes=n_classes, positive=1)
    monkeypatch.setattr(outcomes, "BATCH_CELLS", 1)
    by_class = np.ascontiguousarray(predictions.probabilities.transpose(0, 2, 1))
    rearranged = Predictions(predictions.values, by_class.transpose(0, 2, 1))
    apart = score(truth, rearranged, n_classes=n_classes, positive=1)
    for name in together:
        np.testing.assert_allclose(apart[name], together[name], rtol=1e-14)


def test_neighbouring_floats_are_not_tied():
    low, high = 0.5, np.nextafter(0.5, 1)
    assert score_one([1, 0], [0, 0], [[low, low], [low, high]])["roc_auc"] == 0
    assert score_one([0, 1], [0, 0], [[low, low], [low, high]])["roc_auc"] == 1


def test_a_model_without_probabilities_lacks_only_the_metrics_that_need_them():
    truth, predictions = classifiers(3)
    predictions.probabilities[1] = np.nan
    scores = score(truth, predictions, n_classes=3, positive=None)
    assert undefined({name: found[1] for name, found in scores.items()}) == NEED_PROBABILITIES
    assert not undefined({name: found[[0, 2, 3]].sum() for name, found in scores.items()})
    assert undefined(score_one([0, 1], [0, 1])) == NEED_PROBABILITIES
    assert {name for name in scores if METRICS[name].needs_probabilities} == NEED_PROBABILITIES


def test_never_predicting_the_positive_class():
    scores = score_one([0, 0, 1], [0, 0, 0], [[0.6, 0.4]] * 3)
    assert undefined(scores) == {"precision", "mcc"}
    assert scores["recall"] == scores["f1"] == 0


def test_rows_of_one_class():
    table = [[0.6, 0.4], [0.3, 0.7]]
    no_positive = score_one([0, 0], [0, 1], table)
    assert undefined(no_positive) == {"recall", "roc_auc", "average_precision", "mcc"}
    assert undefined(score_one([1, 1], [0, 1], table)) == {"roc_auc", "mcc"}


def test_a_macro_average_leaves_out_a_class_that_does_not_occur():
    table = [[0.8, 0.1, 0.1], [0.3, 0.1, 0.6], [0.1, 0.8, 0.1]]
    scores = score_one([0, 0, 1], [0, 2, 1], table, n_classes=3, positive=None)
    assert scores["recall"] == scores["balanced_accuracy"] == 0.75
    assert scores["precision"] == scores["roc_auc"] == 1


def test_ignoring_a_class_does_not_raise_macro_precision():
    scores = score_one([0, 1, 2], [0, 1, 1], n_classes=3, positive=None)
    assert scores["precision"] == pytest.approx((1 + 0.5 + 0) / 3)


def test_a_confident_mistake_has_a_finite_log_loss():
    assert score_one([1], [0], [[1, 0]])["log_loss"] == pytest.approx(36.04, abs=0.01)


def test_r2_is_undefined_for_a_constant_target():
    assert undefined(score_one([0.1] * 3, [0.1, 0.2, 0.3], n_classes=0, positive=None)) == {"r2"}


def test_no_rows_give_no_scores():
    assert len(undefined(score_one([], []))) == 10


def test_only_losses_and_errors_are_better_when_lower():
    lower = {name for name, metric in METRICS.items() if not metric.higher_is_better}
    assert lower == {
        "log_loss",
        "brier",
        "cost",
        "rmse",
        "mae",
        "mape",
        "rmsle",
        "poisson_deviance",
        "gamma_deviance",
        "tweedie_deviance",
        "pinball",
    }


def test_fitting_scoring_and_judging_import_nothing_heavy():
    program = (
        "import sys, runner._evaluation.verdict, algorithms._linear.fitting; "
        "print({'scipy.stats', 'scipy.optimize', 'sklearn', 'numba'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.strip() == "set()", result.stderr
