"""Notices as sentences.

Each public function in this package's modules words the Notice whose code is its name. It takes
the Notice's subject, and its facts as keywords.
"""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from runner._notices import Notice, Private
from runner._text.notices import checks, columns, fits, new_rows, reading, request, search
from runner._wording import abridge, merge_alike

WITHHELD = "…"  # in place of a private fact

WORDINGS: dict[str, Callable[..., str]] = {
    code: function
    for module in (checks, columns, fits, new_rows, reading, request, search)
    for code, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not code.startswith("_")
}


def sentence(notice: Notice, shared: bool = False) -> str:
    """One Notice in words. Those that are `shared` with other people quote none of the data."""
    facts = notice.facts
    if shared:
        facts = {name: _without_private(value) for name, value in facts.items()}
    return WORDINGS[notice.code](notice.subject, **facts)


def sentences(notices: Iterable[Notice | str], shared: bool = False) -> list[str]:
    """The Notices in words, with those that say the same of several subjects told once."""
    by_code: dict[str, list[Notice]] = {}
    texts = []
    for notice in notices:
        if isinstance(notice, str):
            texts.append(notice)
        elif notice not in by_code.setdefault(notice.code, []):
            by_code[notice.code].append(notice)
    for alike in by_code.values():
        texts += _told_together(alike, shared)
    return merge_alike(texts)


def _told_together(alike: list[Notice], shared: bool) -> list[str]:
    subjects = [notice.subject for notice in alike]
    if len(alike) == 1 or "" in subjects or len(set(subjects)) < len(subjects):
        return [sentence(notice, shared) for notice in alike]
    return [f"{sentence(alike[0], shared)} Likewise for {abridge(subjects[1:])}."]


def _without_private(fact: Any) -> Any:
    if isinstance(fact, Private):
        return WITHHELD
    if isinstance(fact, list | tuple):
        return [_without_private(item) for item in fact]
    if isinstance(fact, dict):
        return {key: _without_private(item) for key, item in fact.items()}
    return fact
