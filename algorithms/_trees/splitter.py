"""Choosing a node's split among its drawn features.

Features are drawn without replacement, by shuffling the front of `scratch.features`; the shuffle is
undone afterwards, so the draws depend on the node's key alone. `max_features` are drawn, and more
only while none has offered a cut. Only a strictly higher score replaces the best, so ties go to the
feature drawn first, then to its first ordering, then to the lowest cut.

A feature has one or more *orderings*, each a way to bin the node's rows. A numeric feature has
missing values last and, if the node holds any, first. For categories see categories.py.

An ordering is binned, tallied and scanned. With classes, a column of few ranks is tallied
*at once*, as it is read, with its ranks for bins.
"""

from typing import NamedTuple

import numpy as np

from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.randomness import draw_below
from algorithms._trees.bins import bin_values, gather_keys, is_direct, move_missing_first
from algorithms._trees.categories import bin_categories, count_orderings
from algorithms._trees.layout import LEAF, MSE, Node, Rules, Scratch, Training
from algorithms._trees.scans import NO_CUT, scan_sorted, scan_table
from algorithms._trees.tallies import fits_table, tally_bins, tally_column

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
    ranks, routes = data.ranks, rules.routes
    best = Split(LEAF, -np.inf, NO_CUT, 0, False, False)
    drawn = 0
    while drawn < features.size and (drawn < rules.max_features or best.feature == LEAF):
        other = unsigned(drawn + draw_below(key, _FIRST_DRAW + drawn, features.size - drawn))
        feature = features[other]
        features[other], scratch.swaps[drawn] = features[drawn], other
        drawn += 1
        # Nodes are visited from left to right, so a later node that stops no later is a descendant.
        if routes.shortcuts and stop <= scratch.constant_until[feature]:
            continue

        missing_rank, bins = ranks.missing_rank[feature], scratch.bins[1 - best.buffer, : rows.size]
        at_once = (
            rules.criterion != MSE
            and ranks.is_narrow[feature]
            and ranks.is_complete[feature]
            and is_direct(routes, rows.size, missing_rank)
            and fits_table(routes, scratch.table, node, rows.size, missing_rank)
        )
        if at_once:
            low, high = tally_column(scratch, node, ranks.narrow[feature], rows, bins)
        elif ranks.is_narrow[feature]:
            low, high = gather_keys(ranks.narrow[feature], rows, scratch.keys)
        else:
            low, high = gather_keys(ranks.wide[feature], rows, scratch.keys)
        if low == high:
            scratch.constant_until[feature] = stop
            if not at_once:  # otherwise the scan must clear the table
                continue

        categorical, saw_missing = data.categorical[feature], high == missing_rank
        for ordering in range(count_orderings(node) if categorical else 1 + saw_missing):
            bins = scratch.bins[1 - best.buffer, : rows.size]
            first, last, tallied = low, high, at_once
            if not at_once:
                if categorical:
                    n_bins = bin_categories(rules, scratch, node, ordering, bins)
                else:
                    n_bins = bin_values(routes, scratch, low, high, bins) + ordering
                    if ordering == 1:
                        move_missing_first(scratch.keys, high, bins)
                first, last = 0, n_bins - 1
                tallied = fits_table(routes, scratch.table, node, rows.size, n_bins)
                if tallied:
                    tally_bins(rules, scratch, node, bins)
            if tallied:
                score, cut = scan_table(rules, scratch, node, first, last)
            else:
                score, cut = scan_sorted(rules, scratch, node, bins, last + 1)
            if score > best.score:
                buffer = 1 - best.buffer
                best = Split(signed(feature), score, cut, buffer, saw_missing, ordering == 1)
        if routes.shortcuts and best.score >= node.ceiling:
            break

    for i in range(drawn):
        plain_loop()
        features[scratch.swaps[i]] = scratch.swaps[i]
    return best
