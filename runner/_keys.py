"""A config key: the values it takes, and one spelling for each of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from runner._errors import ConfigError, did_you_mean


@dataclass(frozen=True)
class Key:
    """`convert` returns the normal form of a value, or raises ValueError.

    `shape` says how the command line spells it: in Hydra's grammar, or as the user's own
    unquoted text (one item, one character, a list that each mention adds to, one name or a list
    of them, or a mapping from text to numbers).
    A `plain` value (a number, a flag or a choice) is no secret, so it is stored as resolved.
    Of a model's setting, `label` is for a chart's axis, `footnote` goes under the ranked table,
    and `elsewhere` is what other libraries mean by the same name.
    """

    help: str
    expects: str
    convert: Callable[[Any], Any]
    nullable: bool = False
    choices: tuple[str, ...] = ()
    shape: Literal["hydra", "text", "verbatim", "list", "names", "mapping"] = "hydra"
    plain: bool = False
    label: str = ""
    footnote: str = ""
    elsewhere: str = ""

    def check(self, name: str, value: Any) -> Any:
        if self.nullable and (value is None or self._spells_null(value)):
            return None
        try:
            return self.convert(value)
        except (ValueError, OverflowError):
            expected = self.expects + (", or null" if self.nullable else "")
            hint = did_you_mean(str(value), self.choices)
            raise ConfigError(
                f"{name}={spell(value)} is not valid: {name} must be {expected}.{hint}"
            ) from None

    def _spells_null(self, value: Any) -> bool:
        # A column or a class may really be called None.
        return self.shape in ("hydra", "mapping") and value in ("None", "none")


def spell(value: Any, exact: bool = False) -> str:
    """A value as a user would type it. Unless `exact`, 1.0 is spelled 1."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value) if exact else repr(value).removesuffix(".0")
    if isinstance(value, list | tuple):
        return "[" + ",".join(spell(item, exact) for item in value) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spell(item, exact)}" for key, item in value.items()) + "}"
    return str(value)


def require(condition: bool) -> None:
    """Raise ValueError unless the condition holds. The Key words the message."""
    if not condition:
        raise ValueError


def as_number(value: Any) -> float:
    """Return a value as a float. Raises ValueError if it is no number."""
    require(isinstance(value, int | float | str) and not isinstance(value, bool))
    require(math.isfinite(float(value)))
    return float(value) + 0.0  # -0.0 and 0.0 are one value


def number(help: str, expects: str, allowed: Callable[[float], bool], **more: Any) -> Key:
    """Return a Key that takes a number."""

    def convert(value: Any) -> float:
        require(allowed(as_number(value)))
        return as_number(value)

    return Key(help, expects, convert, plain=True, **more)


def whole(help: str, least: int, most: int = 2**31 - 1, **more: Any) -> Key:
    """Return a Key that takes a whole number within limits."""

    def convert(value: Any) -> int:
        real = as_number(value)
        require(real.is_integer() and least <= real <= most)
        return int(real)

    return Key(help, f"a whole number from {least} to {most:,}", convert, plain=True, **more)


def one_of(help: str, *choices: str, **more: Any) -> Key:
    """Return a Key that takes one of these words."""

    def convert(value: Any) -> str:
        require(value in choices)
        return str(value)

    return Key(help, "one of " + ", ".join(choices), convert, choices=choices, plain=True, **more)


def flag(help: str, **more: Any) -> Key:
    """Return a Key that takes true or false."""

    def convert(value: Any) -> bool:
        require(spell(value).lower() in ("true", "false"))
        return spell(value).lower() == "true"

    return Key(help, "true or false", convert, plain=True, **more)


def as_text(value: Any) -> str:
    """Return a single value as text."""
    require(isinstance(value, str | int | float) and value != "")
    return spell(value)


def text(help: str, **more: Any) -> Key:
    """Return a Key that takes a text."""
    return Key(help, "a text", as_text, **{"shape": "text", **more})
