"""Writing many runs to our own SQLite store in one transaction.

MLflow's client takes some twenty queries and five commits for a run, which is most of the time of a
long sweep. So one run goes through it, and the others are rows like that one's.
"""

import sqlite3
import uuid
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.validation import MAX_PARAM_VAL_LENGTH, MAX_TAG_VAL_LENGTH

from runner._tracking.connection import FORMAT, FORMAT_TAG, Entry

Row = dict[str, Any]


def write_like(
    database: Path, pattern: str, runs: Sequence[tuple[Entry, Mapping[str, bytes]]]
) -> list[str]:
    """Write runs on the same data as the run `pattern`, with their files. Returns their ids.

    It writes none if the tables are not as expected, as under some later MLflow they may not be.
    """
    try:
        with closing(sqlite3.connect(database, timeout=60)) as store, store:
            store.row_factory = sqlite3.Row
            (run,) = _rows(store, "runs", "run_uuid", pattern)
            (link,) = _rows(store, "inputs", "destination_id", pattern)
            notes = _rows(store, "input_tags", "input_uuid", link["input_uuid"])
            return [_write(store, run, link, notes, *each) for each in runs]
    except (sqlite3.Error, ValueError, KeyError):
        return []


def _write(
    store: sqlite3.Connection,
    run: Row,
    link: Row,
    notes: Sequence[Row],
    entry: Entry,
    files: Mapping[str, bytes],
) -> str:
    own, linked = {"run_uuid": uuid.uuid4().hex}, {"input_uuid": uuid.uuid4().hex}
    place = run["artifact_uri"].replace(run["run_uuid"], own["run_uuid"])
    facts = {"name": entry.name, "status": "FAILED" if entry.failed else "FINISHED"}
    times = {"start_time": entry.start, "end_time": max(entry.end, entry.start)}
    _insert(store, "runs", [run | own | facts | times | {"artifact_uri": place}])
    tags = {**entry.tags, FORMAT_TAG: str(FORMAT), "mlflow.runName": entry.name}
    for table, texts, most in (
        ("tags", tags, MAX_TAG_VAL_LENGTH),
        ("params", entry.params, MAX_PARAM_VAL_LENGTH),
    ):
        _insert(store, table, [own | {"key": k, "value": v[:most]} for k, v in texts.items()])
    when = own | {"timestamp": entry.start, "step": 0, "is_nan": False}
    for table in ("metrics", "latest_metrics"):
        _insert(store, table, [when | {"key": k, "value": v} for k, v in entry.metrics.items()])
    _insert(store, "inputs", [link | linked | {"destination_id": own["run_uuid"]}])
    _insert(store, "input_tags", [note | linked for note in notes])
    folder = Path(local_file_uri_to_path(place))
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return own["run_uuid"]


def _rows(store: sqlite3.Connection, table: str, column: str, value: str) -> list[Row]:
    return list(map(dict, store.execute(f"SELECT * FROM {table} WHERE {column} = ?", [value])))


def _insert(store: sqlite3.Connection, table: str, rows: Sequence[Row]) -> None:
    if rows:
        names, values = ", ".join(rows[0]), ", ".join(f":{name}" for name in rows[0])
        store.executemany(f"INSERT INTO {table} ({names}) VALUES ({values})", rows)
