"""Runs with holes, with fields or metrics that they lack, and verdicts from the table's numbers."""

import json

import numpy as np
import pandas as pd
import pytest

import runner
from runner._execution.job import Proposal
from runner._search.base import Grid


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "log_loss"])
def test_the_verdict_rests_on_the_tables_numbers(sweep, cli, metric):
    run = sweep("C=0,1e-6,1e-4", f"metric={metric}", "split.repeats=1", "save_model=none")
    scores = run.summary[metric] * (-1 if metric == "log_loss" else 1)
    assert run.summary["verdict"][scores.idxmax()] == "best"
    assert scores.is_monotonic_decreasing
    stored = pd.read_parquet(run.path / "problems/1/predictions.parquet")
    assert stored["p_1"].dtype == np.float64


@pytest.mark.full_report
def test_a_search_may_leave_holes(sweep, cli, monkeypatch):
    def in_two_rounds(self, results):
        _, *others = candidates = results.problem.candidates
        if not results.candidates:
            return [Proposal(candidate, [1, 3]) for candidate in candidates]
        return [] if results.is_complete(1) else [Proposal(c, range(5)) for c in others]

    words = ("C=1,1e4,1e5", "split.repeats=5")
    with monkeypatch.context() as patch:
        patch.setattr(Grid, "propose", in_two_rounds)
        run = sweep(*words, "cache=false")
    summary = run.summary.set_index("candidate")
    assert summary["accuracy"].idxmax() == "logreg C=1"
    assert summary["verdict"]["logreg C=1"] == "dropped"
    assert run.info["problems"][0]["best"] == "logreg C=10000"
    assert (run.info["fitted"], run.info["reused"]) == (12, 0)
    cells = ["candidate", "split"]
    ours, whole = (each.scores.set_index(cells)["accuracy"] for each in (run, sweep(*words)))
    assert ours["logreg C=1"].index.tolist() == [1, 3]
    assert ours.equals(whole[ours.index])
    assert cli("reproduce", run.name).status == 0
    assert "dropped" in cli("compare", run.name, "latest").text
    assert "dropped" in (run.path / "report.md").read_text("utf-8")


def test_a_run_that_lacks_a_field_or_a_metric_opens_and_compares(sweep, cli):
    run = sweep("C=0.01,100", "split.repeats=4")
    expected = cli("compare", "latest", "latest", "metric=brier").out
    folder = run.path / "problems" / "1"
    scores = pd.read_parquet(folder / "scores.parquet")
    scores.drop(columns="brier").to_parquet(folder / "scores.parquet")
    candidates = json.loads((folder / "candidates.json").read_bytes())
    for candidate in candidates:
        del candidate["means"]["brier"], candidate["stds"]["brier"], candidate["warnings"]
    (folder / "candidates.json").write_text(json.dumps(candidates))
    info = run.info
    del info["problems"][0]["more_splits_help"]
    (run.path / "run.json").write_text(json.dumps({**info, "from a later release": 1}))
    assert len(runner.load().summary) == 2
    assert cli("report", "latest").status == 0
    assert cli("compare", "latest", "latest", "metric=brier").out == expected


def test_a_field_of_the_wrong_type_is_named(sweep):
    run = sweep("split.repeats=2", "save_model=none")
    (run.path / "run.json").write_text(json.dumps({**run.info, "fitted": "many"}))
    with pytest.raises(runner.StorageError, match=r"damaged.*fitted"):
        runner.load()
