"""Choosing a node's split among its drawn features.

Features are drawn without replacement, by shuffling the front of `scratch.features`; the shuffle is
undone afterwards, so the draws depend on the node's key alone. `max_features` are drawn, and more
only while none has offered a cut. Only a strictly higher score replaces the best, so ties go to the
feature drawn first, then to its first ordering, then to the lowest cut.

A feature has one or more *orderings*, each a way to bin the node's rows. A numeric feature has
missing values last and, if the node holds any, first. For categories see categories.py.
"""

from typing import NamedTuple

import numpy as np

from algorithms._trees.bins import bin_values, gather_keys, move_missing_first
from algorithms._trees.categories import bin_categories, count_orderings
from algorithms._trees.jit import signed, step, unsigned
from algorithms._trees.layout import LEAF, Node, Rules, Scratch, Training
from algorithms._trees.randomness import draw_below
from algorithms._trees.scans import NO_CUT, best_cut

_FIRST_DRAW = 2  # a node's first two random numbers are its children's keys


class Split(NamedTuple):
    feature: int  # LEAF when there is no split
    score: float
    cut: int
    buffer: int  # the row of `scratch.bins` that the cut applies to
    saw_missing: bool
    missing_first: bool


@step
def find_split(
    data: Training, rules: Rules, scratch: Scratch, node: Node, start: int, stop: int, key: int
) -> Split:
    rows, features = scratch.rows[start:stop], scratch.features
    best = Split(LEAF, -np.inf, NO_CUT, 0, False, False)
    drawn = 0
    while drawn < features.size and (drawn < rules.max_features or best.feature == LEAF):
        other = unsigned(drawn + draw_below(key, _FIRST_DRAW + drawn, features.size - drawn))
        feature = signed(features[other])
        features[other], scratch.swaps[drawn] = features[drawn], other
        drawn += 1
        # Nodes are visited from left to right, so a later node that stops no later is a descendant.
        if rules.routes.shortcuts and stop <= scratch.constant_until[feature]:
            continue
        low, high = gather_keys(data.ranks[feature], rows, scratch.keys)
        if low == high:
            scratch.constant_until[feature] = stop
            continue

        categorical, saw_missing = data.categorical[feature], high == data.missing_rank[feature]
        for ordering in range(count_orderings(node) if categorical else 1 + saw_missing):
            bins = scratch.bins[1 - best.buffer, : rows.size]
            if categorical:
                n_bins = bin_categories(scratch, node, ordering, bins)
            else:
                n_bins = bin_values(rules.routes, scratch, low, high, bins) + ordering
                if ordering == 1:
                    move_missing_first(scratch.keys, high, bins)
            score, cut = best_cut(rules, scratch, node, bins, n_bins, best.score)
            if cut != NO_CUT:
                best = Split(feature, score, cut, 1 - best.buffer, saw_missing, ordering == 1)
        if rules.routes.shortcuts and best.score >= node.ceiling:
            break

    for i in range(drawn):
        features[scratch.swaps[i]] = scratch.swaps[i]
    return best
