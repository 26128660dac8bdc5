"""The words after a command: its RUN or FILE operands, and the few keys that it takes."""

from argparse import Namespace
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner._cli.arguments import COMMANDS, PROGRAM
from runner._config.groups import shipped_config
from runner._config.interpolation import resolve
from runner._config.keys import KEYS
from runner._config.overrides import read_values
from runner._errors import ConfigError, did_you_mean


@dataclass(frozen=True)
class ParsedArguments:
    operands: list[str]
    keys: dict[str, Any]
    output_dir: Path


def parse_words(
    arguments: Namespace, least: int, most: int | None, allowed: Collection[str] = ()
) -> ParsedArguments:
    command, allowed = arguments.command, ["output_dir", *allowed]
    operands, keys = [], {}
    for word in arguments.words:
        key, equals, text = word.partition("=")
        if equals and key in allowed:
            keys[key] = _value(key, text)
        elif equals and not Path(word).exists():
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


def _value(key: str, text: str) -> Any:
    value, *others = read_values(key, text)
    if others:
        raise ConfigError(f"{key}={text} has several values. Give one.")
    value = resolve({key: value})[0][key] if key in KEYS else value
    return KEYS[key].check(key, value) if key in KEYS else value
