"""Real processes, servers and small tables for the tests."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pytest

from runner._data.encoders.base import TrainingRows
from runner._data.holdout import append_holdout
from runner._data.loading import load_table
from runner._data.new_rows import Wanted, read_frame
from runner._data.preprocessing import fit_transform
from runner._errors import stop_for
from runner._pipeline.splitting import divide

ROOT = Path(__file__).resolve().parents[1]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def text(self):
        """Both streams, with line breaks undone."""
        return " ".join(f"{self.out} {self.err}".split())

    @property
    def json(self):
        return json.loads(self.out)


def environment(**more):
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PYTHONPATH": str(ROOT), "PATH": programs, **more}


def start(*words, module="runner", env=None, **how):
    command = [sys.executable, "-m", module, *map(str, words)]
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **how}
    return subprocess.Popen(
        command, env=environment(**(env or {})), text=True, start_new_session=True, **how
    )


def finish(process):
    out, err = process.communicate(timeout=240)
    return Done(process.returncode, out, err)


def program(*words, **how):
    return finish(start(*words, **how))


def kill_all(process):
    """The process and all that it started, as a power cut would."""
    family = []
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        family = [parent, *parent.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.communicate()
    wait_until(lambda: all(map(has_ended, family)))


def has_ended(member):
    try:
        return not member.is_running() or member.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def running(*words, **how):
    process = start(*words, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **how})
    try:
        yield process
    finally:
        kill_all(process)


def wait_until(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def fetch(address, body=None):
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(address, body and body.encode(), headers)
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()


def answers(address):
    with suppress(OSError):
        fetch(address)
        return True
    return False


def mlflow_runs(where):
    """A client and every run, of an output folder's store or of a server."""
    from mlflow import MlflowClient

    uri = where if "://" in str(where) else f"sqlite:///{Path(where).absolute()}/mlflow.db"
    client = MlflowClient(uri, uri)
    return client, client.search_runs([e.experiment_id for e in client.search_experiments()])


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

        from runner._tracking import worker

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


def customers(rows=160, seed=0):
    """Numbers, a category, gaps and an identifier, with a target that depends on them."""
    random = np.random.default_rng(seed)
    age, spend = random.integers(18, 80, rows), random.gamma(2, 30, rows).round(2)
    plan = random.choice(["basic", "plus", "家庭"], rows)
    risk = (50 - age) / 10 + (plan == "basic") * 1.5 - 0.5 + random.normal(size=rows)
    return pd.DataFrame(
        {
            "id": [f"c{number:06}" for number in range(rows)],
            "age": age,
            "spend": np.where(random.random(rows) < 0.1, np.nan, spend),
            "plan": plan,
            "churn": np.where(risk > 0, "yes", "no"),
        }
    )


def customers_file(path="customers.csv", rows=160):
    """Writes the table, and returns the arguments that name it."""
    customers(rows).to_csv(path, index=False)
    return f"dataset={path}", "dataset.target=churn"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")


def stored_table(run, name, problem=1):
    """One of a Run's Parquet tables, read as docs/formats.md says."""
    return pd.read_parquet(run.path / "problems" / str(problem) / f"{name}.parquet")


def stored_splits(run):
    """The training and test rows of each Split."""
    roles = stored_table(run, "splits").filter(like="split_").to_numpy().T
    return [(np.flatnonzero(role == 1), np.flatnonzero(role == 2)) for role in roles]


def without_times(scores):
    return scores.drop(columns="fit_time")


def files_holding(text, folder):
    return [p for p in Path(folder).rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def load_dataset(options, split, frame=None):
    """The Dataset of a table, or the error of what must be settled first."""
    table = load_table(options, split, frame)
    stop_for(table.stops)
    if split.test_path:
        return append_holdout(table, split.test_path, force=False)[0]
    return divide(table, split, ()).dataset if split.column is not None else table.dataset


def encode_frame(frame, schema):
    return read_frame(frame, schema, Wanted())


def learn_preprocessor(dataset, rows, encoding, standardize):
    columns = frozenset(dataset.schema.input_columns)
    training = TrainingRows(
        dataset, rows, dataset.target[rows], None, 0, encoding, standardize, columns
    )
    return fit_transform(training)[0]
