"""Where a stored Run should be sent."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runner._config.groups import shipped_defaults
from runner._config.interpolation import resolve
from runner._errors import ConfigError
from runner._secrets import HIDDEN, safe_address
from runner._tracking.destination import Destination

_KEYS = ("tracking.uri", "tracking.experiment", "tracking.register")


def destination_of(
    recorded: Mapping[str, str | None] | None, typed: Mapping[str, Any], output_dir: Path
) -> Destination:
    """Keys that are typed now win over those that the Run recorded."""
    stored = {f"tracking.{key}": value for key, value in (recorded or {}).items()}
    kept = {**shipped_defaults("tracking", "mlflow"), **stored}
    values = {**resolve({key: kept[key] for key in _KEYS if key not in typed})[0], **typed}
    uri, experiment, register = (values[key] for key in _KEYS)
    ambient = os.environ.get("MLFLOW_TRACKING_URI") or None
    if uri and HIDDEN in uri:
        if safe_address(ambient or "") != safe_address(uri):
            raise ConfigError(
                f"What may be a password in {uri} was not stored. Give the whole address as "
                "tracking.uri=... or in MLFLOW_TRACKING_URI."
            )
        uri = ambient
    return Destination(uri or ambient, experiment, register, str(output_dir))
