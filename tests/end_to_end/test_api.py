import subprocess
import sys

import pandas as pd
import pytest

import runner
from tests.support import customers, customers_file, environment, mlflow_runs, without_times, write

QUICK = ["split.repeats=2", "tracking=none"]
HOST_APPLICATION = """
import logging, os, signal, sys
import mlflow
from hydra import compose, initialize
from hydra.core.global_hydra import GlobalHydra

def state():
    root = logging.getLogger()
    return (
        os.getcwd(), dict(os.environ), root.level, list(root.handlers),
        signal.getsignal(signal.SIGINT), mlflow.get_tracking_uri(),
        mlflow.active_run(), GlobalHydra.instance().hydra,
    )

import runner

with initialize(config_path="host", version_base=None):
    mlflow.set_tracking_uri("sqlite:///theirs.db")
    before = state()
    for more in ([], ["tracking=none"]):
        assert len(runner.run(["C=1,2", "split.repeats=2", *more]).summary) == 2
    assert state() == before
    assert compose("config").answer == 42
    assert "matplotlib.pyplot" not in sys.modules
print("done")
"""


def test_a_frame_gives_what_its_file_gives(sweep, capsys):
    from_file = sweep(*customers_file(), "C=1,10", "split.repeats=2")
    frame = customers()
    with pytest.warns(runner.RunnerWarning, match="'id'"):
        run = runner.run(["dataset.target=churn", "C=1,10", "cache=false", *QUICK], data=frame)
    assert capsys.readouterr() == ("", "")
    pd.testing.assert_frame_equal(frame, customers())
    ours, theirs = (without_times(r.scores).drop(columns="dataset") for r in (run, from_file))
    pd.testing.assert_frame_equal(ours, theirs)
    assert runner.load("latest").path == runner.load(run.name).path == runner.load(run.path).path
    assert list(run.summary) == list(pd.read_csv(run.path / "summary.csv"))
    assert run.predict(frame[5:9]).index.tolist() == [5, 6, 7, 8]
    assert run.predict(frame[:0]).empty


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: runner.run(["C=-1"]), runner.ConfigError),
        (lambda: runner.run(["--help"]), runner.ConfigError),
        (lambda: runner.run("C=1"), runner.ConfigError),
        (lambda: runner.run(["dataset=iris", *QUICK], customers()), runner.ConfigError),
        (lambda: runner.run(QUICK, customers()), runner.DataError),
        (lambda: runner.run(QUICK, [[1, 2]]), runner.DataError),
        (lambda: runner.load("absent"), runner.StorageError),
    ],
)
def test_it_raises_and_never_exits(here, call, error):
    with pytest.raises(error):
        call()


def test_the_display_keeps_text_as_text(here):
    run = runner.run(["dataset.name=<script>", *QUICK])
    assert "&lt;script&gt;" in run._repr_html_()
    assert "<script>" not in run._repr_html_()
    assert f"{run.info['problems'][0]['expected_score']['estimate']:.3f}" in repr(run)


@pytest.mark.slow
def test_within_another_hydra_application_it_leaves_all_as_it_was(here):
    write("host/config.yaml", "answer: 42\n")
    write("app.py", HOST_APPLICATION)
    command = [sys.executable, "-u", "app.py"]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert done.stdout == "done\n", done.stderr
    assert len(mlflow_runs(f"sqlite:///{here}/theirs.db")[1]) == 3


def test_a_warning_that_two_problems_share_is_stored_once(sweep):
    run = sweep(customers_file()[0], "dataset.target=age,churn", "model=tree", "split.repeats=2")
    assert sum("Left out column 'id'" in text for text in run.info["warnings"]) == 1
