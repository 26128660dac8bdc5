import shutil
import socket
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import runner
from runner._search import sweep as sweeping
from tests.support import (
    ROOT,
    customers_file,
    finish,
    free_port,
    program,
    running,
    start,
    wait_until,
    without_times,
    write,
)

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
STALLS_AT_ITS_FOURTH_JOB = """
import itertools, time
from runner._execution import dask_engine
from runner._execution.evaluate import evaluate

jobs = itertools.count(1)

def stalling(*arguments, **how):
    time.sleep(600 if next(jobs) == 4 else 0)
    return evaluate(*arguments, **how)

dask_engine.evaluate = stalling
"""


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("scheduler")
    with running("--port", port, *LOOPBACK, module="distributed.cli.dask_scheduler", cwd=folder):
        wait_until(lambda: listens(port))
        yield f"tcp://127.0.0.1:{port}"


def worker(scheduler, folder, *more, **how):
    """In a folder of its own, so that it cannot read the data by its path."""
    Path(folder).mkdir(exist_ok=True)
    words = (scheduler, *LOOPBACK, "--nthreads", 1, "--no-nanny", "--local-directory", ".")
    return running(*words, *more, module="distributed.cli.dask_worker", cwd=folder, **how)


def assert_same_scores(ours, theirs):
    pd.testing.assert_frame_equal(
        without_times(ours.scores), without_times(theirs.scores), rtol=1e-9
    )


@pytest.mark.slow
def test_a_worker_killed_mid_sweep_loses_nothing(scheduler, sweep):
    words = (*customers_file(), "model=logreg,forest", "n_estimators=5,20", "split.repeats=10")
    local = sweep(*words, "cache=false")
    write("doomed/stalls.py", STALLS_AT_ITS_FOURTH_JOB)
    with worker(scheduler, "doomed", "--preload", "stalls.py"):
        remote = start(*words, "engine=dask", f"engine.address={scheduler}", "tracking=none", "-m")
        wait_until(
            lambda: remote.poll() is not None or len(list(Path("outputs").rglob("*.entry"))) >= 3,
        )
    assert remote.poll() is None, finish(remote).text
    with worker(scheduler, "latecomer"):
        done = finish(remote)
    assert done.status == 0, done.err
    assert_same_scores(runner.load(), local)
    assert not list(Path("latecomer").glob("outputs"))


def test_a_worker_with_other_code_is_refused(scheduler, cli, here):
    for name in ("runner", "algorithms"):
        shutil.copytree(ROOT / name, here / "old" / name, ignore=shutil.ignore_patterns("*.nb?"))
    Path("old/runner/_version.py").write_text('__version__ = "0.0.1"\n')
    with worker(scheduler, "old", env={"PYTHONPATH": str(here / "old")}):
        done = cli("engine=dask", f"engine.address={scheduler}", "tracking=none")
    assert done.status == 2
    assert "version 0.0.1" in done.text


@pytest.mark.slow
def test_a_local_cluster_listens_on_loopback_only_and_says_nothing_stray(sweep):
    words = ("C=1,10", "split.repeats=4", "cache=false")
    local = sweep(*words)
    process, addresses = start(*words, "engine=dask", "tracking=none", "-m"), set()

    def watch():
        family = psutil.Process(process.pid)
        for member in [family, *family.children(recursive=True)]:
            with suppress(psutil.Error):
                addresses.update(c.laddr.ip for c in member.net_connections() if not c.raddr)
        return process.poll() is not None

    wait_until(watch)
    done = finish(process)
    assert (done.status, addresses) == (0, {"127.0.0.1"})
    assert [line for line in done.err.splitlines() if not line.startswith("Fitting")] == []
    assert_same_scores(runner.load(), local)


@pytest.mark.slow
def test_an_unreachable_scheduler(here):
    done = program("engine=dask", f"engine.address=tcp://127.0.0.1:{free_port()}", "tracking=none")
    assert done.status == 2
    assert "Cannot reach a Dask scheduler" in done.text
    assert "Traceback" not in done.text


def test_a_missing_extra(cli, monkeypatch):
    monkeypatch.setattr(sweeping, "find_spec", lambda name: None)
    done = cli("engine=dask", "tracking=none")
    assert done.status == 2
    assert "[dask]" in done.text


@pytest.mark.slow
def test_a_budgeted_search_answers_although_its_only_worker_stalls(scheduler, sweep):
    write("stalled/stalls.py", STALLS_AT_ITS_FOURTH_JOB)
    words = ("model=logreg", "l1_ratio=0", "C=tag(log,interval(0.1,10))", "search=random")
    with worker(scheduler, "stalled", "--preload", "stalls.py"):
        run = sweep(*words, "search.budget=6", "engine=dask", f"engine.address={scheduler}")
    assert run.info["problems"][0]["saved_model"]
    assert run.info["seconds"] < 100  # the stall lasts 600
