"""Where Runs are logged."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from runner._config.experiment import Tracking
from runner._errors import ConfigError
from runner._secrets import hide_passwords

DEFAULT_PORT = 5000
_SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Destination:
    """`uri` is as the user gave it. None is the store in the output folder."""

    uri: str | None = field(repr=False)
    experiment: str
    register: str | None
    output_dir: str

    @classmethod
    def of(cls, tracking: Tracking, output_dir: Path) -> "Destination":
        return cls(tracking.uri, tracking.experiment, tracking.register, str(output_dir))

    def __post_init__(self) -> None:
        uri = self.uri
        if uri and not uri.startswith("databricks") and ("://" not in uri or uri[:5] == "file:"):
            raise ConfigError(
                f"tracking.uri={uri} (or MLFLOW_TRACKING_URI) is not a server or a database. "
                "Write it like http://host:5000 or sqlite:///mlflow.db."
            )
        if self.register and {"/", ":"} & set(self.register):
            raise ConfigError(
                f"tracking.register={self.register}: MLflow allows no / or : in a model's name."
            )

    @property
    def database(self) -> Path | None:
        """The file, if the store is SQLite."""
        if self.uri is None:
            return Path(self.output_dir, "mlflow.db")
        if self.uri.startswith(_SQLITE):
            return Path(unquote(self.uri.removeprefix(_SQLITE).partition("?")[0])).absolute()
        return None

    @property
    def address(self) -> str:
        """The URI to hand to MLflow."""
        return sqlite_uri(self.database) if self.database else str(self.uri)

    @property
    def artifact_root(self) -> Path | None:
        """None for a server, which keeps its own artifacts."""
        if self.site or self.address.startswith("databricks"):
            return None
        return (self.database.parent if self.database else Path(self.output_dir)) / "mlartifacts"

    @property
    def site(self) -> str | None:
        """The address of the UI, if the destination is a server and so has one."""
        if not self.address.startswith(("http://", "https://")):
            return None
        scheme, _, rest = self.address.partition("://")
        return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0].rstrip('/')}"

    def link(self, page: str, port: int = DEFAULT_PORT) -> str:
        return f"{self.site or f'http://127.0.0.1:{port}'}/{page}"


def sqlite_uri(path: Path) -> str:
    # SQLAlchemy would take these signs for the start of options and of escapes.
    return _SQLITE + "".join(quote(sign) if sign in "%?" else sign for sign in path.as_posix())


def recorded(tracking: Tracking) -> dict[str, str | None]:
    """What a Run keeps of its destination, so that it can be sent later."""
    uri = tracking.uri and hide_passwords(tracking.uri)
    plain = {"uri": uri, "experiment": tracking.experiment, "register": tracking.register}
    return {key: tracking.written.get(key, value) for key, value in plain.items()}


def mlflow_environment() -> Mapping[str, str]:
    """For a process that imports MLflow."""
    chosen = {"MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK"} & os.environ.keys()
    return {**os.environ, **({} if chosen else {"MLFLOW_DISABLE_TELEMETRY": "true"})}
