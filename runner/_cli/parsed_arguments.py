"""The words after a command: its RUN or FILE operands, and the few keys that it takes."""

from argparse import Namespace
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner._cli.arguments import COMMANDS, PROGRAM
from runner._config.groups import shipped_config
from runner._config.interpolation import resolve
from runner._config.keys import KEYS, adds_up, empties_list, joined_lists
from runner._config.overrides import read_values
from runner._errors import ConfigError, did_you_mean
from runner._io.options import DatasetOptions

# The keys that say how a further file is written. All else is as in training.
READER_KEYS = [f"dataset.{key}" for key in (
    "header", "skip_rows", "sep", "encoding", "sheet", "decimal", "thousands",
    "dayfirst", "yearfirst",
    "missing", "table", "query",
)]  # fmt: skip


@dataclass(frozen=True)
class ParsedArguments:
    """A command's operands and checked keys, and the output folder in which to look for Runs."""

    operands: list[str]
    keys: dict[str, Any]
    output_dir: Path


def parse_words(
    arguments: Namespace, least: int, most: int | None, allowed: Collection[str] = ()
) -> ParsedArguments:
    """The words of a command that takes from `least` to `most` operands and the `allowed` keys."""
    command, allowed = arguments.command, ["output_dir", *allowed]
    operands = []
    keys: dict[str, Any] = {}
    for word in arguments.words:
        key, equals, text = word.partition("=")
        if equals and key in allowed:
            keys[key] = _value(key, text, keys)
        elif equals and not (Path(word).exists() or "/" in key):
            raise ConfigError(
                f"{command} has no key '{key}'; it takes {', '.join(allowed)}."
                + did_you_mean(key, allowed)
            )
        else:
            operands.append(word)
    if len(operands) < least or (most is not None and len(operands) > most):
        usage = f"{PROGRAM} {command} {COMMANDS[command][0]}".strip()
        raise ConfigError(f"Use it like this: {usage}. See `{PROGRAM} {command} --help`.")
    output_dir = keys.pop("output_dir", None) or shipped_config()["output_dir"]
    return ParsedArguments(operands, keys, Path(output_dir).expanduser().absolute())


def _value(key: str, text: str, earlier: Mapping[str, Any]) -> Any:
    """A key's checked value. One that holds a list adds to its `earlier` value."""
    values = read_values(key, text)
    if len(values) > 1:
        raise ConfigError(f"{key}={text} has several values. Give one.")
    value = values[0]
    if adds_up(key) and not empties_list(values):
        value = joined_lists(earlier.get(key), value)
    if key in KEYS:
        value = KEYS[key].check(key, resolve({key: value})[0][key])
    if not adds_up(key) and earlier.get(key, value) != value:
        raise ConfigError(f"{key} is given twice, with different values. Keep one.")
    return value


def reader_options(words: ParsedArguments) -> DatasetOptions:
    """The options for reading the command's FILE."""
    given = {
        key.removeprefix("dataset."): words.keys[key] for key in READER_KEYS if key in words.keys
    }
    return DatasetOptions(name="rows", **given)
