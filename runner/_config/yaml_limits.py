"""The largest YAML that is read. OmegaConf copies every alias and resolves every reference anew."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import yaml

from runner._errors import ConfigError

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 50_000  # written in one file
MAX_COPIES = 10_000  # values that aliases or references add
MAX_FILES = 100  # in one defaults list, with those that it includes

_CHARACTERS_IN_A_VALUE = 100  # a longer text counts as several
_REFERENCE = re.compile(r"\$\{\s*(\.*)([\w.]+)")


def check_file(path: Path) -> None:
    """Refuse a file beyond the limits, from its events alone: they need no recursion."""

    def refuse(problem: str, remedy: str) -> ConfigError:
        return ConfigError(f"Cannot read {path}: {problem}. {remedy}.")

    if path.stat().st_size > MAX_BYTES:
        raise refuse(
            f"it is larger than the limit of {MAX_BYTES >> 20} MB", "Check that it is a config"
        )
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    anchors: dict[str | None, tuple[int, int]] = {}  # the size and the depth of each
    open_nodes: list[list[Any]] = [[None, 0, 0]]  # anchor, size and depth so far
    written = copies = 0
    with path.open(encoding="utf-8") as file:
        for event in yaml.parse(file, loader):
            line = f"line {event.start_mark.line + 1}"
            anchor, size, depth = None, 0, 0
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append([event.anchor, 1, 0])
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, size, depth = open_nodes.pop()
                depth += 1
            elif isinstance(event, yaml.ScalarEvent):
                anchor, size = event.anchor, _size(event.value)
                depth = _nesting(event.value) if "${" in event.value else 0
            elif isinstance(event, yaml.AliasEvent):
                if any(event.anchor == node[0] for node in open_nodes):
                    raise refuse(
                        f"*{event.anchor} in {line} refers to itself", "Write its value out"
                    )
                size, depth = anchors.get(event.anchor, (0, 0))
                copies += size
            anchors[anchor], parent = (size, depth), open_nodes[-1]
            parent[1:] = parent[1] + size, max(parent[2], depth)
            written += isinstance(event, yaml.NodeEvent)
            if len(open_nodes) - 1 + depth > MAX_DEPTH:
                raise refuse(
                    f"{line} is nested deeper than the limit of {MAX_DEPTH} levels",
                    "Check its brackets and indentation",
                )
            if copies > MAX_COPIES:
                raise refuse(
                    f"by {line} its aliases repeat more than the limit of {MAX_COPIES:,} values",
                    "Use fewer aliases within aliases",
                )
            if written > MAX_VALUES:
                raise refuse(
                    f"it has more than the limit of {MAX_VALUES:,} values", "Shorten its lists"
                )


def check_references(tree: Mapping[str, Any]) -> None:
    """Refuse ${...} values that refer to themselves, or that multiply each other."""
    texts = dict(_leaves(tree, ""))
    followed: list[str] = []

    @cache
    def copies(key: str) -> int:
        if key in followed:
            raise ConfigError(
                f"The value of {key} refers to itself through ${{...}}. Write it out."
            )
        followed.append(key)
        total = 0
        for dots, name in _REFERENCE.findall(texts[key]):
            path = ".".join([*key.split(".")[: -len(dots)], name])
            within = [
                k for k in texts if f"{k}.".startswith(f"{path}.") or path.startswith(f"{k}.")
            ]
            total += sum(_size(texts[k]) + copies(k) for k in within)
            if total > MAX_COPIES:
                raise ConfigError(
                    f"The ${{...}} in {key} repeat more than the limit of {MAX_COPIES:,} values. "
                    "Use fewer references within references."
                )
        followed.pop()
        return total

    for key in texts:
        copies(key)


def _leaves(tree: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)


def _nesting(text: str) -> int:
    return max(accumulate(1 if sign == "{" else -1 for sign in re.findall("[{}]", text)))


def _size(text: str) -> int:
    return 1 + len(text) // _CHARACTERS_IN_A_VALUE
