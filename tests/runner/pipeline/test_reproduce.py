import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import runner
from tests.support import customers, customers_file, write

SMALL = ("model=logreg,forest", "n_estimators=5", "split.repeats=2")


@pytest.mark.parametrize(
    "words",
    [
        ("model=tree,forest", "depth=2,null", "n_estimators=5", "seed=1,2"),
        ("solver=auto,sgd", "C=1,10", "split=kfold", "split.folds=2"),
        ("model=hist_gb", "max_iter=5", "dataset=diabetes", "save_model=none"),
    ],
)
def test_a_run_reproduces_without_the_cache(sweep, cli, words):
    sweep(*words, "split.repeats=2")
    shutil.rmtree("outputs/cache")
    done = cli("reproduce", "latest")
    assert done.status == 0, done.text
    assert "identical" in done.text
    assert [path.name for path in Path("outputs").iterdir()] == ["runs"]


def test_it_needs_neither_the_first_folder_nor_the_users_yaml(sweep, cli, monkeypatch):
    write("conf/model/mine.yaml", "kind: tree\ndepth: 2\n")
    run = sweep(*customers_file(), "--config-dir", "conf", "model=mine", "split.repeats=2")
    shutil.rmtree("conf")
    shutil.copytree(run.path, "far/sent")
    monkeypatch.chdir("far")
    assert cli("reproduce", "sent").status == 0
    shutil.move("../customers.csv", "renamed.csv")
    lost = cli("reproduce", "sent")
    assert lost.status == 2
    assert "dataset=FILE" in lost.text
    assert cli("reproduce", "sent", "dataset=renamed.csv").status == 0


def test_both_files_of_a_holdout_can_move(sweep, cli):
    customers(80, seed=1).to_csv("test.csv", index=False)
    sweep(*customers_file(), "split=holdout", "split.test_path=test.csv", "C=1,100")
    Path("moved").mkdir()
    for name in ("customers.csv", "test.csv"):
        shutil.move(name, "moved")
    assert cli("reproduce", "latest", "dataset=moved").status == 0


def test_a_run_made_from_a_frame_reproduces_from_a_file(cli):
    runner.run(["dataset.target=churn", "dataset.drop=[id]", "tracking=none"], customers())
    assert "dataset=FILE" in cli("reproduce", "latest").text
    assert cli("reproduce", "latest", customers_file()[0]).status == 0


def test_one_edited_cell_far_down_is_noticed(sweep, cli):
    table = customers(160_000)[["age", "churn"]]
    table.to_csv("big.csv", index=False)
    sweep("dataset=big.csv", "dataset.target=churn", "split.repeats=1", "save_model=none")
    table.loc[150_000, "age"] += 1
    table.to_csv("big.csv", index=False)
    done = cli("reproduce", "latest")
    assert done.status == 1
    assert "the data: big" in done.text


def test_other_scores_are_reported_with_the_package_that_changed(sweep, cli):
    run = sweep(*SMALL)
    info = run.info
    info["provenance"]["packages"]["numpy"] = "1.0"
    write(run.path / "run.json", json.dumps(info))
    assert cli("reproduce", "latest").status == 0
    path = run.path / "problems" / "1" / "scores.parquet"
    scores = pd.read_parquet(path)
    scores.loc[3, "brier"] += 1e-9
    scores.to_parquet(path)
    done = cli("reproduce", "latest")
    assert done.status == 1
    assert "forest: brier on split 1" in done.text
    assert "the package numpy: 1.0" in done.text


@pytest.mark.parametrize("name", ["scores.csv", "summary.csv"])
def test_an_edited_table_is_noticed(sweep, cli, name):
    path = sweep(*SMALL).path / name
    table = pd.read_csv(path)
    table.loc[0, "accuracy"] += 0.01
    table.to_csv(path, index=False)
    done = cli("reproduce", "latest")
    assert done.status == 1
    assert name in done.text


MARKING = """
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

Path("imported").touch()

class Bayes(GaussianNB):
    pass
"""
MADE = {"_target_": "marking.Bayes"}
SVM = {"name": "svm", "classifier": "sklearn.svm.SVC"}
SAMPLED = {"kind": "random", "portfolio": [{"model": "svm", "kernel": MADE}]}


