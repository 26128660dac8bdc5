"""Extra trees' search: one random cut for each drawn feature.

A feature's threshold is uniform between its lowest and its highest value in the node, and a coin
gives missing values their side. A category's value is a random number, so its cut is a random set;
missing is one more category.

In a *short* node the features of a batch take a lane each. In a *tall* one, or where a feature has
categories, the lanes hold eight rows of one feature. Either way `scratch.thresholds` receives the
thresholds, and `scratch.left_sums`, by lane, the cells that tallies.py would give the left side.
"""

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.randomness import derive
from algorithms._kernels.vectors import where
from algorithms._trees.criteria import class_score, entropy_score, leaves_enough, variance_score
from algorithms._trees.lanes import (
    WIDTH,
    Lanes,
    as_bits,
    count_from,
    gather,
    greatest,
    least,
    load,
    pick,
    spread,
    store,
    total,
)
from algorithms._trees.layout import (
    BY_THRESHOLD,
    DRAWS,
    ENTROPY,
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
    is_tall = rows.size > rules.routes.tall_rows
    if data.has_categories:
        for lane in range(n_lanes):
            plain_loop()
            is_tall |= data.categorical[unsigned(scratch.batch[lane])]
    if is_tall:
        varied, gaps, gaps_left = _tally_tall(data, rules, scratch, node, rows, n_lanes)
    else:
        varied, gaps, gaps_left = _tally_short(data, rules, scratch, node, rows)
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
            scratch.bins[0, i] = ~signed(scratch.left_bits[i >> 3, winner]) >> (i & 7) & 1
        return Split(feature, score, 0, 0, 0.0, False, False)
    saw_missing, missing_left = gaps >> winner & 1 != 0, gaps_left >> winner & 1 != 0
    return Split(feature, score, BY_THRESHOLD, NO_CUT, threshold, saw_missing, missing_left)


@step
def _draw_cuts(keys: Lanes, low: Lanes, high: Lanes, gaps: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The thresholds, where missing values go left, and where the rows differ."""
    share = (keys & _FRACTION) * 2.0**-53
    threshold = low * (1.0 - share) + high * share  # their difference could overflow
    threshold = where((low <= threshold) & (threshold < high), threshold, low)
    threshold = where(low < high, threshold, np.inf)  # then only being missing can part the rows
    return threshold, gaps & (low < high) & (keys < 0), (low < high) | ((low == high) & gaps)


@step
def _tally_short(
    data: Training, rules: Rules, scratch: Scratch, node: Node, rows: np.ndarray
) -> tuple[int, int, int]:
    """Returns as bits the lanes that vary, that have missing values, and that send them left."""
    values, starts = scratch.values, load(scratch.batch, 0) * data.columns.shape[1]
    low, high = spread(np.inf), spread(-np.inf)
    gaps = low < high
    for i in range(rows.size):
        plain_loop()
        row = pick(data.columns, rows[i], starts)
        store(values, WIDTH * i, row)
        low, high = where(row < low, row, low), where(row > high, row, high)
        gaps |= row != row
    threshold, gaps_left, varied = _draw_cuts(load(scratch.cut_keys, 0), low, high, gaps)
    store(scratch.thresholds, 0, threshold)

    masses, amounts, sums = scratch.masses, scratch.amounts, scratch.left_sums
    if node.n_labels == 2:  # sums in registers are faster than sums in memory
        mass = second = spread(0)
        for i in range(rows.size):
            plain_loop()
            row = load(values, WIDTH * i)
            left = (row <= threshold) | ((row != row) & gaps_left)
            mass += where(left, masses[i], 0)
            second += where(left, amounts[i] * (1 if rules.criterion == MSE else masses[i]), 0)
        store(sums, 0, mass if rules.criterion == MSE else mass - second)
        store(sums, WIDTH, second)
    else:
        _clear(sums, node.n_labels)
        for i in range(rows.size):
            plain_loop()
            row, cell = load(values, WIDTH * i), WIDTH * amounts[i]
            left = (row <= threshold) | ((row != row) & gaps_left)
            store(sums, cell, load(sums, cell) + where(left, masses[i], 0))
    return as_bits(varied), as_bits(gaps), as_bits(gaps_left)


@step
def _tally_tall(
    data: Training, rules: Rules, scratch: Scratch, node: Node, rows: np.ndarray, n_lanes: int
) -> tuple[int, int, int]:
    """As `_tally_short`. It also fills `scratch.left_bits`."""
    masses, amounts, sums = scratch.masses, scratch.amounts, scratch.left_sums
    all_varied = all_gaps = all_gaps_left = 0
    for lane in range(n_lanes):
        key = scratch.cut_keys[lane]
        low, high, gaps = _read_values(data, scratch, rows, scratch.batch[lane], key)
        threshold, gaps_left, varied = _draw_cuts(spread(key), low, high, gaps)
        if not as_bits(varied):
            continue
        bit, scratch.thresholds[lane] = 1 << lane, least(threshold)
        all_varied, all_gaps = all_varied | bit, all_gaps | as_bits(gaps) & bit
        all_gaps_left |= as_bits(gaps_left) & bit
        mass = second = spread(0)
        for start in range(0, rows.size, WIDTH):
            plain_loop()
            values, own = load(scratch.reals, start), load(masses, start)
            left = (values <= threshold) | ((values != values) & gaps_left)
            left &= count_from(start) < rows.size
            scratch.left_bits[unsigned(start >> 3), lane] = as_bits(left)
            mass = where(left, mass + own, mass)
            if rules.criterion == MSE:
                second = where(left, second + load(amounts, start), second)
            else:
                second = where(left & (load(amounts, start) != 0), second + own, second)
        sums[0, lane] = total(mass if rules.criterion == MSE else mass - second)
        sums[1, lane] = total(second)

    if node.n_labels > 2:
        _clear(sums, node.n_labels)
        for start in range(0, rows.size, WIDTH):  # after the last row come masses of 0
            bits = load(scratch.left_bits, start)
            for offset in range(WIDTH):
                i = unsigned(start + offset)
                cell, left = WIDTH * amounts[i], bits & (1 << offset) != 0
                store(sums, cell, load(sums, cell) + where(left, masses[i], 0))
    return all_varied, all_gaps, all_gaps_left


@step
def _read_values(
    data: Training, scratch: Scratch, rows: np.ndarray, feature: int, key: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Fill `scratch.reals`. Returns, in every lane, the lowest, the highest, and if any is NaN."""
    column, reals = data.columns[unsigned(feature)], scratch.reals
    categorical = data.categorical[unsigned(feature)]
    if categorical:
        codes = data.ranks.narrow[unsigned(feature)]
        for i in range(rows.size):
            plain_loop()
            reals[i] = derive(key, signed(codes[rows[i]]))
    low, high = spread(np.inf), spread(-np.inf)
    gaps = low < high
    for start in range(0, rows.size, WIDTH):
        plain_loop()
        values = load(reals, start) if categorical else gather(column, rows, start)
        store(reals, start, values)
        inside = count_from(start) < rows.size
        low = where(inside & (values < low), values, low)
        high = where(inside & (values > high), values, high)
        gaps |= inside & (values != values)
    return spread(least(low)), spread(greatest(high)), spread(as_bits(gaps)) != 0


@step
def _clear(sums: np.ndarray, n_labels: int) -> None:
    for label in range(n_labels):
        plain_loop()
        store(sums, WIDTH * label, spread(0))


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
