"""Rules for a single name, label or missing marker."""

import datetime
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

# Missing in any column, unless dataset.missing says otherwise.
USUAL_MARKERS = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
# Missing among numbers and dates, in any letter case, where they cannot be anything else.
GAP_SIGNS = (
    *("NaT", "n.a.", "\\N", ".", "-", "--", "–", "—"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),  # a formula that failed
)
_NO_VALUE = {marker.casefold() for marker in ("", "None", *USUAL_MARKERS, *GAP_SIGNS)}
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff\x1a"))
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,]0+")
# Codes of one letter, and genotypes such as Aa, use both cases for different things.
_CASED_CODE = re.compile(r"(?s:.)|(?i:(?:([a-z])\1)+)")
_DECIMAL = re.compile(r"[-+]?\d+(\.\d+)?")


def to_text(cell: object) -> str:
    """A cell of any type as a text file would hold it."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, float | np.floating) and cell.is_integer() and abs(float(cell)) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    return "" if cell is None else str(cell)


def clean(text: str) -> str:
    """Without the differences that nobody can see: spacing, and how accents are composed."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """Return a text without differences of case, width or spacing."""
    return clean(unicodedata.normalize("NFKC", text)).casefold()


def means_no_value(text: str) -> bool:
    """Whether a cell among numbers or dates says that it has no value."""
    return text.casefold() in _NO_VALUE


def without_zero_decimals(label: str) -> str:
    """Return 3 for a label such as 3.0, and any other as it is."""
    whole = _WHOLE_WITH_POINT.fullmatch(label)
    return whole[1] if whole else label


def label_key(label: str) -> str:
    """Equal for labels that differ only in letter case, spacing, width or a trailing dot."""
    key = unicodedata.normalize("NFKC", label)
    key = without_zero_decimals(key.removesuffix(".").strip() or key)
    if not any(map(str.isdigit, key)):  # "1 2" is not "12"
        key = key.replace(" ", "")
    return key if _CASED_CODE.fullmatch(key) else key.casefold()


def natural_order(label: str) -> tuple[float, list[str | int], str]:
    """A sort key that puts numbers first, by value, and 'item 2' before 'item 10'."""
    key = label_key(label)
    pieces = re.split(r"(\d{1,18})", key.casefold())
    return (
        float(key) if _DECIMAL.fullmatch(key) else np.inf,
        [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)],
        key,
    )


def numeric_markers(markers: Iterable[str] | None) -> list[float]:
    """Return those markers of missing values that are numbers."""
    pointed = (marker.strip().replace(",", ".") for marker in markers or ())
    return [float(marker) for marker in pointed if re.fullmatch(r"[-+]?\d*\.?\d+(e.?\d+)?", marker)]
