"""Where a stored Run may be sent.

A Run records where it was meant to go, but it may be someone else's. So that record counts only
if this user made this very folder, which a mark in their own cache folder shows.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runner._config.groups import shipped_defaults
from runner._config.interpolation import resolve
from runner._errors import ConfigError
from runner._marks import has_mark, leave_mark
from runner._secrets import HIDDEN, safe_address
from runner._store.record import RunRecord
from runner._tracking.destination import Destination
from runner._wording import quote

_KEYS = ("tracking.uri", "tracking.experiment", "tracking.register")


def mark_as_own(run: RunRecord) -> None:
    """Note that this user chose the Run's destination. If that fails, `sync` asks them for it."""
    if run.tracking and _needs_consent(run.tracking):
        leave_mark("own-runs", str(run.path.resolve()), run.tracking)


def is_own(run: RunRecord) -> bool:
    """Whether the Run's recorded destination may be used."""
    identity = str(run.path.resolve()), run.tracking
    return not _needs_consent(run.tracking or {}) or has_mark("own-runs", *identity)


def destination_of(
    run: RunRecord | None, typed: Mapping[str, Any], output_dir: Path
) -> Destination:
    """The destination of the keys that are typed now, and else of those that the Run recorded."""
    ambient = os.environ.get("MLFLOW_TRACKING_URI") or None
    recorded = dict(run.tracking or {}) if run else {}
    if run and not is_own(run):
        if recorded.get("uri") and not (ambient or "tracking.uri" in typed):
            raise ConfigError(
                f"{run.name} was made by someone else or in another folder, so it is not sent to "
                f"the address that it names, {quote(recorded['uri'], 200)}. Say where it goes: "
                "tracking.uri=ADDRESS, or tracking.uri=null for the store in the output folder."
            )
        name = recorded.get("experiment")
        recorded = {"experiment": name} if name and "${" not in name else {}
    kept = dict(shipped_defaults("tracking", "mlflow"))
    kept.update({f"tracking.{key}": value for key, value in recorded.items()})
    values = {**resolve({key: kept[key] for key in _KEYS if key not in typed})[0], **typed}
    uri, experiment, register = (values[key] for key in _KEYS)
    if uri and HIDDEN in uri:
        if safe_address(ambient or "") != safe_address(uri):
            raise ConfigError(
                f"What may be a password in {uri} was not stored. Give the whole address as "
                "tracking.uri=... or in MLFLOW_TRACKING_URI."
            )
        uri = ambient
    restores = "tracking.register" in typed
    return Destination(uri or ambient, experiment, register, str(output_dir), restores)


def _needs_consent(recorded: Mapping[str, str | None]) -> bool:
    return bool(recorded.get("uri") or recorded.get("register") or "${" in str(recorded))
