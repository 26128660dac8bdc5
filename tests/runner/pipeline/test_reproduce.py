import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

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
