"""A whole output folder of each release: Runs, their cache and their MLflow store.

None is ever made again. The Runs are on a simulated table. Those of 1.0.0 have its every model and
split scheme, regression and an outside class; the one with time splits was not sent to MLflow.
Those of 1.1.0 add its models, searches, ensemble, preparations, decision rules and intervals, and
in an archive of their own, networks trained with shampoo. Those of 1.2.0 add its Encoders,
Objectives and Schemes. Three of them predict as stored but are fitted otherwise by the release,
so a second archive has those three as the release fits them.
"""

import json
import re
import tarfile

import pandas as pd
import pytest

import runner
from tests.support import ROOT, mlflow_runs

LABELS = {
    "1.0.0": ["random", "one-split", "kfold", "group", "time", "holdout"],
    "1.1.0": ["boost", "linreg", "extra_trees", "mlp", "search", "ensemble", "svm"],
    "1.1.0-shampoo": ["shampoo", "shampoo-regression"],
    "1.2.0": [
        *("text", "derived", "poisson", "gamma", "tweedie"),
        *("quantile", "median", "relative", "tempered"),
    ],
    "1.2.0-losses": ["gamma", "tweedie", "quantile"],
}
NETWORKS = ("mlp", "gamma", *LABELS["1.1.0-shampoo"])  # they sum float32 in their CPU's order
OUTSIDE_CODE = "oc.env:LATER_ROWS,sklearn.neighbors.KNeighborsClassifier"
# Their table has a date, which is encoded otherwise since release 1.2.0.
DATES_ENCODED_ANEW = {*(label for own in list(LABELS.values())[:3] for label in own)} - {
    "time",
    "extra_trees",
}
FLAT_OPTIMA = ("median", "relative")  # another processor may stop elsewhere on them
each_release = pytest.mark.parametrize("release", LABELS)


@pytest.fixture
def index(here, release):
    """For each Run, its name, the types that its saved model needs trusted, and predict's flags."""
    with tarfile.open(ROOT / "tests" / "fixtures" / f"release-{release}-outputs.tar.xz") as archive:
        archive.extractall(filter="data")
    return json.loads((here / "expected" / "runs.json").read_bytes())


@pytest.mark.parametrize(("release", "label"), [(r, own) for r in LABELS for own in LABELS[r]])
@pytest.mark.full_report
def test_a_run_loads_predicts_reports_compares_and_reproduces(index, cli, release, label):
    name, trust = index[label]["run"], index[label]["trust"]
    run = runner.load(name)
    (problem,) = run.info["problems"]
    for table in ("summary", "scores"):
        written = pd.read_csv(run.path / f"{table}.csv").dropna(axis=1, how="all")
        numbers = written.select_dtypes("number").astype(float)
        pd.testing.assert_frame_equal(getattr(run, table)[list(numbers)].astype(float), numbers)

    rtol = 1e-4 if label in NETWORKS else 1e-12
    expected = pd.read_csv(f"expected/{label}.csv")
    flags = ("--trust", ",".join(trust), *index[label].get("options", ()))
    done = cli("predict", name, "later.csv", "-o", "now.csv", *flags)
    assert done.status == 0, done.text
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), expected, rtol=rtol)

    (run.path / "report.html").unlink()
    assert cli("report", name).status == 0
    assert problem["saved_model"] in (run.path / "report.html").read_text("utf-8")

    compared = cli("compare", name, name)
    assert compared.status == 0, compared.text
    assert all(f"{mean:.2f}"[:3] in compared.out for mean in run.summary[problem["metric"]])

    reproduced = cli("reproduce", name, "dataset=rows.csv", "--trust", OUTSIDE_CODE)
    if label in DATES_ENCODED_ANEW or (release == "1.2.0" and label in LABELS["1.2.0-losses"]):
        assert (reproduced.status, "the code of tabular-runner" in reproduced.text) == (1, True)
    else:
        assert reproduced.status in (0, int(label in FLAT_OPTIMA)), reproduced.text


@pytest.mark.parametrize("release", ["1.0.0"])
def test_an_old_run_is_compared_with_a_new_one(index, cli, sweep):
    data = ("dataset=rows.csv", "dataset.target=churn", "split.repeats=3")
    new = sweep(*data, "C=10,1000", "max_iter=20")
    done = cli("compare", index["random"]["run"], new.name, "metric=roc_auc")
    assert done.status == 0, done.text
    assert "logreg C=10 [1]" in done.text
    assert "logreg C=1000 [2]" in done.text


@each_release
def test_the_runs_are_listed_and_the_cache_is_cleared(index, cli, here):
    listed = cli("list").text
    assert all(entry["run"] in listed for entry in index.values())
    assert "unreadable" not in listed
    assert cli("clean").status == 0
    assert not list((here / "outputs" / "cache").rglob("*.entry"))


@pytest.mark.parametrize(
    ("release", "unsent", "lacking"),
    [
        ("1.0.0", "time", ["summary", "tree depth=1", "tree depth=3"]),
        ("1.1.0", "svm", ["knn", "svm", "svm"]),
    ],
)
def test_sync_adds_to_the_store_only_what_it_lacks(index, cli, unsent, lacking):
    before = {run.info.run_id: run.data.metrics for run in mlflow_runs("outputs")[1]}
    for done in (cli("sync"), cli("sync", index[unsent]["run"])):
        assert done.status == 0, done.text
    client, runs = mlflow_runs("outputs")
    added = [run.info.run_name.partition(":")[0] for run in runs if run.info.run_id not in before]
    assert sorted(added) == lacking
    for run in runs:
        assert before.get(run.info.run_id, {}).items() <= run.data.metrics.items()
    files = [file.path for run in runs for file in client.list_artifacts(run.info.run_id)]
    assert files.count("report.html") == len(index)


@each_release
def test_it_holds_no_path_of_a_machine(index, here):
    absolute = re.compile(rb"/(tmp|home|root|work|Users)/")
    assert [p for p in here.rglob("*") if p.is_file() and absolute.search(p.read_bytes())] == []
