"""A table or a query of any database that SQLAlchemy can reach. Nothing is ever written to it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from runner._errors import DataError, did_you_mean
from runner._io.frames import open_frame
from runner._io.limits import check_size
from runner._io.options import DatasetOptions
from runner._io.source import Source
from runner._secrets import HIDDEN, passwords_in, safe_address, scrub
from runner._wording import abridge, quote

# Ending the transaction without a commit undoes a write anywhere. These also forbid it.
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
}


def open_database(address: str, options: DatasetOptions) -> Source:
    """The rows of dataset.table or dataset.query."""
    import sqlalchemy

    if HIDDEN in address:
        raise DataError(
            f"The login of {address} was not stored. Give the whole address: dataset=ADDRESS."
        )
    if (options.table is None) == (options.query is None):
        raise DataError(
            f"{safe_address(address)} is a database. Add either dataset.table=NAME or "
            '"dataset.query=SELECT ...".'
        )
    try:
        url = sqlalchemy.make_url(address)
        if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
            raise DataError(f"The database {url.database} does not exist.")  # it would be created
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            if statement := _READ_ONLY.get(connection.dialect.name):
                connection.exec_driver_sql(statement)
            frame = _read(connection, options)
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, ValueError) as error:
        reason = " ".join(str(getattr(error, "orig", None) or error).split()).rstrip(".")
        remedy = "Check the address, and dataset.table or dataset.query"
        if isinstance(error, ImportError):
            remedy = "Install its driver: for PostgreSQL, pip install 'psycopg[binary]'"
        message = f"{safe_address(address)} cannot be read: {reason}. {remedy}."
        raise DataError(scrub(message, passwords_in(address))) from None
    label = f"the table {options.table}" if options.table else "the query"
    check_size(label, *frame.shape)
    return replace(open_frame(frame, label), typed=False)


def _read(connection: Any, options: DatasetOptions) -> pd.DataFrame:
    import sqlalchemy

    if options.table is None:
        result = connection.exec_driver_sql(
            options.query, execution_options={"no_parameters": True}
        )
    else:
        tables = sqlalchemy.inspect(connection)
        schema, _, name = options.table.rpartition(".")
        if tables.has_table(options.table):
            schema, name = "", options.table
        elif not tables.has_table(name, schema or None):
            names = [*tables.get_table_names(), *tables.get_view_names()]
            raise DataError(
                f"The database has no table {quote(options.table)}.{did_you_mean(name, names)} "
                f"Its tables are: {abridge(names, 20)}."
            )
        # A database promises no order of its own, and the Splits depend on the order.
        key = tables.get_pk_constraint(name, schema or None)["constrained_columns"]
        table = sqlalchemy.table(name, schema=schema or None)
        query = sqlalchemy.select(sqlalchemy.text("*")).select_from(table)
        result = connection.execute(query.order_by(*map(sqlalchemy.column, key)))
    return pd.DataFrame.from_records(result.fetchall(), columns=result.keys(), coerce_float=True)
