"""Making an SQLite store safely, and mending its artifact paths after a move."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from runner._errors import StorageError
from runner._files import explained, no_wider_than, replacing
from runner._tracking.destination import Destination, sqlite_uri

_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)
_UNDER_A_ROOT = re.compile(r"(file:.*/mlartifacts)/[^/]+")


def create_if_absent(database: Path, artifact_root: Path) -> None:
    """MLflow takes no lock while it makes its tables, and cannot open a half-made store."""
    if database.exists():
        return
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with explained(database):
        database.parent.mkdir(parents=True, exist_ok=True)
    with explained(database), FileLock(database.with_name(f".{database.name}.lock")):
        if not database.exists():
            # SQLite would play the journal of a store that was removed into the new one.
            for suffix in ("-journal", "-wal"):
                database.with_name(database.name + suffix).unlink(missing_ok=True)
            with replacing(database) as scratch:
                SqlAlchemyStore(sqlite_uri(scratch), artifact_root.as_uri()).engine.dispose()


def prepare(destination: Destination, note: Callable[[str], None]) -> bool:
    """Whether the store is our own in the output folder. That is mended, and no other."""
    from runner._tracking.schema_check import is_older, require_current_schema

    database, root = destination.database, destination.artifact_root
    if not (destination.uri is None and database and root and _follow_move(database, root)):
        require_current_schema(destination.address)
        return False
    with FileLock(database.with_name(f".{database.name}.lock")):
        if revision := is_older(destination.address):
            copy = _upgrade(database, revision)
            note(
                f"This MLflow is newer than {database.name}, and upgraded it. {copy.name} is a "
                "copy of how it was."
            )
    return True


def _upgrade(database: Path, revision: str) -> Path:
    """Bring the store to this MLflow's schema, and return the copy that was made first."""
    from mlflow.store.db import utils

    copy = database.with_name(f"{database.stem}-before-upgrade-{revision}.db")
    with (
        no_wider_than([database]),
        replacing(copy) as scratch,
        closing(sqlite3.connect(database)) as store,
        closing(sqlite3.connect(scratch)) as kept,
    ):
        store.backup(kept)
    engine = utils.create_sqlalchemy_engine(sqlite_uri(database))
    utils._upgrade_db(engine)
    engine.dispose()
    return copy


def _follow_move(database: Path, artifact_root: Path) -> bool:
    """MLflow stores absolute paths, which still name the old place after a move or a copy.

    Returns False for a store that we did not make, which is not touched.
    """
    try:
        with closing(sqlite3.connect(database, timeout=60)) as store, store:
            if is_ours := _is_ours(store):
                _rewrite_roots(store, artifact_root.as_uri())
            return is_ours
    except sqlite3.Error as error:
        raise StorageError(
            f"{database} cannot be used ({error}). If it is damaged, move it away; `sync` then "
            "makes a new one from your runs."
        ) from error


def _is_ours(store: sqlite3.Connection) -> bool:
    """The default experiment keeps the artifact root that the store was made with."""
    query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
    return any(_UNDER_A_ROOT.fullmatch(place or "") for (place,) in store.execute(query))


def _rewrite_roots(store: sqlite3.Connection, here: str) -> None:
    places = store.execute("SELECT artifact_location FROM experiments").fetchall()
    roots = {found[1] for (place,) in places if (found := _UNDER_A_ROOT.fullmatch(place or ""))}
    for old in roots - {here}:
        for table, column in _ARTIFACT_COLUMNS:
            store.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column}, 1, length(:old)) = :old",
                {"old": f"{old}/", "new": f"{here}/"},
            )
