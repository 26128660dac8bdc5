"""Resolving ${...} values, while remembering which came from the environment."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from runner._config.hydra_api import interpolate
from runner._config.keys import GROUPS, KEYS, SECTIONS, short_name
from runner._config.options import Option
from runner._config.parse import Request
from runner._errors import ConfigError
from runner._keys import Key, spell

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
        resolved[key] = tree[section][inner] if section in (*GROUPS, *SECTIONS) else tree[key]
    # One value may refer to another, so any use of the environment makes them all suspect.
    return resolved, written if any("oc.env" in text for text in written.values()) else {}


def pin_plain_values(
    request: Request, options: Mapping[str, Sequence[Option]]
) -> dict[str, list[Option]]:
    """The options, with the numbers, flags and choices that the environment gives written out.

    The same is done to the request, so that its Run can be reproduced without the environment.
    """
    every = [option for group in options.values() for option in group]
    for name, values in request.asked.items():
        keys = [o.keys[full] for o in every if (full := o.prefixed.get(name, name)) in o.keys]
        keys += [KEYS[name]] if name in KEYS else []
        request.asked[name] = [_pinned(value, keys) for value in values]

    def pinned(option: Option) -> Option:
        own = {
            k: _pinned(v, [option.keys[k]]) for k, v in option.values.items() if k in option.keys
        }
        return replace(option, values={**option.values, **own})

    return {group: list(map(pinned, chosen)) for group, chosen in options.items()}


def _pinned(value: Any, keys: Sequence[Key]) -> Any:
    if keys and all(key.plain for key in keys) and "oc.env" in spell(value):
        # A bad value, or one that refers to another key, is dealt with where the grid is expanded.
        with suppress(ConfigError):
            return keys[0].check("", interpolate({"value": value})["value"])
    return value


def secrets_in(text: str) -> dict[str, str]:
    """The value of each environment variable that the text reads, with its stand-in."""
    names = [name for name in _ENVIRONMENT.findall(text) if name in os.environ]
    return {os.environ[name]: f"${{oc.env:{name}}}" for name in names}


def nest(values: Mapping[str, Any], bare_settings: bool = False) -> dict[str, Any]:
    """Return values with dotted keys as a tree."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        section, _, inner = key.partition(".")
        if inner and section in (*GROUPS, *SECTIONS):
            tree.setdefault(section, {})[inner] = value
        if section not in (*GROUPS, *SECTIONS) or (bare_settings and "." not in short_name(key)):
            tree[short_name(key)] = value
    return tree
