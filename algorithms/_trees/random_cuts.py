"""Extra trees' search: one random cut for each drawn feature.

The features of a batch take a lane each. A feature's threshold is uniform between its lowest and
its highest value in the node, and a coin gives missing values their side. A category's value is a
random number, so its cut is a random set; missing is one more category.
"""

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.randomness import derive
from algorithms._trees.criteria import class_score, entropy_score, leaves_enough, variance_score
from algorithms._trees.lanes import WIDTH, Lanes, as_bits, load, pick, spread, store, where
from algorithms._trees.layout import (
    BY_THRESHOLD,
    DRAWS,
    ENTROPY,
    MISSING_CATEGORY,
    MSE,
    NO_CUT,
    Node,
    Rules,
    Scratch,
    Split,
    Training,
)

_FRACTION = 2**53 - 1  # the bits of a key that make a fraction; its sign is the coin


@step
def best_random_cut(
    data: Training,
    rules: Rules,
    scratch: Scratch,
    node: Node,
    rows: np.ndarray,
    stop: int,
    n_lanes: int,
    extra: bool,
    best: Split,
) -> Split:
    """The best of `best` and the batch's cuts; of `extra` features, the first cut allowed."""
    varied, gaps, gaps_left = _tally_cuts(data, rules, scratch, node, rows, n_lanes)
    score, winner = best.score, -1
    for lane in range(n_lanes):
        if not varied >> lane & 1:
            scratch.uncut_until[unsigned(scratch.batch[lane])] = stop
            continue
        offered = _score_left_side(rules, scratch, node, lane)
        score, winner = max(score, offered), choose(offered > score, lane, winner)
        if extra and winner >= 0:
            break
    if winner < 0:
        return best
    feature, threshold = scratch.batch[winner], scratch.thresholds[winner]
    if data.categorical[feature]:
        for i in range(rows.size):
            plain_loop()
            scratch.bins[0, i] = scratch.values[i, winner] > threshold
        return Split(feature, score, 0, 0, 0.0, False, False)
    saw_missing, missing_left = gaps >> winner & 1 != 0, gaps_left >> winner & 1 != 0
    return Split(feature, score, BY_THRESHOLD, NO_CUT, threshold, saw_missing, missing_left)


@step
def _tally_cuts(
    data: Training, rules: Rules, scratch: Scratch, node: Node, rows: np.ndarray, n_lanes: int
) -> tuple[int, int, int]:
    """Draw `scratch.thresholds` from `scratch.cut_keys`, and add up each one's left side.

    `scratch.left_sums` receives, by lane, the cells that tallies.py gives a bin. Returns the lanes
    that vary, those that have missing values, and those that send them left, as bits.
    """
    X, values, columns = data.X, scratch.values, load(scratch.batch, 0)
    low, high = spread(np.inf), spread(-np.inf)
    gaps = low < high
    for i in range(rows.size):
        plain_loop()
        row = pick(X, signed(rows[i]) * X.shape[1], columns)
        store(values, WIDTH * i, row)
        low, high = where(row < low, row, low), where(row > high, row, high)
        gaps |= row != row
    if data.has_categories:
        low, high, gaps = _shuffle_categories(data, scratch, rows, n_lanes, low, high, gaps)

    keys = load(scratch.cut_keys, 0)
    share = (keys & _FRACTION) * 2.0**-53
    threshold = low * (1.0 - share) + high * share  # their difference could overflow
    threshold = where((low <= threshold) & (threshold < high), threshold, low)
    threshold = where(low < high, threshold, np.inf)  # then only being missing can part the rows
    gaps_left = gaps & (low < high) & (keys < 0)
    store(scratch.thresholds, 0, threshold)
    _add_left_sides(rules, scratch, node, rows.size, threshold, gaps_left)
    return as_bits((low < high) | ((low == high) & gaps)), as_bits(gaps), as_bits(gaps_left)


@step
def _shuffle_categories(
    data: Training,
    scratch: Scratch,
    rows: np.ndarray,
    n_lanes: int,
    low: Lanes,
    high: Lanes,
    gaps: Lanes,
) -> tuple[Lanes, Lanes, Lanes]:
    """Give the category columns their random values, and find the lanes' ranges again."""
    values, shuffled = scratch.values, False
    for lane in range(n_lanes):
        feature, key = scratch.batch[lane], scratch.cut_keys[lane]
        if data.categorical[feature]:
            shuffled = True
            for i in range(rows.size):
                plain_loop()
                code = values[i, lane]
                values[i, lane] = derive(key, signed(code) if code == code else MISSING_CATEGORY)
    if shuffled:
        low, high = spread(np.inf), spread(-np.inf)
        gaps = low < high
        for i in range(rows.size):
            plain_loop()
            row = load(values, WIDTH * i)
            low, high = where(row < low, row, low), where(row > high, row, high)
            gaps |= row != row
    return low, high, gaps


@step
def _add_left_sides(
    rules: Rules, scratch: Scratch, node: Node, n_rows: int, threshold: Lanes, gaps_left: Lanes
) -> None:
    values, masses, amounts, sums = (
        scratch.values,
        scratch.masses,
        scratch.amounts,
        scratch.left_sums,
    )
    if node.n_labels == 2:  # sums in registers are faster than sums in memory
        mass = second = spread(0)
        for i in range(n_rows):
            plain_loop()
            row = load(values, WIDTH * i)
            left = (row <= threshold) | ((row != row) & gaps_left)
            mass += where(left, masses[i], 0)
            second += where(left, amounts[i] * (1 if rules.criterion == MSE else masses[i]), 0)
        store(sums, 0, mass if rules.criterion == MSE else mass - second)
        store(sums, WIDTH, second)
        return
    for label in range(node.n_labels):
        plain_loop()
        store(sums, WIDTH * label, spread(0))
    for i in range(n_rows):
        plain_loop()
        row, cell = load(values, WIDTH * i), WIDTH * amounts[i]
        left = (row <= threshold) | ((row != row) & gaps_left)
        store(sums, cell, load(sums, cell) + where(left, masses[i], 0))


@step
def _score_left_side(rules: Rules, scratch: Scratch, node: Node, lane: int) -> float:
    sums, terms = scratch.left_sums, rules.terms
    if node.n_labels == 2 and not rules.weighted:
        mass, amount = sums[0, unsigned(lane)], sums[1, unsigned(lane)]
        if rules.criterion != MSE:
            mass, amount = mass + amount, amount & DRAWS
        if rules.criterion == ENTROPY:
            score = entropy_score(terms, node, mass & DRAWS, amount)
        else:
            score = variance_score(mass & DRAWS, amount, node.mass & DRAWS, node.amount)
    else:
        mass = left_terms = right_terms = 0
        for label in range(node.n_labels):
            plain_loop()
            mass += sums[label, unsigned(lane)]
            left = scratch.left_draws[label] = sums[label, unsigned(lane)] & DRAWS
            left_terms += terms[unsigned(left)]
            right_terms += terms[unsigned(scratch.label_draws[label] - left)]
        score = class_score(rules, scratch, node, mass, left_terms, right_terms)
    return score if leaves_enough(mass, node.mass, rules.min_leaf) else -np.inf
