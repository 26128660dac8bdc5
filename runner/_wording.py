"""Phrases that messages share: counts, lists, quotations, figures and pasteable settings."""

import math
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, as in 1 row or 1,200 rows."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def abridge(items: Iterable[str], limit: int = 6) -> str:
    """A list of about `limit` items, with a count of any others."""
    listed = list(items)
    if len(listed) <= limit + 1:
        return ", ".join(listed)
    return f"{', '.join(listed[:limit])} and {len(listed) - limit:,} more"


def quote(value: object, limit: int = 60) -> str:
    """A cell or a name, short and free of control characters."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value)[: limit + 1])
    return f"'{text}'" if len(text) <= limit else f"'{text[: limit - 3]}...'"


def setting(key: str, value: object) -> str:
    """A `KEY=VALUE` argument that can be pasted into a shell."""
    return _for_shell(f"{key}={_list_item(value)}")


def list_setting(key: str, values: Iterable[object], section: str = "dataset") -> str:
    """A `dataset.KEY=[...]` argument that can be pasted into a shell."""
    return _for_shell(f"{section}.{key}=[{','.join(map(_list_item, values))}]")


def _for_shell(argument: str) -> str:
    if "!" in argument:  # which an interactive shell expands even between double quotes
        return shlex.quote(argument)
    return '"' + re.sub(r'(["$`]|\\(?=["$`\\]))', r"\\\1", argument) + '"'


def _list_item(value: object) -> str:
    text = str(value)
    is_numeric_name = isinstance(value, str) and text.isdecimal()  # bare, it would be a position
    if re.fullmatch(r"[\w.-]+", text) and not is_numeric_name and text.lower() != "null":
        return text
    return "'" + text.replace("'", "\\'") + "'"


def figure(value: float) -> str:
    """A score as people read it."""
    if math.isnan(value):
        return "-"
    if value != 0 and not 1e-3 <= abs(value) < 1e7:
        return f"{value:.3e}"
    places = 4 if abs(value) < 10 else 2 if abs(value) < 1000 else 0
    return f"{value:,.{places}f}"


def interval(low: float, high: float) -> str:
    """The two ends of a score's interval."""
    return "-" if math.isnan(low) else f"{figure(low)} to {figure(high)}"


def difference(value: float) -> str:
    """Between two scores, where a tiny one is no news."""
    return f"{value:z.4f}" if 5e-6 < abs(value) < 1e-3 else figure(value)


def difference_interval(low: float, high: float) -> str:
    """The two ends of a difference's interval."""
    return "-" if math.isnan(low) else f"{difference(low)} to {difference(high)}"


def listed(names: Sequence[str]) -> str:
    """Up to three names, with a count of any others."""
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def shown(path: Path) -> str:
    """A path, as short as the working directory allows."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def where(output_dir: Path) -> str:
    """The argument, with its leading space, that makes a command look in this folder."""
    place = shown(output_dir)
    return "" if place == "outputs" else " " + shlex.quote(f"output_dir={place}")


def rounded(value: float, uncertainty: float) -> str:
    """A number without the digits that its uncertainty, such as an interval's width, makes idle."""
    if not (math.isfinite(value) and 0 < uncertainty < math.inf):
        return figure(value)
    places = 1 - math.floor(math.log10(uncertainty))
    if abs(value) >= 1e-3:  # however wide the interval beside it, a number keeps its first digit
        places = max(places, (abs(value) >= 1) - math.floor(math.log10(abs(value))))
    return f"{round(value, places):z,.{max(places, 0)}f}" if -13 < places < 9 else f"{value:.3g}"


def estimate(value: float, low: float, high: float) -> str:
    """A score with its interval, as in 253,000 (226,000 to 299,000)."""
    if math.isnan(low):
        return figure(value)
    middle, lower, upper = (rounded(each, high - low) for each in (value, low, high))
    return f"{middle} ({lower} to {upper})"
