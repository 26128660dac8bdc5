"""A team's server, database or plugin. Real servers are in .ci/test_environments.py."""

import json
import shutil
import socket
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

import mlflow.pyfunc
import pytest

import runner
from tests.support import customers, files_holding, free_port, write

pytestmark = pytest.mark.xdist_group("tracking")
PASSWORD = "s3cret-Pa55"
PLUGIN = """
import json, os, sys
from mlflow.store.model_registry.file_store import FileStore as Registry
from mlflow.store.tracking.file_store import FileStore

os.environ["MLFLOW_ALLOW_FILE_STORE"] = "true"

class Store(FileStore):
    def __init__(self, store_uri, artifact_uri):
        seen = {"address": store_uri, "path": sys.path, "input": sys.stdin.read()}
        seen["limits"] = {k: v for k, v in os.environ.items() if "HTTP_REQUEST" in k}
        json.dump(seen, open("seen.json", "w"))
        super().__init__(os.path.abspath("theirs"), os.path.abspath("their artifacts"))

    def search_logged_models(self, *arguments, **named):
        raise NotImplementedError

def registry(store_uri):
    open("registry.txt", "w").write(store_uri)
    return Registry(os.path.abspath("their registry"))
"""
ENTRY_POINTS = """
[mlflow.tracking_store]
ours = our_plugin:Store
[mlflow.model_registry_store]
ours = our_plugin:registry
"""


def connections_to(server):
    server.setblocking(False)
    count = 0
    with suppress(BlockingIOError):
        while True:
            server.accept()[0].close()
            count += 1
    return count


def test_a_run_outlives_a_server_that_is_down_and_keeps_no_password(here, cli, monkeypatch):
    address = f"http://anne:{PASSWORD}@127.0.0.1:{free_port()}"
    monkeypatch.setenv("SERVER", address)
    for folder, uri, later in [
        ("typed", address, "password"),
        ("referred", "${oc.env:SERVER}", "cannot be reached"),
    ]:
        done = cli("split.repeats=2", f"tracking.uri={uri}", f"output_dir={folder}")
        assert (done.status, len(runner.load(output_dir=folder).summary)) == (0, 1)
        assert "cannot be reached" in done.text
        assert "python -m runner sync" in done.text
        assert PASSWORD not in done.text
        assert later in cli("sync", f"output_dir={folder}").text
    assert files_holding(PASSWORD, here) == []


def test_a_silent_server_is_given_up_on_when_we_or_the_user_say(copied, cli, monkeypatch):
    monkeypatch.setattr("runner._tracking.tracker._SERVER_PATIENCE", 0.3)
    limits = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "1"}
    for name, value in limits.items():
        monkeypatch.setitem(runner._tracking.tracker._REQUEST_LIMITS, name, value)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        words = ("sync", f"tracking.uri=http://127.0.0.1:{silent.getsockname()[1]}")
        assert "did not answer within" in cli(*words).text
        assert connections_to(silent) == 1
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
        assert "the server did not answer." in cli(*words).text
        assert connections_to(silent) == 2


@pytest.mark.parametrize("role", ["typed", "ui", "registry", "in the output folder"])
def test_a_database_of_an_older_mlflow_is_left_as_it_is(copied, cli, monkeypatch, role):
    theirs = Path(shutil.copy(copied / "mlflow.db", "team.db"))
    with closing(sqlite3.connect(theirs)) as store:
        store.executescript(
            "DROP TABLE logged_model_tags; UPDATE alembic_version SET version_num = '0584bdc529eb';"
            "UPDATE experiments SET artifact_location = 'mlflow-artifacts:/' || experiment_id"
        )
    words = ["ui" if role == "ui" else "sync"]
    if role == "registry":
        monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{theirs.absolute()}")
    elif role == "in the output folder":
        theirs = theirs.replace(copied / "mlflow.db")
    else:
        words.append("tracking.uri=sqlite:///team.db?timeout=5")
    before = theirs.read_bytes()
    done = cli(*words)
    assert (done.status, theirs.read_bytes() == before) == (2, True)
    assert "mlflow db upgrade" in done.text


@pytest.mark.tracking_process
def test_a_plugin_gets_its_addresses_and_the_users_limits_unchanged(copied, here, cli, monkeypatch):
    write("site/our_plugin.py", PLUGIN)
    write("site/our_plugin-1.dist-info/METADATA", "Name: our-plugin\nVersion: 1\n")
    write("site/our_plugin-1.dist-info/entry_points.txt", ENTRY_POINTS)
    write("mlflow.py", "raise SystemExit")
    monkeypatch.setattr(sys, "path", [str(here), *sys.path, str(here / "site")])
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "ours:registry/7")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "77")
    address = "ours:region:12:tracking-server/team"
    done = cli("sync", f"tracking.uri={address}", "tracking.experiment=team")
    assert "7 runs or models added" in done.text
    assert ("ours:" in done.text, "127.0.0.1" in done.text) == (True, False)
    seen = json.loads(Path("seen.json").read_text())
    assert seen.pop("path")[: len(sys.path) - 1] == sys.path[1:]
    assert seen == {
        "address": address,
        "input": "",
        "limits": {"MLFLOW_HTTP_REQUEST_TIMEOUT": "77"},
    }
    assert Path("registry.txt").read_text() == "ours:registry/7"
    (model,) = Path("their artifacts").rglob("MLmodel")
    assert len(mlflow.pyfunc.load_model(str(model.parent)).predict(customers(5))) == 5
    assert len(list(Path("their registry").rglob("version-*"))) == 1


@pytest.mark.parametrize("address", ["localhost:5000", "mlruns", "file:///mlruns"])
@pytest.mark.tracking_process
def test_an_address_that_mlflow_would_refuse_stops_the_sweep_at_once(cli, address):
    done = cli(f"tracking.uri={address}")
    assert (done.status, "http://host:5000" in done.text) == (2, True)
