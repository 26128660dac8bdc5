"""One sweep into the store that needs no set-up, seen from several sides."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import runner
from tests.support import (
    answers,
    fetch,
    finish,
    free_port,
    kill_all,
    mlflow_runs,
    posix_only,
    program,
    start,
    wait_until,
    write,
)

pytestmark = pytest.mark.xdist_group("local store")
SWEEP = (
    "C=1,300,3000",
    "alpha=null,1e9",
    "split.repeats=4",
    "tracking.experiment=Anne's 实验",
    "-m",
)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    done = program(*SWEEP, cwd=folder)
    assert done.status == 1, done.err  # the Candidates with alpha=1e9 fail
    return folder, done


@pytest.fixture
def copied(made, here):
    shutil.copytree(made[0] / "outputs", "outputs")
    return Path("outputs")


def test_one_flat_run_a_candidate_and_a_summary(made):
    folder, _ = made
    client, runs = mlflow_runs(folder / "outputs")
    by_name = {run.info.run_name: run for run in runs}
    stored = runner.load(output_dir=folder / "outputs")
    assert len(runs) == 7
    assert [path.name for path in folder.iterdir()] == ["outputs"]
    for row in stored.summary.itertuples():
        run = by_name[row.candidate]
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
    _, done = made
    assert done.out.index("Recommended:") < done.out.index("candidate") < done.out.index("MLflow")
    assert [line for line in done.out.splitlines() if len(line) > 80 and "://" not in line] == []
    assert [line for line in done.err.splitlines() if not line.startswith("Fitting")] == []


def test_the_same_sweep_in_a_copy_adds_nothing_and_mends_what_a_crash_left(made, copied):
    with sqlite3.connect(copied / "mlflow.db") as store:
        store.execute("UPDATE runs SET status = 'RUNNING' WHERE name LIKE '%C=300 %'")
        metrics = store.execute("SELECT count(*) FROM metrics").fetchone()
    again = program(*SWEEP)
    assert again.out.splitlines()[-1] == made[1].out.splitlines()[-1]
    client, runs = mlflow_runs(copied)
    assert sorted(run.info.status for run in runs) == ["FAILED"] * 3 + ["FINISHED"] * 4
    assert store.execute("SELECT count(*) FROM metrics").fetchone() == metrics
    store.close()
    (model,) = client.search_logged_models([runs[0].info.experiment_id])
    for place in [model.artifact_location, *(run.info.artifact_uri for run in runs)]:
        assert place.startswith(copied.absolute().as_uri())


def test_sync_fills_a_new_store_from_the_runs_alone(made, here, cli):
    odd = here / "a 100%25 odd? 文件夹"
    shutil.copytree(made[0] / "outputs" / "runs", odd / "runs")
    done = cli("sync", f"output_dir={odd}")
    assert "7 MLflow runs added" in done.text
    assert [path.name for path in here.iterdir()] == [odd.name]
    assert len(list(odd.glob("mlartifacts/*/*/artifacts/scores.csv"))) == 7


@posix_only
def test_ui_opens_a_sorted_leaderboard_of_a_store_that_has_moved(made, copied, browser):
    port = free_port()
    server = start("ui", "--port", port)
    try:
        link = server.stdout.readline().split()[-1]
        assert link == made[1].out.split()[-1].replace(":5000", f":{port}")
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(link)
        page.wait_for_selector(".ag-row >> text=best", timeout=60_000)
        headers = page.locator(".ag-header-cell").all_inner_texts()
        assert {"accuracy", "verdict", "C"} <= {text.strip() for text in headers}
        ranked = runner.load().summary
        for place, row in enumerate(ranked[:3].itertuples()):
            cells = " ".join(page.locator(f'.ag-row[row-index="{place}"]').all_inner_texts())
            assert row.candidate in cells
            assert row.verdict in cells
        box = page.locator(".ag-row >> text=best").first.bounding_box()
        assert box["x"] + box["width"] < 1000  # left of the side panel
        page.close()
        (report,) = copied.glob("mlartifacts/*/*/artifacts/report.html")
        report.write_text("the copy's own")
        address = f"http://127.0.0.1:{port}/get-artifact?path=report.html&run_uuid="
        assert fetch(address + report.parents[1].name) == b"the copy's own"
        server.send_signal(signal.SIGINT)
        assert finish(server).status == 0
        wait_until(lambda: not answers(f"http://127.0.0.1:{port}/health"), 20)
    finally:
        kill_all(server)


def test_a_damaged_store_costs_no_result(cli):
    write("outputs/mlflow.db", "not a database" * 100)
    done = cli("split.repeats=2")
    assert (done.status, len(runner.load().summary)) == (0, 1)
    assert "move it away" in done.text


def test_a_new_store_is_not_spoilt_by_the_journal_of_one_that_was_moved_away(copied, cli):
    killed_while_writing = (
        "import os, sqlite3; store = sqlite3.connect('outputs/mlflow.db'); "
        "store.executescript('PRAGMA cache_size=1; BEGIN; DELETE FROM metrics; DELETE FROM tags'); "
        "os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", killed_while_writing], check=True)
    assert (copied / "mlflow.db-journal").exists()
    (copied / "mlflow.db").rename("damaged.db")
    assert "7 MLflow runs added" in cli("sync").text
    with closing(sqlite3.connect(copied / "mlflow.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert [run.info.status for run in mlflow_runs(copied)[1]].count("FINISHED") == 4
