"""What the user asked of the data and the splits. Imports nothing heavy."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Task = Literal["classification", "regression"]
Column = str | int  # a name, or a position from 0

BUILT_IN_DATASETS = ("diabetes", "digits", "iris", "wdbc", "wine")


@dataclass(frozen=True)
class DatasetOptions:
    """The `dataset.*` keys. None means that the reader works it out."""

    name: str
    builtin: str | None = None
    path: str | None = None
    target: Column | None = None
    drop: tuple[Column, ...] = ()
    keep: tuple[Column, ...] = ()
    categorical: tuple[Column, ...] = ()
    task: Task | None = None
    positive: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] | None = None
    dayfirst: bool | None = None
    sheet: str | int | None = None
    yearfirst: bool | None = None
    numeric: tuple[Column, ...] = ()
    only: tuple[Column, ...] = ()
    text: tuple[Column, ...] = ()
    weight: Column | None = None
    exposure: Column | None = None
    table: str | None = None
    query: str | None = None


_ADDRESS = re.compile(r"[a-z][\w+]+://", re.I)


def is_address(location: str | Path) -> bool:
    """Whether this names a database, and not a file."""
    return bool(_ADDRESS.match(str(location)))
