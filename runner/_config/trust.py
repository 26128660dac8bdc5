"""What someone else's config could do on this machine, and so must be trusted to do.

A config runs code by naming a class or a function, and reads the environment by ${oc.env:NAME}.
Both are found in the Request as it is written, before anything is imported or resolved.
"""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from runner._config.groups import Groups
from runner._config.keys import short_name
from runner._config.options import load_option
from runner._config.parse import Request
from runner._errors import ConfigError
from runner._io.options import is_address
from runner._keys import spell
from runner._wording import quote

_CLASS_KEYS = ("model.classifier", "model.regressor")
_OTHER_DEFINING_KEYS = ("model.name", "model.inputs", "model.standardize", "standardize")
# The settings with which a shipped class reads or writes a file of the config's choosing.
_FILE_SETTING = re.compile(r".*(_files?|_dir|_borders|snapshot.*)")

_VARIABLE = r"\$\{\s*oc\.env\s*:\s*(\w+)\s*(?:,[\w ./:'\"-]*)?\}"
# Any other ${...} could put a class's or a variable's name together from parts.
_UNDERSTOOD = re.compile(
    rf"""\$\{{[\w.]+\}} | \$\{{now:[\w%.:/ -]*\}} | {_VARIABLE}
    | \$\{{oc\.decode:\$\{{oc\.env:\w+\}}\}}""",
    re.VERBOSE,
)


def require_trust(request: Request, trusted: Collection[str]) -> None:
    """Raise ConfigError unless every class and variable that the Request names is trusted."""
    choices = [choice for part in request.parts for choice in part.choices("model")]
    models = [request.groups.load("model", choice) for choice in choices]
    items = list(_items([part.asked for part in request.parts]))
    needed = {*_variables(items), *_targets(items)}
    if any(key.endswith("path") and is_address(spell(value)) for key, value in items):
        needed.add("database")  # it would connect to that address, and run that query
    chooses_files = any(_FILE_SETTING.fullmatch(key) for key, _ in items if key != "output_dir")
    for values in models:
        classes = {values[key] for key in _CLASS_KEYS if isinstance(values.get(key), str)}
        if chooses_files or not _is_shipped(classes, values):
            needed |= classes
    if needed.difference(trusted):
        raise ConfigError(
            "This run's config.yaml runs code that does not come with tabular-runner, sets a class "
            "beyond its usual keys, or reads the environment or a database. If you have read "
            "it and trust its "
            f"author, add --trust {shlex.quote(','.join(sorted(needed)))}"
        )


def _items(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each key at any depth with its value, and with each item of that value if it is a list."""
    yield key, value
    if isinstance(value, Mapping):
        for inner, item in value.items():
            yield from _items(item, str(inner))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _items(item, key)


def _targets(items: list[tuple[str, Any]]) -> Iterator[str]:
    for key, value in items:
        if key.endswith("_target_"):
            if "${" in spell(value):
                raise _hidden(key, value)
            yield spell(value)


def _variables(items: list[tuple[str, Any]]) -> Iterator[str]:
    for key, value in items:
        if not isinstance(value, Mapping | list | tuple):
            if "${" in _UNDERSTOOD.sub(" ", spell(value)):
                raise _hidden(key, value)
            yield from (f"oc.env:{name}" for name in re.findall(_VARIABLE, spell(value)))


def _hidden(key: str, value: Any) -> ConfigError:
    return ConfigError(
        f"This run's config.yaml computes {quote(short_name(key))} as {quote(spell(value))}, so "
        "what it would run or read cannot be listed. Write that value out in the file."
    )


def _is_shipped(classes: set[str], values: Mapping[str, Any]) -> bool:
    """Whether these are the classes of one shipped model, given none but that model's keys.

    A class that takes **kwargs has further settings, some of which open files and sockets.
    """
    shipped = Groups()
    for name in shipped.options("model") if classes else ():
        defaults = shipped.load("model", name)
        if classes <= {defaults.get(key) for key in _CLASS_KEYS}:
            usual = load_option(shipped, "model", name).keys
            return set(values) <= {*usual, *_CLASS_KEYS, *_OTHER_DEFINING_KEYS}
    return False
