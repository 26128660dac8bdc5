"""Mistyped labels of a target: those that can be corrected, and those that must be asked about."""

import re

import numpy as np

from runner._data.values.categories import Categories
from runner._io.cells.raw_column import RawColumn
from runner._notices import Private

_MOST_LABELS = 20  # among more, a rare label that is like another may well be real
_TYPO_ROWS, _TYPO_RATIO = 2, 15  # a mistyped label's rows, and how many times more the true one has
_RARE_SLIP = 50  # times more, for a label on further rows to be doubted
_GRADE = re.compile(r"[ _-](\w|[ivx]+)$|^(\w)\2*[+-]?$")  # as in grade b, stage iii and aaa


def strays_beside_two_classes(classes: tuple[str, ...], counts: np.ndarray) -> list[str]:
    """All but the two main labels, if each is on one row or is a rare near miss of one of those."""
    order = np.argsort(-counts, kind="stable")
    main, others = order[:2], sorted(order[2:])
    if counts[main].min() < _TYPO_RATIO * counts[others].sum():
        return []
    for code in others:
        near = [m for m in main if _is_slip(classes[code].casefold(), classes[m].casefold())]
        if counts[code] > _TYPO_ROWS:  # a label that recurs is real, unless its letters are swapped
            near = [m for m in near if sorted(classes[code]) == sorted(classes[m])]
        if counts[code] > 1 and not any(counts[m] >= _RARE_SLIP * counts[code] for m in near):
            return []
    return [classes[code] for code in others]


def without_typos(column: RawColumn, categories: Categories) -> Categories:
    """Merge a word on a row or two into the one common label that it is a slip of the keys from."""
    labels, codes = categories.labels, categories.codes
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(labels))
    if column.options.task or len(labels) > _MOST_LABELS:
        return categories
    meant = np.arange(len(labels))
    for code in np.flatnonzero(counts <= _TYPO_ROWS):
        common = np.flatnonzero(counts >= _TYPO_RATIO * counts[code])
        near = [
            other for other in common if _is_slip(labels[code].casefold(), labels[other].casefold())
        ]
        # A first letter can turn the meaning round, as in atypical.
        if len(near) == 1 and labels[near[0]][0].casefold() == labels[code][0].casefold():
            meant[code] = near[0]
    merged = {labels[code]: labels[other] for code, other in enumerate(meant) if code != other}
    if not merged:
        return categories
    kept, new_codes = np.unique(meant, return_inverse=True)
    recoded = np.append(new_codes, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.intp)]
    pairs = [(Private(typo), label) for typo, label in merged.items()]
    notices = (*categories.warnings, column.notice("typos_corrected", pairs=pairs))
    return Categories(tuple(labels[code] for code in kept), recoded, notices)


def _is_slip(typed: str, label: str) -> bool:
    """Whether one letter was added, left out, changed or moved. Grades are never slips."""
    if any(map(_GRADE.search, (typed, label))):
        return False
    if max(len(typed), len(label)) < 3 or any(map(str.isdigit, typed + label)):
        return False
    shorter = [
        {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))} for word in (typed, label)
    ]
    return bool(shorter[0] & shorter[1])
