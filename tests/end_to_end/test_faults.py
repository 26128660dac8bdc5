import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import runner
from tests.support import (
    environment,
    finish,
    kill_all,
    mlflow_runs,
    posix_only,
    program,
    start,
    wait_until,
    without_times,
    write,
)

SWEEP = ("model=logreg,forest", "C=1,10", "n_estimators=30", "split.repeats=30", "-m")
STUCK = """
import hashlib, pathlib

class Stuck:
    def fit(self, X, y):
        pathlib.Path("fitting").touch()
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # compiled code that will not return

    def predict(self, X): ...
"""


def exists(pattern):
    return lambda: next(Path("outputs").glob(pattern), None)


@posix_only
def test_the_same_command_finishes_after_being_stopped_at_each_stage(sweep):
    undisturbed = sweep(*SWEEP[:-1], "output_dir=undisturbed").scores
    process = start(*SWEEP)
    wait_until(exists("cache/*/*/*.entry"))
    os.killpg(process.pid, signal.SIGINT)
    done = finish(process)
    assert done.status == 130
    assert "same command again" in done.text
    assert "Traceback" not in done.text
    for moment in ("runs/*/run.json", ".*.partial", "mlartifacts/*/*/artifacts"):
        if moment == ".*.partial":  # the MLflow store, being made
            Path("outputs/mlflow.db").unlink(missing_ok=True)
        process, before = start(*SWEEP), set(Path("outputs").glob(moment))
        wait_until(lambda: set(Path("outputs").glob(moment)) - before)  # noqa: B023
        kill_all(process)
        for record in Path("outputs").glob("runs/*/run.json"):
            with suppress(runner.StorageError):  # as it must be, unless all is there
                assert (runner.load(record.parent).path / "report.html").exists()
    done = program(*SWEEP, "--json")
    assert (done.status, done.json["reused"]) == (0, 90)
    pd.testing.assert_frame_equal(without_times(runner.load().scores), without_times(undisturbed))
    assert [run.info.status for run in mlflow_runs("outputs")[1]] == ["FINISHED"] * 4


@posix_only
def test_ctrl_c_does_not_wait_for_a_fit(here):
    write("stuck.py", STUCK)
    write("conf/model/stuck.yaml", "classifier: stuck.Stuck\n")
    process = start("--config-dir", "conf", "model=stuck", "tracking=none")
    wait_until(Path("fitting").exists)
    process.send_signal(signal.SIGINT)
    assert finish(process).status == 130


def test_four_sweeps_at_once_on_a_fresh_folder(here):
    grids = ["C=1,2", "C=1,2", "C=3,4", "C=5,6"]
    processes = [start(grid, "split.repeats=2", "-m", "--json") for grid in grids]
    outcomes = [finish(process) for process in processes]
    assert [(done.status, "did not get" in done.text) for done in outcomes] == [(0, False)] * 4
    assert len({done.json["path"] for done in outcomes}) == 4
    runs = mlflow_runs("outputs")[1]
    assert sorted(run.data.params["C"] for run in runs if run.data.params) == list("123456")
    assert {run.info.status for run in runs} == {"FINISHED"}


@posix_only
@pytest.mark.parametrize("more", ["cache=true", "cache=false"])
def test_a_full_disk_leaves_earlier_runs_whole(sweep, more):
    earlier = sweep("split.repeats=2")
    files = {path: path.read_bytes() for path in earlier.path.rglob("*") if path.is_file()}
    limited = (
        "import resource; from runner._cli.main import start; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); start()"
    )
    command = [sys.executable, "-B", "-c", limited, "C=7", "tracking=none", more]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert done.returncode == 2
    assert "Free some space" in done.stderr
    assert "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in files} == files
    assert list(Path("outputs/runs").iterdir()) == [Path("outputs/runs", earlier.name)]
    assert not list(Path("outputs").rglob("*.partial"))


def test_a_place_that_cannot_be_written_is_refused_before_any_fit(cli):
    write("file", "")
    done = cli("output_dir=file/outputs", "tracking=none")
    assert done.status == 2
    assert "Cannot write" in done.text
    assert "Fitting" not in done.text


@posix_only
def test_a_reader_that_stops_early_does_not_cost_the_run(here):
    process = start("split.repeats=2", "tracking=none")
    process.stdout.close()
    assert "Traceback" not in process.stderr.read()
    assert process.wait() == 0
    assert len(runner.load().summary) == 1
