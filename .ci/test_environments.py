"""Checks that need another environment than the project's. `.ci/run` builds those and runs these.

OLD_MLFLOW is the Python of an environment with MLflow 2. POSTGRES_PROGRAMS has `initdb`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import mlflow
import pandas as pd
import pytest

import runner
from tests.support import (
    ROOT,
    answers,
    customers,
    customers_file,
    fetch,
    files_holding,
    free_port,
    kill_all,
    mlflow_runs,
    program,
    wait_until,
    write,
)

OWN_CLASS = """
from sklearn.linear_model import LogisticRegression
from helper import STRENGTH

class Mine(LogisticRegression):
    def __init__(self, C=STRENGTH):
        super().__init__(C=C)
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@contextmanager
def serving(python, *words, folder, check):
    """Yield the address of `mlflow WORDS`, which sees nothing of this project."""
    port, programs = free_port(), os.pathsep.join([str(Path(python).parent), os.environ["PATH"]])
    Path(folder).mkdir(exist_ok=True)
    process = subprocess.Popen(
        [python, "-m", "mlflow", *words, "--host", "127.0.0.1", "--port", str(port)],
        cwd=folder,
        env={**os.environ, "PATH": programs, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
    )
    try:
        address = f"http://127.0.0.1:{port}"
        wait_until(lambda: process.poll() is not None or answers(f"{address}/{check}"), 300)
        assert process.poll() is None
        yield address
    finally:
        kill_all(process)


def logged(*words):
    done = program(*customers_file(), "split.repeats=2", *words)
    assert (done.status, "did not get" in done.text) == (0, False), done.text
    return runner.load()


@pytest.mark.parametrize("release", ["2", "3"])
def test_a_real_server_gets_the_runs_and_a_registered_model_that_loads(release):
    python = os.environ["OLD_MLFLOW"] if release == "2" else sys.executable
    words = ("server", "--backend-store-uri", "sqlite:///team.db", "--workers", "1")
    with serving(python, *words, folder="server", check="health") as address:
        assert fetch(f"{address}/version").decode().startswith(f"{release}.")
        run = logged("C=1,10", "-m", f"tracking.uri={address}", "tracking.register=churn")
        assert "nothing was missing" in program("sync").text
        client, runs = mlflow_runs(address)
        assert [each.info.status for each in runs] == ["FINISHED"] * 3
        assert all(client.list_artifacts(each.info.run_id) for each in runs)
        (version,) = client.search_model_versions()
        mlflow.set_tracking_uri(address)
        loaded = mlflow.pyfunc.load_model(f"models:/churn/{version.version}")
        pd.testing.assert_frame_equal(loaded.predict(customers(9)), run.predict(customers(9)))
    if release == "2":
        before = Path("server/team.db").read_bytes()
        assert "mlflow db upgrade" in program("sync", "tracking.uri=sqlite:///server/team.db").text
        assert Path("server/team.db").read_bytes() == before


def test_logged_models_are_served_from_their_own_requirements():
    """One environment grows from model to model, so the first has the fewest requirements."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "own"], check=True)
    python, rows = str(Path("own/bin/python").absolute()), customers(9, seed=1)
    install = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-compile"]
    write("mine.py", OWN_CLASS)
    write("helper.py", "STRENGTH = 0.5\n")
    write("conf/model/mine.yaml", "classifier: mine.Mine\n")
    for model in ("logreg", "tree", "mine"):
        run = logged("--config-dir", "conf", f"model={model}")
        folder = max(Path("outputs").rglob("MLmodel"), key=os.path.getmtime).parent.absolute()
        pins = ("-c", ROOT / "constraints.txt")  # of what the requirements depend on in turn
        subprocess.run([*install, "-r", folder / "requirements.txt", *pins], check=True)
        words = ("models", "serve", "-m", str(folder), "--env-manager", "local")
        with serving(python, *words, folder="elsewhere", check="ping") as address:
            body = f'{{"dataframe_records": {rows.to_json(orient="records")}}}'
            answer = json.loads(fetch(f"{address}/invocations", body))["predictions"]
        expected = run.predict(rows, trust=["mine.Mine"])
        pd.testing.assert_frame_equal(pd.DataFrame(answer), expected)


@pytest.fixture(scope="module")
def postgres():
    """The address of a new server on 127.0.0.1, without a database's name."""
    programs, port = Path(os.environ["POSTGRES_PROGRAMS"]), free_port()
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, **owner)
        run = partial(subprocess.run, check=True, cwd=folder, **owner)
        run(
            [
                programs / "initdb",
                "-D",
                "data",
                "-U",
                "team",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-locale",
            ]
        )
        control = [programs / "pg_ctl", "-D", "data", "-w", "-l", "log"]
        run([*control, "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start"])
        try:
            for name in ("shop", "mlflow"):
                run([programs / "createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "team", name])
            yield f"postgresql+psycopg://team:secret-word@127.0.0.1:{port}"
        finally:
            run([*control, "-m", "immediate", "stop"])


def test_a_table_in_postgresql_gives_what_its_file_gives_and_is_only_read(postgres):
    customers().to_sql("rows", f"{postgres}/shop", index=False)
    words = (f"dataset={postgres}/shop", "dataset.target=churn", "split.repeats=2")
    assert program(*words, "dataset.query=DELETE FROM rows RETURNING *").status == 2
    assert program(*words, "dataset.table=rows").status == 0
    ours, theirs = runner.load().scores, logged().scores
    pd.testing.assert_series_equal(ours["log_loss"], theirs["log_loss"])
    assert files_holding("secret-word", "outputs") == []


def test_two_users_of_one_postgresql_store_keep_their_own_folders(postgres):
    store = f"tracking.uri={postgres}/mlflow"
    for seed, user in enumerate(("anne", "ben")):
        words = (store, f"output_dir={user}", f"seed={seed}", f"dataset.name={user * 200}")
        done = program(*customers_file(), "split.repeats=2", *words)
        assert (done.status, "did not get" in done.text) == (0, False), done.text
    assert [len(list(Path(user).rglob("MLmodel"))) for user in ("anne", "ben")] == [1, 1]
    done = program(store, f"tracking.experiment={'long' * 100}")
    assert (done.status, "INSERT" in done.text) == (2, False), done.text
