"""From a Report to HTML and Markdown, in both of which users' text stays text."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from runner._report.abridging import one_line

_LONGEST_TEXT = 1500
_LONGEST_NAME = 160

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_MARKDOWN_SYNTAX = re.compile(
    r"""[<>&\\`*\[\]|$~\#@{]
    | (?<![^\W_])_ | _(?![^\W_])    # within a word it is no emphasis
    | :(?=//|[\w+-]+:) | (?<=www)\. # addresses and emoji
    | ^[-+=] """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")
_PLAIN_FIGURES = re.compile(r"-?\d[\d,]*(\.\d+)?|-")


def escape_markdown(text: str) -> str:
    """Return a text that Markdown shows as it is."""
    text = text.strip()  # an indent would open a block of code
    if _PLAIN_FIGURES.fullmatch(text):
        return text
    text = _MARKDOWN_SYNTAX.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), text)
    return _LIST_NUMBER.sub(r"\1\\\2", text)


def _fenced(command: str) -> str:
    fence = "`" * max(3, *(len(ticks) + 1 for ticks in re.findall("`*", command)))
    return f"{fence}sh\n{command}\n{fence}"


@cache
def template(name: str) -> Template:
    """Return the report's template of this name."""
    is_html = name.endswith(".html")
    escape = str if is_html else escape_markdown
    environment = Environment(
        loader=PackageLoader("runner._report"),
        autoescape=is_html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters: dict[str, Any] = {
        "text": lambda text: escape(one_line(text, _LONGEST_TEXT)),
        "name": lambda text: escape(one_line(text, _LONGEST_NAME)),
        "kind": lambda block: type(block).__name__,
        "percent": lambda share: f"{100 * share:.1f}%",
        "fenced": _fenced,
    }
    environment.filters.update(filters)
    return environment.get_template(name)
