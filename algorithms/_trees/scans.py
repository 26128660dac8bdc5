"""Finding the best cut of a node's bins.

A scan moves the bins to the left side one at a time. It returns the highest score above `best`
and the first cut that reaches it, or `best` and NO_CUT. An empty bin repeats the score before it,
so it is never chosen. Every scan leaves `scratch.table` all zero. There are three:

pairs   regression and two classes: the table holds each bin's mass and amount.
table   more classes: the table holds the mass of each bin and label.
sorted  more classes, where that table would be mostly empty: the rows are put in bin order, and
        each updates the terms of its own class.
"""

import numpy as np

from algorithms._trees.criteria import (
    leaves_enough,
    pair_entropy,
    purity,
    variance_score,
    weighted_pair_purity,
    weighted_score,
)
from algorithms._trees.jit import signed, step, unsigned
from algorithms._trees.layout import DRAWS, ENTROPY, Node, Rules, Scratch

NO_CUT = -1


@step
def best_cut(
    rules: Rules, scratch: Scratch, node: Node, bins: np.ndarray, n_bins: int, best: float
) -> tuple[float, int]:
    if node.n_labels == 2:
        return _scan_pairs(rules, scratch, node, bins, n_bins, best)
    for label in range(node.n_labels):
        scratch.left_draws[label] = 0
    most_cells = min(rules.routes.table_cells_per_row * bins.size, scratch.table.size)
    if n_bins * node.n_labels <= most_cells:
        return _scan_table(rules, scratch, node, bins, n_bins, best)
    return _scan_sorted(rules, scratch, node, bins, n_bins, best)


@step
def _scan_pairs(
    rules: Rules, scratch: Scratch, node: Node, bins: np.ndarray, n_bins: int, best: float
) -> tuple[float, int]:
    table = scratch.table
    for i in range(bins.size):
        cell = 2 * signed(bins[i])
        mass, amount = table[cell] + scratch.masses[i], table[cell + 1] + scratch.amounts[i]
        table[cell], table[cell + 1] = mass, amount

    cut, left_mass, left_amount = NO_CUT, 0, 0
    for bin_ in range(n_bins):
        left_mass += table[unsigned(2 * bin_)]
        left_amount += table[unsigned(2 * bin_ + 1)]
        table[unsigned(2 * bin_)] = table[unsigned(2 * bin_ + 1)] = 0
        if leaves_enough(left_mass, node.mass, rules.min_leaf):
            left, right = left_mass & DRAWS, (node.mass - left_mass) & DRAWS
            right_amount = node.amount - left_amount
            if rules.weighted:
                first, second = scratch.label_weight[0], scratch.label_weight[1]
                score = weighted_pair_purity(
                    rules.criterion, first * (left - left_amount), second * left_amount
                ) + weighted_pair_purity(
                    rules.criterion, first * (right - right_amount), second * right_amount
                )
            elif rules.criterion == ENTROPY:
                left_purity = pair_entropy(rules.terms, left, left_amount)
                score = float(left_purity + pair_entropy(rules.terms, right, right_amount))
            else:
                score = variance_score(left, left_amount, right, right_amount)
            if score > best:
                best, cut = score, bin_
    return best, cut


@step
def _scan_table(
    rules: Rules, scratch: Scratch, node: Node, bins: np.ndarray, n_bins: int, best: float
) -> tuple[float, int]:
    table, left_draws, terms = scratch.table, scratch.left_draws, rules.terms
    for i in range(bins.size):
        table[unsigned(bins[i] * node.n_labels + scratch.amounts[i])] += scratch.masses[i]

    cut, left_mass = NO_CUT, 0
    for bin_ in range(n_bins):
        left_terms = right_terms = 0
        for label in range(node.n_labels):
            cell = unsigned(bin_ * node.n_labels + label)
            mass, table[cell] = table[cell], 0
            left_mass += mass
            left = left_draws[label] + (mass & DRAWS)
            left_draws[label] = left
            left_terms += terms[unsigned(left)]
            right_terms += terms[unsigned(scratch.label_draws[label] - left)]
        if leaves_enough(left_mass, node.mass, rules.min_leaf):
            score = _class_score(rules, scratch, node, left_mass, left_terms, right_terms)
            if score > best:
                best, cut = score, bin_
    return best, cut


@step
def _scan_sorted(
    rules: Rules, scratch: Scratch, node: Node, bins: np.ndarray, n_bins: int, best: float
) -> tuple[float, int]:
    order, left_draws, terms = scratch.spare, scratch.left_draws, rules.terms
    _sort_by_bin(bins, scratch.table[:n_bins], order)
    cut, left_mass, left_terms, right_terms = NO_CUT, 0, 0, 0
    for label in range(node.n_labels):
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
            if score > best:
                best, cut = score, signed(bins[i])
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
