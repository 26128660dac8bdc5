"""One number as people write it: decimal commas, thousands marks, units, accountants' signs."""

import math
import re

import numpy as np

from runner._io.options import DatasetOptions

OTHER_MARK = {".": ",", ",": "."}
_PLAIN_SIGNS = str.maketrans("０１２３４５６７８９．，－＋−–’", "0123456789.,-+--'")
_UNSIGNED = {
    ".": re.compile(
        r"(?:(?:[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ ']\d{3})+)|\d+)(?:\.\d*)?|\.\d+)"
        r"(?:[eE][-+]?\d+)?|(?i:inf|infinity)"
    ),
    ",": re.compile(
        r"(?:(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d+)(?:,\d*)?|,\d+)"
        r"(?:[eE][-+]?\d+)?|(?i:inf|infinity)"
    ),
}
_SIMPLE = re.compile(r"-?[0-9]+(?:([.,])[0-9]+)?")  # most cells, which can skip the rules
_DURATION = re.compile(r"(?:(\d{1,6}) days?,? )?(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_WITHIN_TEXT = re.compile(r"(?:(?<!\w)-)?[0-9]{1,15}(?:[.,][0-9]{1,9}){0,4}")
_CURRENCY_FIRST = re.compile(r"([-(]?)([A-Z]{0,2}[$€£¥￥₹₩₽]|(?:USD|EUR|GBP|CHF|CNY) ) ?(.+)")
_UNIT_LAST = re.compile(r"([-+(]?[\d.,' ]*\d\)?) ?((?:[^\W\d]|[%‰°℃℉$€£¥㎡])[^\d\s]{0,11})")


def stated_decimal(options: DatasetOptions) -> str | None:
    """Return the decimal mark that the options give or imply, if any."""
    return options.decimal or OTHER_MARK.get(options.thousands or "")


def parse_number(text: str, decimal: str) -> float:
    """The number that a text spells with the given decimal mark, or NaN."""
    if (simple := _SIMPLE.fullmatch(text)) and simple[1] in (None, decimal):
        return float(text.replace(",", "."))
    if not text.isascii():
        text = text.translate(_PLAIN_SIGNS)
    sign = 1.0
    if text.startswith(("-", "+")):
        sign, text = (-1.0 if text[0] == "-" else 1.0), text[1:]
    elif text.startswith("(") and text.endswith(")"):
        sign, text = -1.0, text[1:-1]
    elif text.endswith("-"):
        sign, text = -1.0, text[:-1]
    if not _UNSIGNED[decimal].fullmatch(text):
        return np.nan
    digits = text.replace(OTHER_MARK[decimal], "").replace(" ", "").replace("'", "")
    return sign * float(digits.replace(",", "."))


def fitting_decimals(text: str) -> str:
    """The decimal marks under which a text is a number: '', '.', ',' or both."""
    return "".join(mark for mark in ".," if not math.isnan(parse_number(text, mark)))


def split_unit(text: str) -> tuple[str, str]:
    """'12 kg' as ('12', 'kg') and '-$5' as ('-5', '$'). Other texts have no unit."""
    if currency := _CURRENCY_FIRST.fullmatch(text):
        return currency[1] + currency[3], currency[2].strip()
    if measure := _UNIT_LAST.fullmatch(text.replace("−", "-")):
        return measure[1], measure[2]
    return text, ""


def unit_of(text: str) -> str | None:
    """The unit of a number, "" for a bare one, and None for a text that is no number."""
    if _SIMPLE.fullmatch(text) or fitting_decimals(text):
        return ""
    amount, unit = split_unit(text)
    return unit if unit and fitting_decimals(amount) else None


def hours_of(text: str) -> float:
    """The hours in a duration such as 37:05:00 or 2 days 03:00:00, or NaN."""
    found = _DURATION.fullmatch(text)
    if not found:
        return np.nan
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
    return 24 * days + hours + minutes / 60 + seconds / 3600


def first_number(text: str) -> float:
    """The first number within a text such as '4.0 out of 5 stars', or NaN."""
    found = _WITHIN_TEXT.search(text)
    return parse_number(found[0], fitting_decimals(found[0])[:1] or ".") if found else np.nan
