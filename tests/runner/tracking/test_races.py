"""Another sweep writes the same row between MLflow's look for it and its insert."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import Engine, event

from runner._runs.folder import read_run
from runner._tracking.connection import Connection
from runner._tracking.delivery import SweepLog
from runner._tracking.destination import Destination
from tests.support import mlflow_runs


@pytest.mark.parametrize("table", ["datasets", "experiment_tags"])
def test_a_sweep_that_loses_the_race_is_logged_whole(sweep, here, monkeypatch, table):
    run = read_run(sweep("C=1,2", "split.repeats=2").path)
    destination = Destination(None, "shared", None, str(here / "outputs"))
    monkeypatch.setattr("runner._tracking.connection.set_tracking_uri", lambda uri: None)
    connection = Connection(destination, False, lambda **reply: None, lambda: None)
    raced = []

    def rival(_connection, _cursor, statement, values, *_):
        if statement.startswith(f"INSERT INTO {table} ") and not raced:
            with closing(sqlite3.connect(destination.database)) as store, store:
                raced.append(store.execute(statement, values).rowcount)

    event.listen(Engine, "before_cursor_execute", rival)
    try:
        log = SweepLog(connection, run)
        log.send(run, "scores")
        log.send(run, "summary")
    finally:
        event.remove(Engine, "before_cursor_execute", rival)

    client, runs = mlflow_runs("outputs")
    assert raced == [1]
    assert [(r.info.status, len(r.inputs.dataset_inputs)) for r in runs] == [("FINISHED", 1)] * 3
    tags = client.get_experiment(connection.experiment_id).tags
    assert f"mlflow.sharedViewState.{runs[0].data.tags['sweep']}" in tags
