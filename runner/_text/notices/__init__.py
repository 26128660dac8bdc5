"""Notices as sentences.

Each public function in this package's modules words the Notice whose code is its name. It takes
the Notice's subject, and its facts as keywords.
"""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from runner._checks.unlike_rows import Findings
from runner._errors import DataError
from runner._notices import Notice, Private
from runner._text.notices import checks, columns, fits, new_rows, reading, request, search
from runner._wording import abridge

_ESSENTIAL_FACTS = ("codes", "reason", "warning")
_MOST_CAUSES = 5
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


def sentences(notices: Iterable[Notice], shared: bool = False) -> list[str]:
    """The Notices in words, with those that say the same of several subjects told once."""
    alike: dict[object, list[Notice]] = {}
    for notice in notices:
        # Which values were taken for missing, and why something failed, is never left unsaid.
        essence = notice.code, repr([notice.facts.get(fact) for fact in _ESSENTIAL_FACTS])
        if notice not in alike.setdefault(essence, []):
            alike[essence].append(notice)
    return [text for group in alike.values() for text in _told_together(group, shared)]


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


def warnings_unless_unlike(findings: Findings, force: bool, remedy: str) -> list[Notice]:
    """The Notices of some new rows. Unless `force`, any that spoil predictions raise."""
    if findings.stops and not force:
        causes = " ".join(sentence(notice) for notice in findings.stops[:_MOST_CAUSES])
        others = [notice.subject for notice in findings.stops[_MOST_CAUSES:]]
        more = f" So are {abridge(others)} unlike training's." if others else ""
        raise DataError(
            f"{causes}{more} The predictions would be wrong, so none were made; to go on "
            f"anyway, {remedy}."
        )
    return [*findings.stops, *findings.warnings]
