"""The ensemble, and experiment=auto."""

import json

import numpy as np
import pytest

import runner
from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from runner._data.row_info import RowInfo
from runner._evaluation.metrics import METRICS
from runner._pipeline.bind import bind
from runner._postfit.ensemble import EnsembleWeights, learn_weights
from runner._postfit.out_of_fold import OutOfFold
from runner._predictions import Predictions
from runner._store.folder import read_run
from tests.support import customers, customers_file

PAIR = ("search.ensemble=true", "split=kfold", "split.repeats=1", "depth=3")


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2", "mape", "rmsle"])
def test_weights_recover_a_known_blend(metric):
    outputs = np.random.default_rng(0).normal(10, size=(4, 5000))
    stored, target = [[Predictions(values)] for values in outputs], [0.7, 0, 0.3, 0] @ outputs
    out_of_fold = OutOfFold(stored, [np.arange(5000)], target, RowInfo(), seed=0)
    assert learn_weights(out_of_fold, METRICS[metric], 5000).by_model == {0: 0.7, 2: 0.3}


def test_the_saved_ensemble_is_the_weighted_mean_of_its_members(sweep, cli):
    customers(300).to_csv("c.csv", index=False)
    words = ("dataset=c.csv", "dataset.target=age", "model=linreg,tree", *PAIR)
    words += ("prepare.without=null,spend", "prepare.log_target=true", "metric=mae")
    run, new = sweep(*words, "save_model=ensemble"), customers(50, seed=1)
    members = read_run(run.path).problems[0].candidate("ensemble").members
    assert len(members) > 1 and sum(members.values()) == pytest.approx(1)
    alone = [sweep(*words, f"save_model={name}").model.predict(new) for name in members]
    np.testing.assert_allclose(run.model.predict(new), list(members.values()) @ np.array(alone))
    assert run.summary.set_index("candidate").verdict["ensemble"] in ("best", "tied", "worse")
    assert cli("reproduce", run.path).status == 0


def test_on_noise_the_ensemble_is_scored_by_weights_learned_elsewhere(sweep):
    """Weights fitted to the scored rows would beat every member."""
    table = customers(100).assign(churn=np.random.default_rng(5).choice(["yes", "no"], 100))
    table.to_csv("noise.csv", index=False)
    words = ("dataset=noise.csv", "dataset.target=churn", "model=logreg", "metric=log_loss")
    run = sweep(*words, *PAIR[:3], "prepare.without=each", "C=0.01,1e6", "save_model=none")
    assert run.summary.candidate[0] != "ensemble"


def test_the_ensemble_follows_the_decision_rule(sweep):
    words = (*customers_file(), "model=logreg,tree", *PAIR, "decision.threshold=0.2")
    model, new = sweep(*words, "save_model=ensemble").model, customers(80, seed=1)
    flagged = np.asarray(model.predict_proba(new))[:, 1] >= 0.2
    np.testing.assert_array_equal(model.predict(new) == "yes", flagged)


@pytest.mark.parametrize("verdict", ["tied", "worse"])
def test_save_model_auto_prefers_the_ensemble_only_while_it_is_tied(sweep, monkeypatch, verdict):
    """The weights are forced onto a slightly weaker member, or onto a useless one."""
    weights = EnsembleWeights({1: 0.95, 0: 0.05})
    monkeypatch.setattr("runner._execution.ensembling.learn_weights", lambda *given: weights)
    weaker = "C=1,1.5" if verdict == "tied" else "C=1,1e6"
    words = ("dataset=wdbc", "model=logreg", weaker, "metric=log_loss", *PAIR[:3])
    run = sweep(*words, "save_model=auto")
    (problem,) = run.info["problems"]
    assert run.summary.set_index("candidate").verdict["ensemble"] == verdict
    assert problem["saved_model"] == ("ensemble" if verdict == "tied" else problem["best"])


def test_one_candidate_has_no_ensemble_and_the_run_says_so(cli):
    assert "There is no ensemble" in cli("dataset=iris", *PAIR[:3], "tracking=none").text


@pytest.mark.full_report
def test_auto_saves_a_tied_ensemble_reports_the_search_and_reproduces(cli):
    words = (*customers_file(), "experiment=auto", "model=logreg,tree", "split.repeats=1")
    done = cli(*words, "search.trials=12", "search.budget=null", "tracking=none", "--json")
    (problem,) = done.json["problems"]
    assert (problem["metric"], problem["saved_model"]) == ("log_loss", "ensemble")
    assert runner.load("latest").summary.set_index("candidate").verdict["ensemble"] != "worse"
    report = (runner.load("latest").path / "report.md").read_text()
    for title in ("The ensemble", "against the time spent", "Which settings mattered"):
        assert title in report
    assert cli("reproduce", "latest").status == 0


@pytest.mark.parametrize(("dataset", "metric"), [("iris", "log_loss"), ("diabetes", "rmse")])
def test_auto_suits_either_task_and_keeps_to_what_is_given(dataset, metric):
    given = ["experiment=auto", f"dataset={dataset}", "boost.leaves=5", "mlp.width=7,9"]
    experiment = resolve_request(parse_request(given))
    _, (problem,) = bind(experiment)
    assert problem.metric.name == metric and not problem.warnings
    listed = [space.candidate({}).settings for space in experiment.search.spaces if space.listed]
    assert {settings["leaves"] for settings in listed if "leaves" in settings} == {5}
    assert {settings["width"] for settings in listed if "width" in settings} == {7}


def test_with_many_classes_the_ensemble_learns_a_temperature(sweep):
    words = ("dataset=digits", "model=logreg", "C=300,1000", "metric=log_loss", "split.repeats=2")
    run = sweep(*words, "search.ensemble=true", "save_model=ensemble", "explain.importance=false")
    losses = run.summary.set_index("candidate")["log_loss"]
    assert losses["ensemble"] < 0.8 * losses["logreg C=300"]
    assert json.loads((run.path / "model/1/model.json").read_bytes())["decision"]["power"] > 1.5


def test_a_search_that_left_models_out_reproduces(sweep, cli):
    words = ("experiment=auto", "search.budget=2", "prepare.monotone={bmi:1}")
    assert cli("reproduce", sweep("dataset=diabetes", *words).name).status == 0
