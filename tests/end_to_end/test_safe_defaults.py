"""Nothing is overwritten, sent or predicted wrongly by accident."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import runner
from tests.support import customers, customers_file, mlflow_runs, without_times

FEW = "split.repeats=2"


def test_predict_replaces_only_its_own_earlier_output(sweep, cli, here, monkeypatch):
    monkeypatch.setenv("HOME", str(here))
    run = sweep(*customers_file(), FEW)
    customers(9, seed=1).to_csv("new.csv", index=False)
    kept = {
        path: path.read_bytes()
        for path in (Path("customers.csv"), Path("new.csv"), run.path / "summary.csv")
    }
    predict = ("predict", "latest", "new.csv", "-o")
    for words in (["customers.csv"], ["~/new.csv"], [run.path / "summary.csv", "--force"]):
        assert cli(*predict, *words).status == 2
    assert {path: path.read_bytes() for path in kept} == kept
    assert [cli(*predict, "out.csv").status for _ in range(2)] == [0, 0]
    assert cli(*predict, "customers.csv", "--force").status == 0


def parcels(rows, seed):
    random = np.random.default_rng(seed)
    kilos, sex = random.uniform(1, 30, rows).round(2), random.choice(["male", "female"], rows)
    frame = pd.DataFrame({"weight": kilos, "sex": sex, "noise": random.normal(50, 5, rows)})
    return frame.assign(y=kilos + 15 * (sex == "male") + random.normal(0, 3, rows))


@pytest.mark.parametrize(
    ("column", "change", "stops"),
    [
        ("weight", lambda values: values * 1000, True),
        ("weight", lambda values: np.nan, True),
        ("weight", lambda values: values.mask(values.index % 5 == 0, -999), True),
        ("sex", lambda values: values.str[0].str.upper(), True),
        ("sex", lambda values: values.mask(values.index < 3, "other"), False),
        ("weight", lambda values: values.mask(values.index < 3), False),
        ("noise", lambda values: np.nan, False),
    ],
)
def test_rows_are_refused_only_if_their_predictions_would_be_wrong(
    sweep, cli, column, change, stops
):
    parcels(400, 0).to_csv("train.csv", index=False)
    sweep("dataset=train.csv", "dataset.target=y", FEW)
    new = parcels(100, 1)
    new.assign(**{column: change(new[column])}).to_csv("new.csv", index=False)
    done = cli("predict", "latest", "new.csv", "-o", "out.csv")
    assert (done.status, Path("out.csv").exists()) == (2 * stops, not stops), done.text
    assert column in done.text
    assert cli("predict", "latest", "new.csv", "-o", "out.csv", "--force").status == 0


def test_a_received_run_is_sent_only_where_this_user_says(cli):
    assert cli(FEW, "save_model=none", "tracking.uri=sqlite:///theirs/mlflow.db").status == 0
    received = shutil.copytree(runner.load().path, "received")
    shutil.rmtree("theirs")
    done = cli("sync", received)
    assert (done.status, "Say where it goes" in done.text, Path("theirs").exists()) == (
        2,
        True,
        False,
    )


def test_sync_leaves_a_deleted_version_and_mends_a_truncated_model(cli):
    assert cli(*customers_file(), FEW, "tracking.register=churn").status == 0
    client = mlflow_runs("outputs")[0]
    (version,) = client.search_model_versions()
    assert {"candidate", "expected_score"} <= set(version.tags)
    client.delete_model_version("churn", version.version)
    (logged,) = Path("outputs/mlartifacts").rglob("model.json")
    whole = logged.read_bytes()
    logged.write_bytes(whole[:50])
    assert "nothing was missing" not in cli("sync").text
    assert (list(client.search_model_versions()), logged.read_bytes()) == ([], whole)


def test_stata_sas_and_nested_parquet_give_what_a_csv_gives(sweep):
    frame = customers().drop(columns=["id", "plan"])
    frame.to_csv("t.csv", index=False)
    frame.to_stata("t.dta", write_index=False, value_labels={"age": {79: "79 or more"}})
    pyreadstat.write_xport(frame, "t.xpt")
    frame.assign(tags=[["a", "b"]] * len(frame)).to_parquet("t.parquet")
    sources = (["t.csv"], ["t.dta"], ["t.xpt"], ["t.parquet", "dataset.drop=[tags]"])
    expected, *others = (
        sweep(f"dataset={file}", *more, "dataset.target=churn", FEW) for file, *more in sources
    )
    for run in others:
        pd.testing.assert_frame_equal(without_times(run.scores), without_times(expected.scores))


def test_a_served_model_answers_in_valid_json_or_with_400(cli):
    import mlflow
    from mlflow.pyfunc.scoring_server import invocations

    parcels(200, 0).eval("y = y > 22").to_csv("train.csv", index=False)
    assert cli("dataset=train.csv", "dataset.target=y", "model=svm", FEW).status == 0
    model = mlflow.pyfunc.load_model(str(next(Path("outputs").rglob("MLmodel")).parent))

    def ask(frame):
        body = f'{{"dataframe_records": {frame.to_json(orient="records")}}}'
        return invocations(body, "application/json", model, model.metadata.get_input_schema())

    answer = json.loads(ask(parcels(5, 1)).response, parse_constant=pytest.fail)
    assert len(answer["predictions"]) == 5
    with pytest.raises(mlflow.MlflowException, match="weight") as refused:
        ask(parcels(50, 1).eval("weight = weight * 1000"))
    assert refused.value.get_http_status_code() == 400


def test_a_transport_file_that_is_cut_or_holds_two_tables_is_refused(cli, here):
    import pyreadstat

    pyreadstat.write_xport(
        pd.DataFrame({"x": np.arange(300) / 7, "y": np.arange(300) % 2}), "a.xpt"
    )
    whole = (here / "a.xpt").read_bytes()
    second = whole[whole.index(b"HEADER RECORD*******MEMB") :]
    for content, said in (whole[:-1001], "middle of a record"), (whole + second, "several tables"):
        (here / "a.xpt").write_bytes(content)
        assert said in cli("dataset=a.xpt", "dataset.target=y", "--dry-run").text
