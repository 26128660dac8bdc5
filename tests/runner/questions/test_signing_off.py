"""Reasons, scores by group, few columns, the check of new rows, databases and single requests."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import runner
from tests.support import customers, customers_file, without_times

FEW = "split.repeats=3"
pytestmark = pytest.mark.filterwarnings("ignore::runner.RunnerWarning")


@pytest.mark.parametrize(
    "words",
    [
        "model=logreg",
        "model=boost",
        "model=forest n_estimators=5",
        "model=mlp epochs=5",
        "model=hist_gb max_iter=5",
        "model=logreg,tree search.ensemble=true save_model=ensemble",
    ],
)
@pytest.mark.parametrize("target", ["churn", "age", "plan"])
def test_shapley_values_add_up_to_the_prediction(sweep, words, target):
    words = words.replace("logreg", "linreg" if target == "age" else "logreg").split()
    run = sweep(
        customers_file()[0], f"dataset.target={target}", FEW, "explain.importance=false", *words
    )
    new = customers(12, seed=1)
    parts = run.explain(new)
    assert list(parts) == ["base", *run.info["problems"][0]["features"]]
    total = parts.sum(axis=1).to_numpy()
    said = run.model.predict(new) if target == "age" else run.model.predict_proba(new)
    if target != "age":
        positive = (
            list(run.model.classes_).index(run.info["problems"][0]["positive"])
            if target == "churn"
            else None
        )
        said = said.max(axis=1) if positive is None else said[:, positive]
    assert np.allclose(total, said, atol=1e-6) or np.allclose(expit(total), said, atol=1e-6)


def test_a_reason_names_a_column_with_its_value(sweep, cli):
    sweep(*customers_file(), FEW)
    assert (
        cli("predict", "latest", "customers.csv", "--reasons", "2", "-o", "out.parquet").status == 0
    )
    said, frame = pd.read_parquet("out.parquet"), customers()
    oldest = frame["age"].idxmax()
    assert said["reason_1"][oldest] == f"age = {frame['age'][oldest]}"
    assert (said["reason_1_effect"].abs() >= said["reason_2_effect"].abs()).all()


def test_a_dropped_column_gets_scores_by_group(cli):
    frame = customers(1500)
    frame["group"] = np.where(np.arange(1500) % 4, "most", "few")
    frame.loc[frame["group"] == "few", "age"] -= 25
    frame.to_csv("groups.csv", index=False)
    done = cli(
        "dataset=groups.csv",
        "dataset.target=churn",
        "dataset.positive=yes",
        "dataset.drop=[group]",
        "explain.by=[group,spend]",
        FEW,
        "tracking=none",
    )
    run = runner.load()
    said = run.predictions().assign(group=lambda t: frame["group"].to_numpy()[t["row"]])
    expected = said.query("actual == 'no' and group == 'few'")["prediction"].eq("yes").mean()
    ours = pd.read_csv(run.path / "subgroups.csv").set_index("value")
    assert ours["false_positive_rate"]["few"] == pytest.approx(expected)
    assert "Where group is few" in done.text and "Where spend" not in done.text


def test_a_model_of_the_top_columns_needs_only_those(sweep):
    run = sweep(*customers_file(rows=600), "prepare.top=1", FEW)
    assert len(run.predict(customers(5)[["age"]])) == 5
    assert sweep(*customers_file(), "dataset.only=[age,plan]", FEW).info["problems"][0][
        "features"
    ] == ["age", "plan"]


def test_check_passes_like_rows_and_fails_drift_and_shuffled_labels(sweep, cli):
    sweep(*customers_file(rows=1000), FEW)

    def check(frame):
        frame.to_csv("new.csv", index=False)
        return cli("check", "latest", "new.csv", "--json")

    assert sum(check(customers(300, seed)).status for seed in range(1, 21)) <= 1
    new = customers(300, seed=1)
    drifted = check(new.assign(age=new["age"] * 1.4).drop(columns="churn"))
    assert (drifted.status, drifted.json["drift"][0]["column"]) == (1, "age")
    assert check(new.assign(churn=new["churn"].to_numpy()[::-1])).status == 1
    assert any("Failed" in page.read_text("utf-8") for page in Path("outputs/checks").iterdir())


def test_a_challenger_is_tested_against_the_model_in_service(cli):
    data = (*customers_file(rows=600), FEW)
    assert cli(*data, "tracking.register=churn").status == 0
    customers(2000, seed=1).to_csv("new.csv", index=False)
    assert cli(*data, "model=tree", "run_name=tree").status == 0
    done = cli("check", "tree", "new.csv", "--against", "models:/churn/latest")
    assert (done.status, "worse than models:/churn/latest" in done.text) == (1, True), done.text
    assert "version 2" in cli("sync", "tree", "tracking.register=churn").text


@pytest.mark.parametrize(
    "source",
    [
        ["dataset=sqlite:///shop.db", "dataset.table=rows"],
        ["dataset=sqlite:///shop.db", "dataset.query=SELECT * FROM rows WHERE age > 0"],
        ["dataset=parts"],
        ["dataset=month-*.csv"],
    ],
)
def test_other_sources_give_what_one_file_gives(sweep, cli, source):
    frame, expected = customers(), sweep(*customers_file(), FEW)
    with closing(sqlite3.connect("shop.db")) as database:
        frame.to_sql("rows", database, index=False)
    Path("parts").mkdir()
    for number, part in enumerate((frame[:70], frame[70:])):
        part.to_parquet(f"parts/{number}.parquet")
        part.to_csv(f"month-{number}.csv", index=False)
    run = sweep(*source, "dataset.target=churn", FEW)
    ours, theirs = (without_times(each.scores).drop(columns="dataset") for each in (run, expected))
    pd.testing.assert_frame_equal(ours, theirs)
    assert (
        cli("predict", "latest", source[0].removeprefix("dataset="), *source[1:]).out
        == cli("predict", "latest", "customers.csv").out
    )


def test_a_query_cannot_write_and_unlike_files_are_named(cli):
    with closing(sqlite3.connect("shop.db")) as database:
        customers().to_sql("rows", database, index=False)
        assert (
            cli(
                "dataset=sqlite:///shop.db",
                "dataset.query=DELETE FROM rows RETURNING *",
                "dataset.target=churn",
            ).status
            == 2
        )
        assert database.execute("SELECT count(*) FROM rows").fetchone() == (160,)
    customers().to_csv("m-1.csv", index=False)
    customers().drop(columns="plan").to_csv("m-2.csv", index=False)
    done = cli("dataset=m-*.csv", "dataset.target=churn")
    assert (done.status, "m-2.csv" in done.text) == (2, True)


@pytest.mark.parametrize("model", ["logreg", "boost"])
def test_a_dict_gives_what_its_frame_gives(sweep, model):
    run, new = sweep(*customers_file(), FEW, f"model={model}"), customers(30, seed=1)
    rows, expected = json.loads(new.to_json(orient="records")), run.model.predict_proba(new)
    np.testing.assert_allclose(run.model.predict_proba(rows), expected)
    np.testing.assert_allclose(np.vstack([run.model.predict_proba(row) for row in rows]), expected)
