"""Phrases shared by the messages about data."""

import re
from collections.abc import Iterable


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def abridge(items: Iterable[str], limit: int = 6) -> str:
    listed = list(items)
    if len(listed) <= limit + 1:
        return ", ".join(listed)
    return f"{', '.join(listed[:limit])} and {len(listed) - limit:,} more"


def quote(value: object, limit: int = 60) -> str:
    """A cell or a name, short and free of control characters."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value)[: limit + 1])
    return f"'{text}'" if len(text) <= limit else f"'{text[: limit - 3]}...'"


def list_setting(key: str, values: Iterable[object]) -> str:
    """A `dataset.KEY=[...]` argument that can be pasted into a shell."""
    listed = re.sub(r'(["$`])', r"\\\1", ",".join(map(_list_item, values)))
    return f'"dataset.{key}=[{listed}]"'


def _list_item(value: object) -> str:
    text = str(value)
    is_numeric_name = isinstance(value, str) and text.isdecimal()  # bare, it would be a position
    if re.fullmatch(r"[\w.-]+", text) and not is_numeric_name:
        return text
    return "'" + text.replace("'", "\\'") + "'"
