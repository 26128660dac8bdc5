"""Finding the best cut of a node's bins.

A scan moves the bins to the left side one at a time. It returns the highest score and the first cut
that reaches it, or minus infinity and NO_CUT. An empty bin repeats the score before it, so it is
never chosen. Every scan leaves its table all zero. There are three:

listed  regression, and two labels of equal weight: lists the bins of the table that tallies.py
        fills, those that hold rows, and then scores the list.
labels  other classes: reads the same table.
sorted  more than two labels, where that table would be mostly empty: the rows are put in bin order,
        and each updates the terms of its own label.
"""

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.vectors import where
from algorithms._trees.criteria import class_score, entropy_score, leaves_enough, variance_score
from algorithms._trees.lanes import (
    WIDTH,
    as_bits,
    count_from,
    greatest,
    least,
    load,
    spread,
    store,
)
from algorithms._trees.layout import DRAWS, ENTROPY, MSE, NO_CUT, Node, Rules, Scratch

_BLOCK = WIDTH // 2  # the bins whose two cells fill the lanes


@step
def scan_table(
    rules: Rules, scratch: Scratch, table: np.ndarray, node: Node, low: int, high: int
) -> tuple[float, int]:
    """Scan the tallied bins from `low` to `high`."""
    if node.n_labels > 2 or rules.weighted:
        return _scan_labels(rules, scratch, table, node, low, high)
    return _scan_listed(rules, scratch, node, _list_cuts(scratch, table, low, high))


@step
def _list_cuts(scratch: Scratch, table: np.ndarray, low: int, high: int) -> int:
    """List the bins that hold rows, with the sums of their two cells so far. Returns the count."""
    blocks, n_blocks = scratch.spare, 0
    for block in range(low // _BLOCK, high // _BLOCK + 1):
        plain_loop()
        blocks[unsigned(n_blocks)] = block
        n_blocks += as_bits(load(table, WIDTH * block) != 0) != 0
    count, first, second = unsigned(0), 0, 0
    for i in range(n_blocks):
        start = _BLOCK * signed(blocks[i])
        for offset in range(_BLOCK):
            cell = unsigned(2 * (start + offset))
            one, other = table[cell], table[cell + unsigned(1)]
            first, second = first + one, second + other
            scratch.left_masses[count], scratch.left_amounts[count] = first, second
            scratch.cut_bins[count] = start + offset
            count += unsigned(one | other != 0)
        store(table, 2 * start, spread(0))
    return signed(count)


@step
def _scan_listed(rules: Rules, scratch: Scratch, node: Node, count: int) -> tuple[float, int]:
    firsts, seconds = scratch.left_masses, scratch.left_amounts
    if rules.criterion == ENTROPY:
        for i in range(count - 1):
            plain_loop()
            left, left_amount = (firsts[i] + seconds[i]) & DRAWS, seconds[i] & DRAWS
            scratch.cut_scores[i] = entropy_score(rules.terms, node, left, left_amount)
    best, place = spread(-np.inf), spread(0)
    for start in range(0, count - 1, WIDTH):
        plain_loop()
        left_masses, left_amounts = load(firsts, start), load(seconds, start)
        if rules.criterion != MSE:
            left_masses, left_amounts = left_masses + left_amounts, left_amounts & DRAWS
        if rules.criterion == ENTROPY:
            scores = load(scratch.cut_scores, start)
        else:
            draws = node.mass & DRAWS
            scores = variance_score(left_masses & DRAWS, left_amounts, draws, node.amount)
        places = count_from(start)
        better = (scores > best) & (places < count - 1)
        better &= leaves_enough(left_masses, node.mass, rules.min_leaf)
        best, place = where(better, scores, best), where(better, places, place)
    score = greatest(best)
    first_best = unsigned(least(where(best == score, place, count)))
    return score, choose(score == -np.inf, NO_CUT, scratch.cut_bins[first_best])


@step
def _better(best: float, cut: int, score: float, bin_: int) -> tuple[float, int]:
    return score if score > best else best, choose(score <= best, cut, bin_)


@step
def _scan_labels(
    rules: Rules, scratch: Scratch, table: np.ndarray, node: Node, low: int, high: int
) -> tuple[float, int]:
    left_draws, terms = scratch.left_draws, rules.terms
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
            score = class_score(rules, scratch, node, left_mass, left_terms, right_terms)
            best, cut = _better(best, cut, score, bin_)
    return best, cut


@step
def scan_sorted(
    rules: Rules, scratch: Scratch, node: Node, bins: np.ndarray, n_bins: int
) -> tuple[float, int]:
    """Scan the rows in the order of their bins, without a table."""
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
            score = class_score(rules, scratch, node, left_mass, left_terms, right_terms)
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
