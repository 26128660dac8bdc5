"""Mappings, estimator objects and scorers, given in Python."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import runner
from tests.support import customers, environment, stored_splits, write

pytestmark = pytest.mark.filterwarnings("ignore::runner.RunnerWarning")
QUICK = {"dataset.target": "churn", "split.repeats": 3, "tracking": "none"}


def commented(rows=160, seed=0):
    frame = customers(rows, seed).rename(columns={"age": " age  now"})
    moods = np.where(frame["churn"] == "yes", "slow and dear", "fine")
    frame["comment"] = [f"{mood} says number {seed}{n}" for n, mood in enumerate(moods)]
    frame["plan"] = frame["plan"].astype("category")
    return frame.set_axis(frame.index[::-1] + 1000)


def pipeline():
    columns = make_column_transformer(
        (SimpleImputer(), [" age  now", "spend"]),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        (TfidfVectorizer(), "comment"),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=500))


def test_an_object_gets_the_raw_frame_as_in_a_direct_call(cli):
    frame, new = commented(), commented(20, seed=1)
    asked = {**QUICK, "model": ["mine", "logreg"], "mine.logisticregression__C": [0.1, 3]}
    name = "mine logisticregression__C=3"
    run = runner.run({**asked, "save_model": name}, data=frame, models={"mine": pipeline()})
    oracle = pipeline().set_params(logisticregression__C=3)
    X, y, (train, test) = frame.drop(columns="churn"), frame["churn"], stored_splits(run)[2]
    said = run.predictions(name).query("split == 2")
    assert list(said["row"]) == list(test)
    assert list(said["actual"]) == list(y.iloc[test])
    direct = clone(oracle).fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])
    np.testing.assert_allclose(said[["probability_no", "probability_yes"]], direct)
    expected = oracle.fit(X, y).predict_proba(new)
    np.testing.assert_allclose(run.model.predict_proba(new), expected)
    new.to_csv("new.csv", index=False)  # a file has lost the types
    trusted = cli("predict", "latest", "new.csv").text.split("--trust ")[1].split()[0]
    assert cli("predict", "latest", "new.csv", "-o", "out.csv", "--trust", trusted).status == 0
    np.testing.assert_allclose(pd.read_csv("out.csv")["probability_yes"], expected[:, 1])
    with pytest.raises(runner.DataError, match="comment"):
        run.model.predict(new.drop(columns="comment"))
    assert "models={'mine': ...}" in cli("reproduce", "latest").text


def test_the_cache_tells_objects_and_their_frames_apart(here):
    def reused(model, frame):
        asked = {**QUICK, "save_model": "none", "split.repeats": 1}
        return runner.run(asked, data=frame, models={"mine": model}).info["reused"]

    def scaled(factor):
        step = FunctionTransformer(lambda X: X[[" age  now"]] * factor)
        return make_pipeline(step, LogisticRegression())

    frame = commented()
    assert [reused(scaled(factor), frame) for factor in (1, 1, 2)] == [0, 1, 0]
    assert reused(scaled(1), frame.assign(comment=frame["comment"] + "!")) == 0


def test_scorers_score_rank_and_tune_the_threshold(cli):
    def profit(estimator, X, y):
        called = estimator.predict(X) == "yes"
        return (called * np.where(y == "yes", X[" age  now"], -5)).mean()

    frame = commented()
    scorers = {"profit": profit, "f": make_scorer(f1_score, pos_label="yes"), "l": "neg_log_loss"}
    asked = {**QUICK, "metric": "profit", "decision.threshold": [None, "auto"]}
    run = runner.run(asked, data=frame, metrics=scorers)
    assert run.summary["profit"].is_monotonic_decreasing
    assert (run.summary["interval_low"] < run.summary["profit"]).all()
    np.testing.assert_allclose(run.scores["f"], run.scores["f1"])
    said = run.predictions().query("split == 0")
    ours = run.scores[run.scores["candidate"] == run.info["problems"][0]["saved_model"]].iloc[0]
    gains = np.where(said["actual"] == "yes", frame[" age  now"].iloc[said["row"]], -5)
    assert ours["profit"] == pytest.approx((gains * (said["prediction"] == "yes")).mean())
    assert ours["l"] == pytest.approx(-log_loss(said["actual"], said["probability_yes"]))
    assert "profit" in (run.path / "report.md").read_text("utf-8")
    assert "metric=accuracy" in cli("compare", "latest", "latest").text


def test_reproduce_says_which_scores_need_a_scorer(cli):
    runner.run({"split.repeats": 2, "tracking": "none"}, metrics={"j": "neg_log_loss"})
    done = cli("reproduce", "latest")
    assert (done.status, "j was not checked" in done.text) == (0, True)


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"metrics": {"f": f1_score}}, "make_scorer"),
        ({"metrics": {"f": "f1"}}, "pos_label"),
        ({"metrics": {"accuracy": "accuracy"}}, "Use another"),
        ({"models": {"mine": "logreg"}}, "not an estimator"),
        ({"models": [LogisticRegression()]}, "by name"),
    ],
)
def test_a_bad_object_is_refused_before_any_fit(here, more, said):
    with pytest.raises(runner.ConfigError, match=said):
        runner.run(QUICK, data=customers(), **more)
    assert not (here / "outputs").exists()


@pytest.mark.slow
def test_a_script_without_a_main_guard_runs_its_own_class_on_dask(here):
    script = """
import runner
from sklearn.naive_bayes import GaussianNB
class Mine(GaussianNB):
    pass
asked = {"engine": "dask", "engine.workers": 1, "tracking": "none", "split.repeats": 2}
print(runner.run(asked, models={"mine": Mine()}).summary["accuracy"].item())
"""
    write("script.py", script)
    out = subprocess.check_output([sys.executable, "script.py"], env=environment(), timeout=200)
    assert float(out) > 0.9
