"""Reading overrides: the value of a KEY=VALUE argument, and a mapping given in Python.

Paths, column names and labels need no quoting.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from runner._config.groups import entries
from runner._config.hydra_api import parse_values
from runner._config.keys import KEYS, full_name, short_name, without_sweep_prefix
from runner._errors import ConfigError
from runner._models.table import MODELS

_HYDRA_CALL = re.compile(r"(choice|range|glob|sort|shuffle|tag|interval|str|int|float)\(.*\)")
_QUOTED = re.compile(r"""\s*('(?:\\.|[^'])*'|"(?:\\.|[^"])*")\s*(?=[,\]]|$)""")
_TAKES_POSITIONS = {
    *("target", "drop", "keep", "categorical", "numeric"),
    *("sheet", "column", "without", "only", "text", "weight", "exposure", "by"),
}


def read_values(key: str, text: str, options: Sequence[str] = ()) -> list[Any]:
    """The values of `key=text`: one, or those of a sweep."""
    shape = _shape_of(key)
    values: list[Any]
    if shape == "hydra" or (shape != "verbatim" and _HYDRA_CALL.fullmatch(text)):
        values = parse_values(short_name(key), text, options)
    elif shape == "verbatim" or (shape == "text" and _is_file(text)):
        values = [_item(key, text)]
    else:
        values = [_value(key, part, shape) for part in _split(text, inside_list=False)]
    if not values:
        raise ConfigError(f"{short_name(key)}={text} has no values. Give at least one.")
    return values


def read_mapping(
    overrides: Mapping[str, Any], models: Sequence[str]
) -> Iterator[tuple[str, str | list[Any]]]:
    """Each key with its values, or with a text that is in the command line's grammar.

    A list is swept, unless the key's own value is a list.
    """
    for name, value in entries({str(key): value for key, value in overrides.items()}, models):
        key = full_name(without_sweep_prefix(name))
        plain, shape = _plain(name, value), _shape_of(key)
        if isinstance(plain, str) and _is_in_grammar(plain, shape):
            yield key, plain
        elif isinstance(value, tuple) or _is_one_value(plain, shape):
            yield key, [plain]
        elif plain:
            yield key, plain
        else:
            raise ConfigError(f"{name} has no values. Give at least one.")


def _is_one_value(value: Any, shape: str) -> bool:
    if not isinstance(value, list):
        return True
    return shape == "list" and not any(item is None or isinstance(item, list) for item in value)


def _is_in_grammar(text: str, shape: str) -> bool:
    if shape != "verbatim" and _HYDRA_CALL.fullmatch(text):
        return True
    return shape == "hydra" and "," in text and "${" not in text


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


def _shape_of(key: str) -> str:
    if key in ("dataset", "experiment"):
        return "text"
    if key in KEYS:
        return KEYS[key].shape
    if key.startswith("tags."):
        return "verbatim"
    setting = key.rpartition(".")[2]
    shapes = (model.KEYS[setting].shape for model in MODELS.values() if setting in model.KEYS)
    return next(shapes, "hydra")


def _is_file(text: str) -> bool:
    return os.path.isfile(os.path.expanduser(text))


def _value(key: str, text: str, shape: str) -> Any:
    if shape in ("list", "names") and text.startswith("[") and text.endswith("]"):
        parts = _split(text[1:-1], inside_list=True) if text[1:-1].strip() else []
        return [_item(key, part.strip(), in_list=True) for part in parts]
    if shape == "mapping" and text.startswith("{") and text.endswith("}"):
        pairs = [part.rpartition(":") for part in _split(text[1:-1], inside_list=True)]
        return {_item(key, label.strip(), True): _weight(key, size) for label, _, size in pairs}
    return _item(key, text)


def _weight(key: str, text: str) -> Any:
    return parse_values(short_name(key), text.strip())[0]


def _item(key: str, text: str, in_list: bool = False) -> Any:
    if _QUOTED.fullmatch(text):
        return parse_values(key, text)[0]
    if text.lower() == "null" and not in_list:
        return None
    if key.rpartition(".")[2] in _TAKES_POSITIONS and re.fullmatch(r"0|-?[1-9][0-9]*", text):
        return int(text)
    return text


def _split(text: str, inside_list: bool) -> list[str]:
    """Split at commas outside quotes and brackets. Outside a list, ", " belongs to a name."""
    parts, start, depth, at = [], 0, 0, 0
    while at < len(text):
        opens_item = at == start or text[at - 1] in "[,"
        if opens_item and (quoted := _QUOTED.match(text, at)):
            at = quoted.end()
            continue
        if text[at] in "([{":
            depth += 1
        elif text[at] in ")]}":
            depth = max(depth - 1, 0)
        elif text[at] == "," and depth == 0 and (inside_list or text[at + 1 : at + 2] != " "):
            parts.append(text[start:at])
            start = at + 1
        at += 1
    return [*parts, text[start:]]
