"""Resolving ${...} values, while remembering which came from the environment."""

import os
import re
from collections.abc import Mapping
from typing import Any

from runner._config.hydra_api import interpolate
from runner._config.keys import GROUPS, short_name
from runner._keys import spell

_ENVIRONMENT = re.compile(r"\$\{\s*oc\.env\s*:\s*['\"]?(\w+)")


def resolve(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The resolved values, and the written form of each that may hold a secret."""
    written = {key: spell(value) for key, value in values.items() if "${" in spell(value)}
    if not written:
        return dict(values), {}
    tree = interpolate(nest(values, bare_settings=True))
    resolved = dict(values)
    for key in written:
        section, _, inner = key.partition(".")
        resolved[key] = tree[section][inner] if section in GROUPS else tree[key]
    # One value may refer to another, so any use of the environment makes them all suspect.
    return resolved, written if any("oc.env" in text for text in written.values()) else {}


def secrets_in(text: str) -> dict[str, str]:
    """The value of each environment variable that the text reads, with its stand-in."""
    names = [name for name in _ENVIRONMENT.findall(text) if name in os.environ]
    return {os.environ[name]: f"${{oc.env:{name}}}" for name in names}


def nest(values: Mapping[str, Any], bare_settings: bool = False) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in values.items():
        section, _, inner = key.partition(".")
        if section in GROUPS and inner:
            tree.setdefault(section, {})[inner] = value
        if section not in GROUPS or (bare_settings and "." not in short_name(key)):
            tree[short_name(key)] = value
    return tree
