"""Finding the best cut of a node's bins.

A scan moves the bins to the left side one at a time. It returns the highest score and the first cut
that reaches it, or minus infinity and NO_CUT. An empty bin repeats the score before it, so it is
never chosen. Every scan leaves `scratch.table` all zero. There are three:

pairs   regression, and two labels of equal weight: reads the table that tallies.py fills.
labels  other classes: reads the same table.
sorted  more than two labels, where that table would be mostly empty: the rows are put in bin order,
        and each updates the terms of its own label.
"""

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._trees.criteria import (
    leaves_enough,
    pair_entropy,
    purity,
    variance_score,
    weighted_score,
)
from algorithms._trees.layout import DRAWS, ENTROPY, GINI, MSE, Node, Rules, Scratch

NO_CUT = -1


@step
def scan_table(
    rules: Rules, scratch: Scratch, node: Node, low: int, high: int
) -> tuple[float, int]:
    """Scan the tallied bins from `low` to `high`."""
    # A constant criterion gives each call its own loop, with no test of the criterion inside.
    if rules.criterion == MSE:
        return _scan_pairs(MSE, rules, scratch.table, node, low, high)
    if node.n_labels > 2 or rules.weighted:
        return _scan_labels(rules, scratch, node, low, high)
    if rules.criterion == GINI:
        return _scan_pairs(GINI, rules, scratch.table, node, low, high)
    return _scan_pairs(ENTROPY, rules, scratch.table, node, low, high)


@step
def _scan_pairs(
    criterion: int, rules: Rules, table: np.ndarray, node: Node, low: int, high: int
) -> tuple[float, int]:
    # `first` and `second` add up the two cells of the bins on the left.
    draws, amount = node.mass & DRAWS, node.amount
    best, cut, first, second = -np.inf, NO_CUT, 0, 0
    for bin_ in range(low, high):
        plain_loop()
        first += table[unsigned(2 * bin_)]
        second += table[unsigned(2 * bin_ + 1)]
        table[unsigned(2 * bin_)] = table[unsigned(2 * bin_ + 1)] = 0
        left_mass = first if criterion == MSE else first + second
        if leaves_enough(left_mass, node.mass, rules.min_leaf):
            left, left_amount = left_mass & DRAWS, second if criterion == MSE else second & DRAWS
            if criterion == ENTROPY:
                right_purity = pair_entropy(rules.terms, draws - left, amount - left_amount)
                score = float(pair_entropy(rules.terms, left, left_amount) + right_purity)
            else:
                score = variance_score(left, left_amount, draws, amount)
            best, cut = _better(best, cut, score, bin_)
    table[unsigned(2 * high)] = table[unsigned(2 * high + 1)] = 0
    return best, cut


@step
def _better(best: float, cut: int, score: float, bin_: int) -> tuple[float, int]:
    return score if score > best else best, choose(score <= best, cut, bin_)


@step
def _scan_labels(
    rules: Rules, scratch: Scratch, node: Node, low: int, high: int
) -> tuple[float, int]:
    table, left_draws, terms = scratch.table, scratch.left_draws, rules.terms
    for label in range(node.n_labels):
        plain_loop()
        left_draws[label] = table[unsigned(high * node.n_labels + label)] = 0
    best, cut, left_mass = -np.inf, NO_CUT, 0
    for bin_ in range(low, high):
        left_terms = right_terms = 0
        for label in range(node.n_labels):
            plain_loop()
            cell = unsigned(bin_ * node.n_labels + label)
            mass, table[cell] = table[cell], 0
            left_mass += mass
            left = left_draws[label] + (mass & DRAWS)
            left_draws[label] = left
            left_terms += terms[unsigned(left)]
            right_terms += terms[unsigned(scratch.label_draws[label] - left)]
        if leaves_enough(left_mass, node.mass, rules.min_leaf):
            score = _class_score(rules, scratch, node, left_mass, left_terms, right_terms)
            best, cut = _better(best, cut, score, bin_)
    return best, cut


@step
def scan_sorted(
    rules: Rules, scratch: Scratch, node: Node, bins: np.ndarray, n_bins: int
) -> tuple[float, int]:
    order, left_draws, terms = scratch.spare, scratch.left_draws, rules.terms
    _sort_by_bin(bins, scratch.table[:n_bins], order)
    best, cut, left_mass, left_terms, right_terms = -np.inf, NO_CUT, 0, 0, 0
    for label in range(node.n_labels):
        plain_loop()
        left_draws[label] = 0
        right_terms += terms[unsigned(scratch.label_draws[label])]

    for place in range(bins.size - 1):
        i = order[place]
        label, draws = unsigned(scratch.amounts[i]), scratch.masses[i] & DRAWS
        left, right = left_draws[label], scratch.label_draws[label] - left_draws[label]
        left_terms += terms[unsigned(left + draws)] - terms[unsigned(left)]
        right_terms += terms[unsigned(right - draws)] - terms[unsigned(right)]
        left_draws[label] = left + draws
        left_mass += scratch.masses[i]
        if bins[i] != bins[order[place + 1]] and leaves_enough(
            left_mass, node.mass, rules.min_leaf
        ):
            score = _class_score(rules, scratch, node, left_mass, left_terms, right_terms)
            best, cut = _better(best, cut, score, signed(bins[i]))
    return best, cut


@step
def _sort_by_bin(bins: np.ndarray, places: np.ndarray, order: np.ndarray) -> None:
    """Counting sort of the positions in the node. `places` is zero before and after."""
    for i in range(bins.size):
        places[bins[i]] += 1
    filled = 0
    for bin_ in range(places.size):
        places[bin_], filled = filled, filled + places[bin_]
    for i in range(bins.size):
        place = places[bins[i]]
        places[bins[i]] = place + 1
        order[unsigned(place)] = i
    for bin_ in range(places.size):
        places[bin_] = 0


@step
def _class_score(
    rules: Rules, scratch: Scratch, node: Node, left_mass: int, left_terms: int, right_terms: int
) -> float:
    if rules.weighted:
        return weighted_score(rules, scratch, node.n_labels)
    left = purity(rules.criterion, rules.terms, left_terms, left_mass & DRAWS)
    return left + purity(rules.criterion, rules.terms, right_terms, (node.mass - left_mass) & DRAWS)
