"""Digits that name something, as a postcode does, and so are not an amount."""

import re

import numpy as np

from runner._io.cells.raw_column import RawColumn

EXACT_INTEGERS = 2**53  # a float holds every whole number below this
ZERO_LED = re.compile(r"0[0-9]+")
_WHOLE = re.compile(r"-?[0-9]{1,100}")


def code_sign(column: RawColumn) -> str:
    """What shows that a column of whole numbers holds codes; "" if nothing does."""
    if column.holds_numbers and not _has_long_integers(column):
        return ""
    filled = np.flatnonzero(column.filled)
    texts = [column.cells.texts[index] for index in filled]
    if not all(map(_WHOLE.fullmatch, texts)):
        return ""
    if any(map(ZERO_LED.fullmatch, texts)):
        return "leading zeros"
    long = {int(text) for text in texts if abs(int(text)) >= EXACT_INTEGERS}
    # Huge amounts and nanoseconds neither recur nor differ only in their last digits.
    recur = 2 * len(texts) <= column.cells.counts[filled].sum()
    if long and (recur or len(set(map(float, long))) < len(long)):
        return "more digits than a number holds"
    return ""


def _has_long_integers(column: RawColumn) -> bool:
    if column.values.dtype.kind not in "iu" or not column.values.count():
        return False
    return max(-int(column.values.min()), int(column.values.max())) >= EXACT_INTEGERS
