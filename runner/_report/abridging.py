"""Making texts and lists of any length fit a page."""

import re
import unicodedata
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")

# What XML forbids, what would end a line, and what would reverse the text that follows.
_CONTROLS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
)


def one_line(text: str, longest: int) -> str:
    """The text on one line, without its middle if too long: names often differ at the end."""
    if len(text) > longest:
        tail = (longest - 1) // 2
        text = f"{text[: longest - 1 - tail]}…{text[len(text) - tail :]}"
    return _CONTROLS.sub(" ", text)


def width(text: str) -> int:
    """A text's width in Latin letters, of which a Chinese character is as wide as two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def fitted(text: str, room: int) -> str:
    """`text` on one line, no wider than `room`."""
    attempts = (one_line(text, longest) for longest in range(room, 0, -1))
    return next(attempt for attempt in attempts if width(attempt) <= room)


def spaced(count: int, most: int) -> list[int]:
    """Up to `most` evenly spaced positions among `count`, from the first to the last."""
    if count <= most:
        return list(range(count))
    return [round(step * (count - 1) / (most - 1)) for step in range(most)]


def thinned(items: Sequence[Item], most: int, keep: Sequence[Item] = ()) -> list[Item]:
    """Up to `most` evenly spaced items, and those in `keep`."""
    places = {*spaced(len(items), most), *(items.index(item) for item in keep if item in items)}
    return [items[place] for place in sorted(places)]


def joined(*parts: str | bool) -> str:
    """The sentences that apply, as one text, so a part may be `condition and "A sentence."`."""
    return " ".join(part for part in parts if isinstance(part, str) and part)
