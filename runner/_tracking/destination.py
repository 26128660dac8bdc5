"""Where Runs are logged."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from runner._errors import ConfigError
from runner._secrets import safe_address
from runner._tracking.ports import HOST, port_of

if TYPE_CHECKING:  # the worker reads this module, and should not wait for Hydra
    from runner._config.experiment import Tracking

Pages = Sequence[tuple[str, str]]  # each Problem's label, and its leaderboard's place in the UI

LONGEST_NAME = 250  # of a run, an experiment or a model, in MLflow's tables
DEFINITION_TAG = "tabular_runner.metric_definition"  # of a model version
_MOST_LINKS = 5
_SQLITE = "sqlite:///"
_DATABASE = re.compile(r"(sqlite|postgresql|mysql|mssql)(\+\w+)?:", re.I)
_FOLDER = re.compile(r"file:|[a-z]:|(?![\w+.-]+:)", re.I)  # no scheme, or a drive letter
_HOST_AND_PORT = re.compile(r"[\w.-]+:\d+(/.*)?")


@dataclass(frozen=True)
class Destination:
    """Where a Run is logged. `uri` is as the user gave it; None is the output folder's store.

    If it `restores_versions`, a model version that the user deleted is registered again.
    """

    uri: str | None = field(repr=False)
    experiment: str
    register: str | None
    output_dir: str
    restores_versions: bool = True

    @classmethod
    def of(cls, tracking: Tracking, output_dir: Path) -> Destination:
        return cls(tracking.uri, tracking.experiment, tracking.register, str(output_dir))

    def __post_init__(self) -> None:
        uri = self.uri
        # Any other address may belong to a plugin, so MLflow is its judge.
        allows_folder = os.environ.get("MLFLOW_ALLOW_FILE_STORE", "").lower() in ("true", "1")
        if uri and (_HOST_AND_PORT.fullmatch(uri) or (self._is_folder and not allows_folder)):
            raise ConfigError(
                f"tracking.uri={safe_address(uri)} (or MLFLOW_TRACKING_URI) is not a server or a "
                "database. Write it like http://host:5000 or sqlite:///mlflow.db. MLflow takes a "
                "folder only with MLFLOW_ALLOW_FILE_STORE=true."
            )
        for key, name in ("experiment", self.experiment), ("register", self.register or ""):
            if len(name) > LONGEST_NAME:
                raise ConfigError(
                    f"tracking.{key} has {len(name):,} characters, and MLflow allows "
                    f"{LONGEST_NAME}. Shorten it."
                )
        if self.register and {"/", ":"} & set(self.register):
            raise ConfigError(
                f"tracking.register={self.register}: MLflow allows no / or : in a model's name."
            )

    @property
    def _is_folder(self) -> bool:
        return bool(self.uri and self.uri != "databricks" and _FOLDER.match(self.uri))

    @property
    def database(self) -> Path | None:
        """The file, if the store is SQLite."""
        if self.uri is None:
            return Path(self.output_dir, "mlflow.db")
        path = self.uri.removeprefix(_SQLITE).partition("?")[0]
        is_plain = self.uri.startswith(_SQLITE) and not path.startswith(("file:", ":memory:"))
        return Path(unquote(path)).absolute() if is_plain else None

    @property
    def address(self) -> str:
        """The URI to hand to MLflow: the user's, with an SQLite file's path made absolute."""
        if self.database is None:
            return str(self.uri)
        return sqlite_uri(self.database) + "".join((self.uri or "").partition("?")[1:])

    @property
    def artifact_root(self) -> Path | None:
        """None unless the store is a bare database. Any other places its own artifacts."""
        if not is_database(self.address):
            return None
        return (self.database.parent if self.database else Path(self.output_dir)) / "mlartifacts"

    @property
    def site(self) -> str | None:
        """The address of the UI, if the destination is an MLflow server."""
        if not self.address.lower().startswith(("http://", "https://")):
            return None
        scheme, _, rest = safe_address(self.address).partition("://")
        return f"{scheme}://{re.split('[?;#]', rest.rpartition('@')[2])[0].rstrip('/')}"

    @property
    def is_service(self) -> bool:
        """Whether it is a managed service or a plugin, of whose UI nothing is known."""
        return not (self.site or self._is_folder or is_database(self.address))

    def links(self, pages: Pages, port: int | None = None) -> list[str]:
        """The lines that tell a user where the leaderboards are."""
        if self.is_service and port is None:
            return [f"the experiment '{self.experiment}' at {safe_address(self.address)}"]
        site = self.site or f"http://{HOST}:{port or port_of(self.output_dir, self.address)}"
        if len(pages) < 2:
            return [f"{site}/{pages[0][1] if pages else ''}"]
        lines = [f"{label}: {site}/{page}" for label, page in pages[:_MOST_LINKS]]
        more = len(pages) - len(lines)
        return lines + [f"and {more:,} more in the menu Views"] * bool(more)


def is_database(address: str) -> bool:
    """Whether an address is that of a database, and not of a server or a folder."""
    return bool(_DATABASE.match(address))


def sqlite_uri(path: Path) -> str:
    """Return the SQLAlchemy address of an SQLite file."""
    # SQLAlchemy would take these signs for the start of options and of escapes.
    return _SQLITE + "".join(quote(sign) if sign in "%?" else sign for sign in path.as_posix())


def recorded(tracking: Tracking) -> dict[str, str | None]:
    """What a Run keeps of its destination, so that it can be sent later."""
    plain = {"uri": tracking.uri, "experiment": tracking.experiment, "register": tracking.register}
    kept = {key: tracking.written.get(key, value) for key, value in plain.items()}
    return {**kept, "uri": kept["uri"] and safe_address(kept["uri"])}


def mlflow_environment() -> Mapping[str, str]:
    """For a process that imports MLflow."""
    chosen = {"MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK"} & os.environ.keys()
    return {**os.environ, **({} if chosen else {"MLFLOW_DISABLE_TELEMETRY": "true"})}
