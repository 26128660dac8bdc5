"""Against a real `mlflow server`, and against ones that are down or hang."""

import socket

import runner
from tests.support import (
    answers,
    customers_file,
    files_holding,
    finish,
    free_port,
    mlflow_runs,
    running,
    start,
    wait_until,
)

SWEEP = ("C=1,10", "split.repeats=2", "-m")
PASSWORD = "s3cret-Pa55"


def test_a_run_outlives_a_bad_server_and_sync_sends_it_later(here, cli, monkeypatch):
    port = free_port()
    with_password = f"http://anne:{PASSWORD}@127.0.0.1:{port}"
    monkeypatch.setenv("SERVER", with_password)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hanging = start(*SWEEP, f"tracking.uri=http://127.0.0.1:{silent.getsockname()[1]}")
        typed = start(*SWEEP, "seed=1", f"tracking.uri={with_password}", "output_dir=typed")
        referred = start(*SWEEP, "seed=2", "tracking.uri=${oc.env:SERVER}", "output_dir=referred")
        outcomes = [finish(process) for process in (typed, referred)]
        store = ("--backend-store-uri", "sqlite:///server.db", "--workers", 1)
        how = {"module": "mlflow", "env": {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}}
        with running("server", "--host", "127.0.0.1", "--port", port, *store, **how):
            outcomes.append(finish(hanging))
            for done, reason in zip(outcomes, ["reached", "reached", "answer"], strict=True):
                assert done.status == 0
                assert reason in done.text
                assert "python -m runner sync" in done.text
                assert PASSWORD not in done.text
            assert len(runner.load().summary) == 2

            address = f"http://127.0.0.1:{port}"
            wait_until(lambda: answers(f"{address}/health"))
            assert "password" in cli("sync", "output_dir=typed").text
            assert "3 MLflow runs added" in cli("sync", "output_dir=referred").text
            client, runs = mlflow_runs(address)
            client.update_run(runs[-1].info.run_id, status="RUNNING")
            done = cli("sync", "output_dir=referred", f"tracking.uri={with_password}")
            assert "1 MLflow run added" in done.text
            assert f"{address}/#/experiments/" in done.text
            _, runs = mlflow_runs(address)
            assert [run.info.status for run in runs] == ["FINISHED"] * 3
            assert all(client.list_artifacts(run.info.run_id) for run in runs)
    assert files_holding(PASSWORD, here) == []


def test_a_value_from_the_environment_is_stored_as_its_reference(cli, monkeypatch):
    customers_file("token-9f8e7d.csv")
    monkeypatch.setenv("DATA", "token-9f8e7d.csv")
    monkeypatch.setenv("STRENGTH", "0.987654321")
    words = ("dataset=${oc.env:DATA}", "dataset.target=churn", "C=${oc.env:STRENGTH}")
    assert cli(*words, "split.repeats=2").status == 0
    assert files_holding("token-9f8e7d", "outputs") + files_holding("0.987654321", "outputs") == []
    assert files_holding("oc.env:STRENGTH", "outputs")
    assert cli("reproduce", "latest").status == 0
