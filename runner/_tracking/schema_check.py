"""Refusing a database whose schema is not that of the installed MLflow.

On opening a database that lacks one of its tables, MLflow migrates it without asking. Every
colleague with an older MLflow is then locked out.
"""

import re
from importlib.metadata import version
from pathlib import Path

from mlflow.store.db import utils
from sqlalchemy import inspect

from runner._errors import StorageError
from runner._secrets import safe_address
from runner._tracking.destination import is_database


def require_current_schema(address: str) -> None:
    """A database with no MLflow tables passes, and so does any address that is no database."""
    if not is_database(address):
        return
    utils._make_parent_dirs_if_sqlite(address)
    engine = utils.create_sqlalchemy_engine(address)
    try:
        found = utils._get_schema_version(engine)
        is_unused = found is None and not inspect(engine).has_table("experiments")
    finally:
        engine.dispose()
    if not is_unused and found != utils._get_latest_schema_revision():
        raise StorageError(
            f"the database {safe_address(address)} was made by another release of MLflow than "
            f"this one ({version('mlflow')}), and was left as it is: an upgrade would lock out "
            "everyone with an older one. Give the address of an `mlflow server` that runs on it "
            "as tracking.uri. Or, once all its users agree, back it up and run `mlflow db upgrade "
            "ADDRESS`; if it is the newer of the two, run `pip install -U mlflow`."
        )


def is_older(address: str) -> str | None:
    """The database's revision, if the installed MLflow knows it and has a later one."""
    engine = utils.create_sqlalchemy_engine(address)
    try:
        found = utils._get_schema_version(engine)
    finally:
        engine.dispose()
    migrations = Path(utils.__file__).parents[1] / "db_migrations" / "versions"
    # Importing every migration would be slow, so their text is searched.
    is_followed = re.compile(rf"down_revision\b[^\n]*{re.escape(str(found))}".encode())
    return (
        found if any(is_followed.search(f.read_bytes()) for f in migrations.glob("*.py")) else None
    )
