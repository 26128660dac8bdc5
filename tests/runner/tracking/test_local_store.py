"""One sweep into the store that needs no set-up, seen from several sides."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from sqlalchemy import Engine, event

import runner
from tests.support import files_holding, mlflow_runs, write

pytestmark = pytest.mark.xdist_group("tracking")


def test_one_flat_run_a_candidate_and_a_summary(made):
    folder = made.folder
    client, runs = mlflow_runs(folder / "outputs")
    by_name = {run.info.run_name.partition(":")[0]: run for run in runs}
    stored = runner.load(output_dir=folder / "outputs")
    assert len(runs) == 7
    assert {path.name for path in folder.iterdir()} == {"customers.csv", "outputs"}
    assert list(by_name) == ["summary", *stored.summary["candidate"]]  # MLflow's own order
    for rank, row in enumerate(stored.summary.itertuples(), 1):
        run = by_name[row.candidate]
        assert run.data.metrics["rank"] == rank
        assert (float(run.data.params["C"]), run.data.tags["verdict"]) == (row.C, row.verdict)
        assert run.info.status == ("FAILED" if row.verdict == "failed" else "FINISHED")
        if row.verdict != "failed":
            assert run.data.metrics["accuracy"] == row.accuracy
            assert run.data.metrics["roc_auc_std"] == row.roc_auc_std
    best = by_name[stored.summary["candidate"][0]]
    (used,) = best.inputs.dataset_inputs
    assert stored.info["problems"][0]["fingerprint"].startswith(used.dataset.digest)
    scores = pd.read_csv(client.download_artifacts(best.info.run_id, "scores.csv"))
    assert scores["accuracy"].mean() == pytest.approx(best.data.metrics["accuracy"])
    held = {file.path for file in client.list_artifacts(by_name["summary"].info.run_id)}
    assert held >= {"report.html", "summary.csv", "scores.csv", "config.yaml", "charts"}


def test_the_terminal_leads_with_the_answer_and_fits_80_columns(made):
    done = made.done
    assert done.out.index("Use:") < done.out.index("candidate") < done.out.index("MLflow")
    assert [line for line in done.out.splitlines() if len(line) > 80 and "://" not in line] == []
    assert [line for line in done.err.splitlines() if not line.startswith("Fitting")] == []


def test_the_same_sweep_in_a_copy_adds_nothing_and_mends_what_a_crash_left(made, copied, cli):
    with sqlite3.connect(copied / "mlflow.db") as store:
        store.execute("UPDATE runs SET status = 'RUNNING' WHERE name LIKE '%C=3000 %'")
        metrics = store.execute("SELECT count(*) FROM metrics").fetchone()
    again = cli(*made.words)
    assert again.out.split("/#/")[-1] == made.done.out.split("/#/")[-1]
    client, runs = mlflow_runs(copied)
    assert sorted(run.info.status for run in runs) == ["FAILED"] * 3 + ["FINISHED"] * 4
    assert store.execute("SELECT count(*) FROM metrics").fetchone() == metrics
    store.close()
    assert len(client.search_model_versions()) == 1
    (model,) = client.search_logged_models([runs[0].info.experiment_id])
    for place in [model.artifact_location, *(run.info.artifact_uri for run in runs)]:
        assert place.startswith(copied.absolute().as_uri())


def test_a_damaged_store_costs_no_result(cli):
    write("outputs/mlflow.db", "not a database" * 100)
    done = cli("split.repeats=2")
    assert (done.status, len(runner.load().summary)) == (0, 1)
    assert "move it away" in done.text


def test_sync_fills_a_new_store_from_the_runs_alone_beside_the_journal_of_an_old_one(
    copied, here, cli
):
    killed_while_writing = (
        "import os, sqlite3; store = sqlite3.connect('outputs/mlflow.db'); "
        "store.executescript('PRAGMA cache_size=1; BEGIN; DELETE FROM metrics; DELETE FROM tags'); "
        "os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", killed_while_writing], check=True)
    odd = here / "a 100%25 odd? 文件夹"
    odd.mkdir()
    for name in ("runs", "mlflow.db-journal"):
        (copied / name).rename(odd / name)
    assert "7 runs or models added" in cli("sync", f"output_dir={odd}").text
    assert {path.name for path in here.iterdir()} == {odd.name, "outputs", "customers.csv"}
    assert len(list(odd.glob("mlartifacts/*/*/artifacts/scores.csv"))) == 7
    with closing(sqlite3.connect(odd / "mlflow.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        finished = store.execute("SELECT count(*) FROM runs WHERE status = 'FINISHED'")
        assert finished.fetchone() == (4,)


def test_a_sweep_that_loses_the_race_for_a_shared_row_is_logged_whole(copied, cli):
    raced = {}

    def rival(_connection, _cursor, statement, values, *_):
        """Another sweep writes the row between MLflow's look for it and its insert."""
        for table in {"datasets", "experiment_tags"} - raced.keys():
            if statement.startswith(f"INSERT INTO {table} ") and "Kind" not in str(values):
                with closing(sqlite3.connect(copied / "mlflow.db")) as store, store:
                    raced[table] = store.execute(statement, values).rowcount

    event.listen(Engine, "before_cursor_execute", rival)
    try:
        assert cli("sync", "tracking.experiment=shared").status == 0
    finally:
        event.remove(Engine, "before_cursor_execute", rival)
    client = mlflow_runs(copied)[0]
    experiment = client.get_experiment_by_name("shared")
    runs = client.search_runs([experiment.experiment_id])
    assert raced == {"datasets": 1, "experiment_tags": 1}
    assert [(r.info.status != "RUNNING", len(r.inputs.dataset_inputs)) for r in runs] == [
        (True, 1)
    ] * 7
    assert f"mlflow.sharedViewState.{runs[0].data.tags['sweep']}" in experiment.tags


def test_a_value_from_the_environment_is_stored_as_its_reference(copied, here, cli, monkeypatch):
    (here / "customers.csv").rename("token-9f8e7d.csv")
    monkeypatch.setenv("DATA", "token-9f8e7d.csv")
    done = cli("dataset=${oc.env:DATA}", "dataset.target=churn", "split.repeats=2")
    assert (done.status, "did not get" in done.text) == (0, False)
    assert files_holding("token-9f8e7d", "outputs") == []
    assert files_holding("oc.env:DATA", "outputs")
    assert cli("reproduce", "latest", "--trust", "oc.env:DATA").status == 0


def test_a_run_name_names_the_summary_and_tags_every_run(made, copied, cli):
    cli(*made.words, "run_name=second look")
    _, runs = mlflow_runs(copied)
    named = [run.info.run_name for run in runs if run.data.tags.get("run_name") == "second look"]
    assert (len(runs), len(named), named[0]) == (14, 7, "second look")


def test_runs_that_are_written_together_equal_those_of_mlflows_client(copied, cli):
    def described(where):
        client, runs = mlflow_runs(where)
        found = {}
        for run in runs:
            info, data = run.info, run.data
            files = {file.path: file.file_size for file in client.list_artifacts(info.run_id)}
            history = [m.value for m in client.get_metric_history(info.run_id, "rank")]
            inputs = [each.to_dictionary() for each in run.inputs.dataset_inputs]
            facts = info.status, info.start_time, info.end_time, info.user_id, info.lifecycle_stage
            found[info.run_name] = facts, data.to_dictionary(), inputs, files, history
        return found

    assert cli("sync", "tracking.uri=sqlite:///plain/mlflow.db").status == 0
    assert described(copied) == described("plain")
