"""A whole output folder of release 1.0.0: six Runs, their cache and their MLflow store.

It is never made again. Between them the Runs, on a simulated table, have every model, every split
scheme, regression and an outside class. The one with time splits was not sent to MLflow.
"""

import json
import re
import tarfile

import pandas as pd
import pytest

import runner
from tests.support import ROOT, mlflow_runs

ARCHIVE = ROOT / "tests" / "fixtures" / "release-1.0.0-outputs.tar.xz"
LABELS = ["random", "one-split", "kfold", "group", "time", "holdout"]


@pytest.fixture
def index(here):
    """For each Run, its name and the types that its saved model needs trusted."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(filter="data")
    return json.loads((here / "expected" / "runs.json").read_bytes())


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.full_report
def test_a_run_loads_predicts_reports_compares_and_reproduces(index, cli, label):
    name, trust = index[label]["run"], index[label]["trust"]
    run = runner.load(name)
    (problem,) = run.info["problems"]
    for table in ("summary", "scores"):
        written = pd.read_csv(run.path / f"{table}.csv").dropna(axis=1, how="all")
        numbers = written.select_dtypes("number").astype(float)
        pd.testing.assert_frame_equal(getattr(run, table)[list(numbers)].astype(float), numbers)

    expected = pd.read_csv(f"expected/{label}.csv")
    done = cli("predict", name, "later.csv", "-o", "now.csv", "--trust", ",".join(trust))
    assert done.status == 0, done.text
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), expected, rtol=1e-12)

    (run.path / "report.html").unlink()
    assert cli("report", name).status == 0
    assert problem["recommended"] in (run.path / "report.html").read_text("utf-8")

    compared = cli("compare", name, name)
    assert compared.status == 0, compared.text
    assert all(f"{mean:.2f}"[:3] in compared.out for mean in run.summary[problem["metric"]])

    reproduced = cli("reproduce", name, "dataset=rows.csv")
    assert reproduced.status == 0, reproduced.text


def test_an_old_run_is_compared_with_a_new_one(index, cli, sweep):
    data = ("dataset=rows.csv", "dataset.target=churn", "split.repeats=3")
    new = sweep(*data, "C=10,1000", "max_iter=20")
    done = cli("compare", index["random"]["run"], new.name, "metric=roc_auc")
    assert done.status == 0, done.text
    assert "logreg C=10 [1,2]" in done.text
    assert "logreg C=1000 [2]" in done.text


def test_the_runs_are_listed_and_the_cache_is_cleared(index, cli, here):
    listed = cli("list").text
    assert all(entry["run"] in listed for entry in index.values())
    assert "unreadable" not in listed
    assert cli("clean").status == 0
    assert not list((here / "outputs" / "cache").rglob("*.entry"))


def test_sync_adds_to_the_store_only_what_it_lacks(index, cli):
    before = {run.info.run_id: run.data.metrics for run in mlflow_runs("outputs")[1]}
    for done in (cli("sync"), cli("sync", index["time"]["run"])):
        assert done.status == 0, done.text
    client, runs = mlflow_runs("outputs")
    added = [run.info.run_name for run in runs if run.info.run_id not in before]
    assert sorted(added) == ["summary", "tree depth=1", "tree depth=3"]
    for run in runs:
        assert before.get(run.info.run_id, {}).items() <= run.data.metrics.items()
        if run.info.run_name == "summary":
            assert "report.html" in [file.path for file in client.list_artifacts(run.info.run_id)]


def test_it_holds_no_path_of_a_machine(index, here):
    absolute = re.compile(rb"/(tmp|home|root|work|Users)/")
    assert [p for p in here.rglob("*") if p.is_file() and absolute.search(p.read_bytes())] == []