@pytest.fixture
def received(sweep, here, monkeypatch):
    """Returns the folder of a Run whose config has these changes. `marking` shows an import."""
    run = sweep("dataset=iris", "split.repeats=2", "save_model=none", "explain.importance=false")
    write("marking.py", MARKING)
    monkeypatch.syspath_prepend(here)
    monkeypatch.setenv("PRIVATE", "not-for-messages")
    config = yaml.safe_load((run.path / "config.yaml").read_text())

    def call(**changes):
        write(run.path / "config.yaml", yaml.safe_dump(config | changes, sort_keys=False))
        return run.path

    yield call
    sys.modules.pop("marking", None)


def test_a_received_config_imports_and_reads_nothing_untrusted(received, cli):
    for changes, expected in [
        ({"model": {"classifier": "marking.Bayes"}}, "--trust marking.Bayes"),
        ({"model": {"classifier": MADE}}, "marking.Bayes"),
        ({"model": MADE}, "--trust marking.Bayes"),
        ({"model": {**SVM, "kernel": [MADE]}}, "--trust marking.Bayes"),
        ({"model": SVM, "sweep": {"kernel": "{_target_:marking.Bayes}"}}, "--trust marking.Bayes"),
        ({"sweep": {"model": ["logreg", {"regressor": "marking.Bayes"}]}}, "--trust marking.Bayes"),
        ({"model": SVM, "search": SAMPLED}, "--trust marking.Bayes"),
        ({"model": {**SVM, "train_dir": "elsewhere"}}, "--trust sklearn.svm.SVC"),
        ({"model": {**SVM, "machines": "elsewhere"}}, "--trust sklearn.svm.SVC"),
        ({"seed": "${oc.env:PRIVATE}"}, "--trust oc.env:PRIVATE"),
        ({"dataset": {"path": "${oc.env:PRIVATE}/a.csv"}}, "--trust oc.env:PRIVATE"),
        ({"metric": "PRIVATE", "seed": "${oc.env:${metric}}"}, "Write that value out"),
        ({"model": {**SVM, "kernel": {"_target_": "${metric}"}}}, "Write that value out"),
        ({"model": {**SVM, "C": "${oc.decode:'{_target_:marking.Bayes}'}"}}, "Write that value"),
    ]:
        done = cli("reproduce", received(**changes), "--trust", "another.Class")
        assert (done.status, expected in done.text) == (2, True), (changes, done.text)
        assert "not-for-messages" not in done.text
        assert not Path("imported").exists(), changes


def test_a_trusted_class_is_run(received, cli):
    folder = received(model={"name": "logreg", "classifier": "marking.Bayes"})
    assert cli("reproduce", folder, "--trust", "marking.Bayes").status == 1  # other scores
    assert Path("imported").exists()


def test_a_received_run_chooses_neither_other_files_nor_where_work_goes(received, cli, here):
    tracking = {"kind": "mlflow", "uri": "sqlite:///${oc.env:PRIVATE}.db"}
    folder = received(tracking=tracking, output_dir="elsewhere", engine={"kind": "dask"})
    write(folder / "tracking/none.yaml", "kind: nonsense\n")
    write(folder / "engine/local.yaml", "kind: nonsense\n")
    write(folder / "model/mine.yaml", "classifier: marking.Bayes\n")
    assert cli("reproduce", folder, "--trust", "oc.env:PRIVATE").status == 0
    assert cli("reproduce", received(model="mine")).status == 2
    assert cli("reproduce", received(defaults=[{"model": "mine"}])).status == 2
    assert {path.name for path in here.iterdir()} == {"marking.py", "outputs"}


def test_a_stored_draw_can_only_be_a_number(sweep, cli):
    words = ("model=svm", "search=random", "search.trials=2", "C=interval(1,9)", "dataset=iris")
    run = sweep(*words, "split.repeats=2", "save_model=none", "explain.importance=false")
    path = run.path / "problems" / "1" / "candidates.json"
    candidates = json.loads(path.read_text())
    candidates[0]["origin"]["draws"]["model.C"] = MADE
    write(path, json.dumps(candidates))
    done = cli("reproduce", run.path)
    assert (done.status, "is not a number" in done.text) == (2, True)
