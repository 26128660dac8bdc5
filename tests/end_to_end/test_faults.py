import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest

import runner
from tests.support import (
    ROOT,
    environment,
    finish,
    has_ended,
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
# As sitecustomize, this holds the sweep or its MLflow process still at an audit event.
HOLD = """
import itertools, pathlib, sys, time

seen = itertools.count(1)

def hold(event, arguments):
    if event == {event!r} and {text!r} in str(arguments) and next(seen) == {nth}:
        pathlib.Path("held").touch()
        time.sleep(600)

sys.addaudithook(hold)
"""


@contextmanager
def held_at(event, text, nth=1):
    """A sweep that has come to this point and gets no further, however fast the machine is."""
    Path("held").unlink(missing_ok=True)
    hook = Path(tempfile.mkdtemp(dir=".")).absolute()
    write(hook / "sitecustomize.py", HOLD.format(event=event, text=text, nth=nth))
    process = start(*SWEEP, env={"PYTHONPATH": os.pathsep.join([str(ROOT), str(hook)])})
    try:
        wait_until(lambda: Path("held").exists() or process.poll() is not None)
        assert process.poll() is None, finish(process).text
        yield process
    finally:
        if process.poll() is None:
            kill_all(process)


@posix_only
@pytest.mark.slow
def test_the_same_command_finishes_after_being_stopped_at_each_stage(sweep):
    undisturbed = sweep(*SWEEP[:-1], "output_dir=undisturbed").scores
    store = Path("outputs/mlflow.db")
    with held_at("os.rename", ".entry", nth=5) as process:
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        done = finish(process)
    assert done.status == 130
    assert "same command again" in done.text
    assert "Traceback" not in done.text
    wait_until(lambda: all(map(has_ended, children)))  # its MLflow process may be making the store
    store.unlink(missing_ok=True)

    with held_at("open", "db_migrations/versions"):  # MLflow has made only its first tables
        assert any(path.stat().st_size for path in store.parent.glob(".*.partial"))
        assert not store.exists()
    with held_at("shutil.copyfile", "mlartifacts"):
        assert [run.info.status for run in mlflow_runs("outputs")[1]] == ["RUNNING"]
    with held_at("os.rename", "report.html"):
        unfinished = max(Path("outputs/runs").iterdir())
    with pytest.raises(runner.StorageError, match="unfinished"):
        runner.load(unfinished)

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


@pytest.mark.slow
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
@pytest.mark.slow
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
@pytest.mark.slow
def test_a_reader_that_stops_early_does_not_cost_the_run(here):
    process = start("split.repeats=2", "tracking=none")
    process.stdout.close()
    assert "Traceback" not in process.stderr.read()
    assert process.wait() == 0
    assert len(runner.load().summary) == 1
