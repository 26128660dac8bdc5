import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from tests.support import customers, customers_file, stored_splits, stored_table, without_times


def test_scores_equal_a_scikit_learn_pipelines_on_the_stored_splits(sweep):
    run = sweep("C=0.5,4", "split.repeats=3")
    features, benign = load_breast_cancer(return_X_y=True)
    malignant = 1 - benign
    for index, (train, test) in enumerate(stored_splits(run)):
        for strength in (0.5, 4):
            oracle = LogisticRegression(C=1 / strength, solver="newton-cholesky", tol=1e-12)
            fitted = make_pipeline(StandardScaler(), oracle)
            fitted.fit(features[train], malignant[train])
            truth, shares = malignant[test], fitted.predict_proba(features[test])[:, 1]
            ours = run.scores.set_index(["candidate", "split"]).loc[f"logreg C={strength}", index]
            expected = {
                "accuracy": metrics.accuracy_score(truth, shares > 0.5),
                "recall": metrics.recall_score(truth, shares > 0.5),
                "roc_auc": metrics.roc_auc_score(truth, shares),
                "log_loss": metrics.log_loss(truth, shares),
                "train_score": fitted.score(features[train], malignant[train]),
            }
            assert ours[list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)
    means = run.scores.groupby("candidate")["accuracy"].agg(["mean", "std"])
    summary = pd.read_csv(run.path / "summary.csv").set_index("candidate").loc[means.index]
    np.testing.assert_allclose(summary[["accuracy", "accuracy_std"]], means)


@pytest.mark.parametrize(("study", "accuracy"), [("logreg_wdbc", 0.97), ("forest_iris", 0.95)])
def test_the_example_studies(sweep, study, accuracy):
    summary = sweep(f"experiment={study}").summary
    assert summary["accuracy"].item() == pytest.approx(accuracy, abs=0.015)


def test_a_shared_forest_fit_scores_as_separate_ones_do_at_any_thread_count(sweep):
    common = (*customers_file(), "model=forest", "split.repeats=3", "cache=false")
    together = sweep(*common, "depth=2,null", "n_estimators=3,9", "voting=soft,hard").scores
    for depth, size, voting in [(2, 3, "hard"), ("null", 3, "soft"), (2, 9, "soft")]:
        settings = (f"depth={depth}", f"n_estimators={size}", f"voting={voting}")
        alone = sweep(*common, *settings, "engine.workers=1").scores
        shared = together[together["candidate"] == " ".join(["forest", *settings])]
        np.testing.assert_array_equal(
            without_times(shared).select_dtypes("number"),
            without_times(alone).select_dtypes("number"),
        )


def test_changing_test_rows_changes_no_fit(sweep):
    table = customers(240)
    table[:160].to_csv("train.csv", index=False)
    table[160:].to_csv("plain.csv", index=False)
    wild = table[160:].assign(age=lambda t: t.age * 1000, spend=np.nan, plan="never seen")
    pd.concat([table[160:170], wild[10:]]).to_csv("wild.csv", index=False)
    common = (
        "dataset=train.csv",
        "dataset.target=churn",
        "split=holdout",
        "split.force=true",
        "model=logreg,forest",
    )
    plain, changed = (sweep(*common, f"split.test_path={name}.csv") for name in ("plain", "wild"))
    assert plain.scores["train_score"].equals(changed.scores["train_score"])
    tables = [stored_table(run, "predictions").set_index("candidate") for run in (plain, changed)]
    for position in (0, 1):
        ours, theirs = (table["p_1"][position].to_numpy() for table in tables)
        np.testing.assert_array_equal(ours[:10], theirs[:10])
        assert not np.allclose(ours[10:], theirs[10:])


def test_a_candidate_that_fails_is_recorded_and_the_rest_go_on(cli):
    done = cli("alpha=0.1,1e9", "split.repeats=2", "tracking=none", "-m")
    summary = runner.load().summary.set_index("alpha")
    assert done.status == 1
    assert summary["verdict"].to_dict() == {0.1: "best", 1e9: "failed"}
    assert np.isnan(summary.loc[1e9, "accuracy"])
    assert "lower alpha" in summary.loc[1e9, "note"]
    assert "lower alpha" in done.text


def test_a_sweep_in_which_every_candidate_fails_still_makes_a_run(cli):
    assert cli("alpha=1e9", "split.repeats=2", "tracking=none").status == 1
    assert runner.load().info["problems"][0]["recommended"] is None
    assert "no saved model" in cli("predict", "latest", "rows.csv").text


@pytest.mark.parametrize("setting", ["C=0", "max_iter=1"])
def test_a_fit_that_did_not_converge_is_never_shown_as_if_it_had(cli, setting):
    done = cli(setting, "split.repeats=2", "tracking=none")
    assert "not converged" in done.text
    assert not runner.load().summary["converged"].item()


def test_each_problem_gets_its_own_verdict(sweep):
    run = sweep("dataset=iris,diabetes", "model=tree", "depth=1,3", "split.repeats=3")
    assert [(p["dataset"], p["task"]) for p in run.info["problems"]] == [
        ("iris", "classification"),
        ("diabetes", "regression"),
    ]
    assert run.summary.query("verdict == 'best'")["dataset"].tolist() == ["iris", "diabetes"]


def test_a_class_with_one_row_is_named_and_keeps_its_probability_column(sweep):
    table = customers()
    table.loc[5, "churn"] = "maybe"
    table.to_csv("rare.csv", index=False)
    run = sweep(
        "dataset=rare.csv",
        "dataset.target=churn",
        "dataset.task=classification",
        "model=logreg,tree",
        "split.repeats=2",
    )
    assert any("maybe" in warning for warning in run.info["warnings"])
    assert "probability_maybe" in run.predict(table)
