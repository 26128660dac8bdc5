"""Overrides given as a Python mapping, in which a list is swept."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from runner._config.groups import entries
from runner._config.keys import full_name, without_sweep_prefix
from runner._config.overrides import HYDRA_CALL, shape_of
from runner._errors import ConfigError


def read_mapping(
    overrides: Mapping[str, Any], models: Collection[str]
) -> tuple[list[str], dict[str, list[Any]]]:
    """Arguments for what is written in the command line's grammar, and the other keys' values."""
    words, values = [], {}
    for name, value in entries({str(k): v for k, v in overrides.items()}, models):
        key = full_name(without_sweep_prefix(name))
        plain, shape = _plain(name, value), shape_of(key)
        in_grammar = isinstance(plain, str) and (
            (shape != "verbatim" and HYDRA_CALL.fullmatch(plain))
            or (shape == "hydra" and "," in plain and "${" not in plain)
        )
        if in_grammar or (key == "experiment" and not isinstance(plain, list)):
            words.append(f"{name}={plain}")
        elif key == "experiment":
            words.append(f"{name}={','.join(map(str, plain))}")
        elif not isinstance(plain, list) or isinstance(value, tuple):
            values[key] = [plain]
        elif shape == "list" and not any(item is None or type(item) is list for item in plain):
            values[key] = [plain]  # the key's own value is a list
        elif plain:
            values[key] = plain
        else:
            raise ConfigError(f"{name} has no values. Give at least one.")
    return words, values


def _plain(name: str, value: Any) -> Any:
    """The value as YAML can hold it."""
    if isinstance(value, np.generic | np.ndarray):
        return _plain(name, value.tolist())
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {_plain(name, key): _plain(name, item) for key, item in value.items()}
    if isinstance(value, list | tuple | range) or hasattr(value, "to_list"):
        return [_plain(name, item) for item in value]
    raise ConfigError(
        f"{name} cannot hold a {type(value).__name__}: a run stores its settings as text, numbers "
        "and lists. Pass an estimator in models={NAME: ...}, a scorer in metrics={NAME: ...} and "
        "a frame as data=."
    )
