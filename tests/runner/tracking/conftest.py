"""One store, made by the real program, and a quick way to log more to copies of it."""

import os
import shutil
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from runner._tracking import tracker, worker
from tests.support import Done, customers, program

SWEEP = (
    *("dataset=customers.csv", "dataset.target=churn", "split.repeats=3", "-m"),
    *("C=1,1.0001,3000", "alpha=null,1e9"),  # two Candidates tie, and those with 1e9 fail
    *("tracking.experiment=Anne's 实验", "tracking.register=Anne's model"),
)


@dataclass
class Made:
    folder: Path
    done: Done
    words: tuple = SWEEP


@pytest.fixture(scope="package")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    customers().drop(columns="id").to_csv(folder / "customers.csv", index=False)
    done = program(*SWEEP, cwd=folder)
    assert (done.status, "did not get" in done.text) == (1, False), done.text
    return Made(folder, done)


@pytest.fixture
def copied(made, here):
    """The output folder of a copy in the working directory."""
    shutil.copytree(made.folder, here, dirs_exist_ok=True)
    return Path("outputs")


class WorkerThread:
    """Stands for the tracking process, to spare each test the import of MLflow."""

    def __init__(self, command, env, **how):
        (incoming, requests), (answers, replies) = os.pipe(), os.pipe()
        self._requests, self.stdout = os.fdopen(requests, "w"), os.fdopen(answers)
        self.stdin = self
        self.write, self.flush = self._requests.write, self._requests.flush
        streams = os.fdopen(incoming), os.fdopen(replies, "w")
        self._thread = threading.Thread(target=self._serve, args=(env, *streams))
        self._thread.start()

    def _serve(self, env, incoming, replies):
        import mlflow

        with mock.patch.dict(os.environ, env), replies:
            worker.serve(worker.Parent(incoming, replies))
            mlflow.set_tracking_uri(None)

    def close(self):
        with suppress(OSError):
            self._requests.close()
        self.wait()

    def wait(self):
        self._thread.join()

    kill = wait


@pytest.fixture
def logging_cli(cli, monkeypatch):
    """Like `cli`, and MLflow is written from within this process too."""
    streams = {"PIPE": subprocess.PIPE, "DEVNULL": subprocess.DEVNULL}
    monkeypatch.setattr(tracker, "subprocess", SimpleNamespace(Popen=WorkerThread, **streams))
    return cli
