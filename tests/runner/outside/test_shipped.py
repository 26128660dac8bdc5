"""The shipped models that need only scikit-learn, and models that give no probabilities."""

import sys

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from tests.support import customers_file, stored_splits, stored_table, without_times

DATA = {"wine": load_wine, "wdbc": load_breast_cancer}


def fitted(estimator, run, features):
    """On the first Split's training rows. Also its test rows' features and target."""
    (train, test), target = stored_splits(run)[0], stored_table(run, "splits")["target"].to_numpy()
    model = make_pipeline(StandardScaler(), estimator).fit(features[train], target[train])
    return model, features[test], target[test]


@pytest.mark.parametrize(
    ("name", "dataset", "estimator"),
    [
        ("knn", "wine", KNeighborsClassifier()),
        ("knn", "diabetes", KNeighborsRegressor()),
        ("svm", "wine", SVC()),
        ("svm", "diabetes", SVR()),
    ],
)
def test_it_predicts_as_a_direct_call_does(sweep, name, dataset, estimator):
    run = sweep(f"model={name}", f"dataset={dataset}", "split.repeats=1", "save_model=none")
    features = (load_wine() if dataset == "wine" else load_diabetes(scaled=False)).data
    model, rows, _ = fitted(estimator, run, features)
    np.testing.assert_allclose(stored_table(run, "predictions")["predicted"], model.predict(rows))


@pytest.mark.parametrize("words", ["knn", "knn algorithm=ball_tree", "svm", "hist_gb max_iter=5"])
def test_it_predicts_without_trust(sweep, cli, words):
    sweep(*customers_file(), *f"model={words}".split(), "split.repeats=1")
    done = cli("predict", "latest", "customers.csv")
    assert (done.status, len(done.out.splitlines())) == (0, 161)


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost"])
def test_a_library_that_is_absent_names_the_command_that_installs_it(cli, monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, None)
    done = cli(f"model={name}")
    assert done.status == 2
    assert f"{name} is not installed. Run: pip install {name}" in done.text


@pytest.mark.parametrize("dataset", DATA)
def test_decision_values_give_the_ranking_metrics(sweep, cli, dataset):
    words = ("model=logreg,svm", f"dataset={dataset}", "split.repeats=3", "metric=roc_auc")
    run = sweep(*words, "logreg.C=1e4", "save_model=none")
    model, rows, truth = fitted(SVC(), run, DATA[dataset]().data)
    values, problem = model.decision_function(rows), run.info["problems"][0]
    if dataset == "wdbc":
        positive = problem["classes"].index(problem["positive"])
        values, members = values * (2 * positive - 1), truth == positive
    else:
        members = np.eye(3)[truth]
    ours = run.scores.set_index(["candidate", "split"]).loc["svm", 0]
    assert ours["roc_auc"] == pytest.approx(roc_auc_score(members, values))
    assert ours["average_precision"] == pytest.approx(average_precision_score(members, values))
    assert np.isnan(ours["log_loss"])
    assert run.summary[["interval_low", "verdict"]].notna().all(axis=None)
    again = sweep(*words, "logreg.C=1e4", "save_model=none")
    assert again.info["fitted"] == 0
    assert without_times(again.summary.drop(columns="fit_time_std")).equals(
        without_times(run.summary.drop(columns="fit_time_std"))
    )


@pytest.mark.full_report
def test_decision_values_are_stored_for_the_curves(sweep):
    page = (sweep("model=svm", "split.repeats=2").path / "report.md").read_text("utf-8")
    assert "ROC curve" in page
    assert "Calibration curve" not in page
