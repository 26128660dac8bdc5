"""Labels to codes, with the spellings of one label merged."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral, Real

import numpy as np

from runner._data.values.truth import truth_of
from runner._io.cells.codes import EXACT_INTEGERS
from runner._io.cells.numbers import parse_number
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import (
    USUAL_MARKERS,
    label_key,
    natural_order,
    without_zero_decimals,
)
from runner._notices import Notice, Private


@dataclass(frozen=True)
class Categories:
    """A column read as labels."""

    labels: tuple[str, ...]
    codes: np.ndarray  # float64; NaN is missing
    warnings: tuple[Notice, ...]


def missing_labels(column: RawColumn) -> np.ndarray:
    """Which distinct cells are missing, if this is a column of labels."""
    markers = column.options.missing
    return column.marked(USUAL_MARKERS if markers is None else markers)


def wordlike_markers(column: RawColumn) -> list[str]:
    """The cells, such as NA, that are read as missing by default but could be real labels."""
    if column.options.missing is not None:
        return []
    return sorted(set(column.cells.texts).intersection(USUAL_MARKERS) - {"?"})


def read_categories(column: RawColumn) -> Categories:
    """Return a column's labels, and each row's code among them."""
    cells = column.cells
    present = np.flatnonzero(~missing_labels(column))
    keys = [label_key(cells.texts[index]) for index in present]
    spellings: dict[str, Counter[str]] = {key: Counter() for key in keys}
    for key, index in zip(keys, present, strict=True):
        spellings[key][without_zero_decimals(cells.texts[index])] += int(cells.counts[index])
    labels = {key: _commonest(counts) for key, counts in spellings.items()}
    ordered = sorted(labels, key=lambda key: natural_order(labels[key]))
    code_of = {key: code for code, key in enumerate(ordered)}
    codes = np.full(len(cells.texts), np.nan)
    codes[present] = [code_of[key] for key in keys]
    merged = {
        text: labels[key] for key in ordered for text in spellings[key] if text != labels[key]
    }
    names = tuple(labels[key] for key in ordered)
    warnings = (*merge_warning(column, merged), *_case_warning(column, names))
    warnings += _unlisted_marker_warning(column, names)
    return Categories(names, codes[cells.codes], warnings)


def match_categories(
    column: RawColumn, labels: tuple[str, ...]
) -> tuple[np.ndarray, Counter[str], dict[str, str]]:
    """Codes under known labels, with -1 for unseen ones; their counts; and the respellings."""
    cells, code_of = column.cells, code_table(labels)
    codes = np.full(len(cells.texts), np.nan)
    unseen: Counter[str] = Counter()
    merged = {}
    for index in np.flatnonzero(~missing_labels(column)):
        text = cells.texts[index]
        code = find_label(text, code_of)
        if code < 0:
            code = _find_by_meaning(text, cells.originals[index], labels)
        codes[index] = code
        if code < 0:
            unseen[text] += int(cells.counts[index])
        elif without_zero_decimals(text) != labels[code] and find_label(text, code_of) >= 0:
            merged[text] = labels[code]
    return codes[cells.codes], unseen, merged


def merge_warning(column: RawColumn, merged: dict[str, str]) -> list[Notice]:
    """A Notice of the spellings that were read as another, if any were."""
    pairs = [(Private(text), Private(label)) for text, label in merged.items()]
    return [column.notice("spellings_merged", pairs=pairs)] if pairs else []


@lru_cache(maxsize=256)
def code_table(labels: tuple[str, ...]) -> dict[str, int]:
    """Return each label's code, under the key by which cells are matched to it."""
    return {label_key(label): code for code, label in enumerate(labels)}


def _find_by_meaning(text: str, cell: object, labels: tuple[str, ...]) -> int:
    """The code of the label with the same truth or the same number, or -1."""
    truths = [truth_of(label) for label in labels[:3]]
    if None not in truths and truths.count(truth_of(text)) == 1:
        return truths.index(truth_of(text))
    if not isinstance(cell, Real) or (
        isinstance(cell, Integral) and abs(int(cell)) >= EXACT_INTEGERS
    ):
        return -1
    return _codes_by_value(labels).get(parse_number(text, "."), -1)


@lru_cache(maxsize=256)
def _codes_by_value(labels: tuple[str, ...]) -> dict[float, int]:
    """For labels such as 007 and 1.50, which a DataFrame or a sheet has turned into numbers."""
    values = [parse_number(label, ".") for label in labels]
    uses = Counter(values)
    return {v: code for code, v in enumerate(values) if uses[v] == 1 and not np.isnan(v)}


def find_label(text: str, code_of: dict[str, int]) -> int:
    """The code of a label under any of its spellings, or -1."""
    key = label_key(text)
    return next((code_of[k] for k in (key, key.upper(), key.lower()) if k in code_of), -1)


def _commonest(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda text: (-spellings[text], len(text), text))


def _unlisted_marker_warning(column: RawColumn, labels: tuple[str, ...]) -> tuple[Notice, ...]:
    """dataset.missing replaces the usual markers, which someone who adds one may not expect."""
    if column.options.missing and (unlisted := [each for each in labels if each in USUAL_MARKERS]):
        return (column.notice("marker_kept", markers=unlisted),)
    return ()


def _case_warning(column: RawColumn, labels: tuple[str, ...]) -> list[Notice]:
    letters = {label for label in labels if len(label) == 1}
    twins = sorted(letter for letter in letters if letter.isupper() and letter.lower() in letters)
    return [column.notice("letters_in_both_cases", letters=twins)] if twins else []
