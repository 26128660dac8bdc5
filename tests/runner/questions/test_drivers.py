"""What drives it? Is this column worth collecting? Would more rows help?"""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import runner
from tests.support import stored_splits

pytestmark = pytest.mark.filterwarnings("ignore::runner.RunnerWarning")


def table(rows=1500):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["large", "small", "idle"])
    frame["kind"] = random.choice(["a", "b", "c"], rows)
    noise = random.normal(0, 0.5, rows)
    return frame.assign(y=3 * frame["large"] + frame["small"] + 4 * (frame["kind"] == "b") + noise)


def run_on(frame, **more):
    keys = {"dataset.target": "y", "tracking": "none", "split.repeats": 5}
    return runner.run(keys | more.pop("keys", {}), frame, **more)


def test_importance_is_scikit_learns_and_dependence_is_in_the_users_units(here):
    frame = table()
    run = run_on(frame)
    ours, (train, test) = run.importance.set_index("column"), stored_splits(run)[0]
    X, y = frame.drop(columns="y").assign(kind=frame["kind"] == "b").astype(float), frame["y"]
    model, rmse = LinearRegression().fit(X.iloc[train], y[train]), "neg_root_mean_squared_error"
    theirs = permutation_importance(model, X.iloc[test], y[test], scoring=rmse, random_state=0)
    np.testing.assert_allclose(ours["mean"][list(X)], theirs.importances_mean, rtol=0.08, atol=0.01)
    assert list(ours.index[ours["low"] > 0.01]) == ["large", "kind", "small"]
    pd.testing.assert_frame_equal(pd.read_csv(run.path / "importance.csv"), run.importance)
    large = json.loads((run.path / "problems/1/explanation.json").read_text())["dependences"][0]
    assert np.polyfit(large["places"], large["means"][0], 1)[0] == pytest.approx(3, abs=0.1)
    again = run_on(frame, keys={"cache": False, "engine.workers": 1})
    pd.testing.assert_frame_equal(again.importance, run.importance)


@pytest.mark.full_report
def test_related_columns_are_pointed_out_and_it_can_be_turned_off(here):
    frame = table(400).eval("twin = 2 * large + 0.01 * idle")
    report = (run_on(frame).path / "report.md").read_text("utf-8")
    assert "large, twin" in report or "twin, large" in report
    quiet = run_on(frame, keys={"explain.importance": False})
    assert quiet.importance.empty and not (quiet.path / "importance.csv").exists()


def test_a_pipelines_free_text_has_an_importance(here):
    frame = table(300)
    frame["kind"] = [f"{kind}{kind} said n{row}" for row, kind in enumerate(frame["kind"])]
    words = make_column_transformer((CountVectorizer(min_df=5), "kind"))
    run = run_on(frame, models={"words": make_pipeline(words, LinearRegression())})
    assert run.importance.query("mean > 1e-9")["column"].tolist() == ["kind"]


def test_each_column_gets_a_verdict(here):
    run = run_on(table(), keys={"prepare.without": "each"})
    (problem,) = run.info["problems"]
    verdicts = {
        own["variant"].rpartition("=")[2]: own["verdict"] for own in problem["column_worth"]
    }
    assert verdicts == {"large": "worse", "kind": "worse", "small": "worse", "idle": "close"}
    assert "Worth having" in problem["findings"][0]


@pytest.mark.parametrize(("model", "said"), [("linreg", "has flat"), ("tree", "has not flat")])
@pytest.mark.full_report
def test_a_learning_curve_says_whether_it_has_flattened(here, model, said):
    keys = {"model": model, "prepare.train_share": [0.25, 0.5, 1], "split.repeats": 10}
    report = (run_on(table(), keys=keys).path / "report.md").read_text("utf-8")
    assert f"The learning curve {said}tened" in report
