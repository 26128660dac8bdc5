"""Splitting a category column on a set of categories.

An *ordering* lines up the categories present in a node, missing values being one more category,
and a row's bin is its category's place in the line. For regression and for two classes the order
is by mean amount, and the best of all sets is one of its cuts. With more classes, each of the
largest classes gives an ordering, by its share of the category.

`scratch.table` holds a category's draws at 2 * code and its amount at 2 * code + 1.
"""

import numpy as np

from algorithms._kernels.jit import signed, step
from algorithms._trees.layout import DRAWS, MISSING_CATEGORY, MSE, SET_BYTES, Node, Rules, Scratch

MAX_ORDERINGS = 8


@step
def count_orderings(node: Node) -> int:
    """Return how many orderings of a category column the node tries."""
    return 1 if node.n_labels == 2 else min(node.n_labels, MAX_ORDERINGS)


@step
def bin_categories(
    rules: Rules, scratch: Scratch, node: Node, ordering: int, bins: np.ndarray
) -> int:
    """Fill `bins` from the codes in `scratch.keys`, and return how many bins there are."""
    table, keys, order = scratch.table, scratch.keys, scratch.category_order
    label = _nth_largest(scratch.label_draws, node.n_labels, ordering) if node.n_labels > 2 else 1
    n_present = 0
    for i in range(bins.size):
        cell, draws, amount = 2 * signed(keys[i]), scratch.masses[i] & DRAWS, scratch.amounts[i]
        order[n_present] = keys[i]
        n_present += table[cell] == 0
        table[cell] += draws
        table[cell + 1] += amount if rules.criterion == MSE else draws * (amount == label)

    _sort_by_mean(table, order[:n_present], scratch.category_mean)
    for place in range(n_present):
        scratch.spare[order[place]] = place
        table[2 * order[place]] = table[2 * order[place] + 1] = 0
    for i in range(bins.size):
        bins[i] = scratch.spare[keys[i]]
    return n_present


@step
def _nth_largest(draws: np.ndarray, n_labels: int, n: int) -> int:
    """The label in place `n` from the largest; of equal classes the lower label comes first."""
    label, bound = 0, 1 << 62
    for _ in range(n + 1):
        largest = -1
        for other in range(n_labels):
            size = draws[other] * n_labels - other
            if largest < size < bound:
                label, largest = other, size
        bound = largest
    return label


@step
def _sort_by_mean(table: np.ndarray, codes: np.ndarray, means: np.ndarray) -> None:
    """Insertion sort, by mean amount and then by code."""
    for i in range(codes.size):
        code = codes[i]
        mean, place = table[2 * code + 1] / table[2 * code], i
        while place > 0 and (
            means[place - 1] > mean or (means[place - 1] == mean and codes[place - 1] > code)
        ):
            codes[place], means[place] = codes[place - 1], means[place - 1]
            place -= 1
        codes[place], means[place] = code, mean


@step
def collect_set(column: np.ndarray, rows: np.ndarray, members: np.ndarray) -> bool:
    """Set the bits of the rows' categories, and return whether any of the rows is missing."""
    for byte in range(SET_BYTES):
        members[byte] = 0
    any_missing = False
    for i in range(rows.size):
        code = signed(column[rows[i]])
        any_missing |= code == MISSING_CATEGORY
        members[code >> 3] |= (code != MISSING_CATEGORY) << (code & 7)
    return any_missing
