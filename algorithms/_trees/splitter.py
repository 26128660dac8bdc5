"""Choosing a node's split among its drawn features.

Features are drawn without replacement, by shuffling the front of `scratch.features`; the shuffle is
undone afterwards, so the draws depend on the node's key alone. `max_features` are drawn, and more
only while none has offered a cut. Only a strictly higher score replaces the best, so ties go to the
feature drawn first, then to its first ordering, then to the lowest cut.

A feature has one or more *orderings*, each a way to bin the node's rows. A numeric feature has
missing values last and, if the node holds any, first. For categories see categories.py.

Features are searched in *batches* of up to eight. Extra trees cut them all at random. Otherwise a
numeric column with no missing value takes the first of these routes that suits it, and any other
column takes the last:

small     small_nodes.py searches the whole batch.
together  with two labels, the columns of few ranks are tallied in one pass, their ranks for bins.
at once   with classes, a column of few ranks is tallied as it is read, its ranks for bins.
binned    each ordering is binned, tallied and scanned.
"""

import numpy as np

from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.randomness import derive, draw_below
from algorithms._trees.bins import bin_values, gather_keys, is_direct, move_missing_first
from algorithms._trees.categories import bin_categories, count_orderings
from algorithms._trees.lanes import WIDTH
from algorithms._trees.layout import (
    BY_RANK,
    BY_VALUE,
    MSE,
    NO_CUT,
    NO_FEATURE,
    Node,
    Rules,
    Scratch,
    Split,
    Training,
)
from algorithms._trees.random_cuts import best_random_cut
from algorithms._trees.scans import scan_sorted, scan_table
from algorithms._trees.small_nodes import search_small_node
from algorithms._trees.tallies import (
    NOT_TALLIED,
    fits_table,
    tally_bins,
    tally_column,
    tally_together,
)

_FIRST_DRAW = 2  # a node's first two random numbers are its children's keys


@step
def find_split(
    data: Training, rules: Rules, scratch: Scratch, node: Node, start: int, stop: int, key: int
) -> Split:
    """Return the best split of a node, whose feature is NO_FEATURE if it has none."""
    rows, n_features, routes = scratch.rows[start:stop], scratch.features.size, rules.routes
    best = Split(NO_FEATURE, -np.inf, 0, NO_CUT, 0.0, False, False)
    in_pairs = node.n_labels == 2 and not rules.weighted
    drawn = 0
    while drawn < n_features and (drawn < rules.max_features or best.feature == NO_FEATURE):
        extra, limit = drawn >= rules.max_features, rules.max_features
        if extra:  # in lanes, several cost little more than one
            most_rows = routes.tall_rows if rules.random_splits else in_pairs * routes.small_rows
            in_lanes = rows.size <= most_rows
            limit = drawn + (WIDTH // 2 if in_lanes else 1)
        drawn, n_lanes = _draw_batch(rules, scratch, key, stop, drawn, min(limit, n_features))
        if n_lanes == 0:
            continue
        if rules.random_splits:
            best = best_random_cut(data, rules, scratch, node, rows, stop, n_lanes, extra, best)
            continue
        small = in_pairs and rows.size <= routes.small_rows + routes.small_rows_per_lane * n_lanes
        if small:
            search_small_node(data, rules, scratch, node, rows, n_lanes)
        else:
            tally_together(data, rules, scratch, node, rows, n_lanes)

        for lane in range(n_lanes):
            feature = scratch.batch[lane]
            if small and data.ranks.is_complete[feature]:
                score = scratch.scores[lane]
                if score > best.score:
                    last = scratch.thresholds[lane]
                    best = Split(feature, score, BY_VALUE, NO_CUT, last, False, False)
            else:
                table = NOT_TALLIED if small else scratch.table_starts[lane]
                best = _search_bins(data, rules, scratch, node, rows, stop, feature, table, best)
            if extra and best.feature != NO_FEATURE:
                break
        if routes.shortcuts and best.score >= node.ceiling:
            break

    for i in range(drawn):
        plain_loop()
        scratch.features[scratch.swaps[i]] = scratch.swaps[i]
    return best


@step
def _draw_batch(
    rules: Rules, scratch: Scratch, key: int, stop: int, drawn: int, limit: int
) -> tuple[int, int]:
    """Fill `scratch.batch`. Returns how many features the node has drawn, and the batch's size."""
    features, n_lanes = scratch.features, 0
    while drawn < limit and n_lanes < WIDTH:
        plain_loop()
        place = unsigned(drawn)
        other = unsigned(drawn + draw_below(key, _FIRST_DRAW + drawn, features.size - drawn))
        feature = features[other]
        features[other], scratch.swaps[place] = features[place], other
        drawn += 1
        scratch.batch[unsigned(n_lanes)] = feature
        if rules.random_splits:
            scratch.cut_keys[unsigned(n_lanes)] = derive(key, _FIRST_DRAW + features.size + feature)
        # Nodes are visited from left to right, so a later node that stops no later is a descendant.
        n_lanes += (stop > scratch.uncut_until[feature]) | (not rules.routes.shortcuts)
    return drawn, n_lanes


@step
def _search_bins(
    data: Training,
    rules: Rules,
    scratch: Scratch,
    node: Node,
    rows: np.ndarray,
    stop: int,
    feature: int,
    table_start: int,
    best: Split,
) -> Split:
    """The better of `best` and the feature's best split."""
    ranks, routes, table = data.ranks, rules.routes, scratch.table
    missing_rank, is_narrow = ranks.missing_rank[feature], ranks.is_narrow[feature]
    by_rank = table_start != NOT_TALLIED
    if by_rank:
        table, low, high = scratch.shared_table[table_start:], 0, missing_rank - 1
    elif (
        rules.criterion != MSE
        and is_narrow
        and ranks.is_complete[feature]
        and is_direct(routes, rows.size, missing_rank)
        and fits_table(routes, table, node, rows.size, missing_rank)
    ):
        by_rank = True
        low, high = tally_column(scratch, node, ranks.narrow[feature], rows)
    elif is_narrow:
        low, high = gather_keys(ranks.narrow[feature], rows, scratch.keys)
    else:
        low, high = gather_keys(ranks.wide[feature], rows, scratch.keys)
    if low == high and not by_rank:  # otherwise the scan must clear the table
        scratch.uncut_until[feature] = stop
        return best

    categorical, saw_missing = data.categorical[feature], high == missing_rank
    for ordering in range(count_orderings(node) if categorical else 1 + saw_missing):
        source = BY_RANK if by_rank else signed(best.source == 0)
        bins = scratch.bins[source & 1, : rows.size]
        first, last, tallied = low, high, by_rank
        if not by_rank:
            if categorical:
                n_bins = bin_categories(rules, scratch, node, ordering, bins)
            else:
                n_bins = bin_values(routes, scratch, low, high, bins) + ordering
                if ordering == 1:
                    move_missing_first(scratch.keys, high, bins)
            first, last = 0, n_bins - 1
            tallied = fits_table(routes, table, node, rows.size, n_bins)
            if tallied:
                tally_bins(rules, scratch, node, bins)
        if tallied:
            score, cut = scan_table(rules, scratch, table, node, first, last)
        else:
            score, cut = scan_sorted(rules, scratch, node, bins, last + 1)
        if by_rank and cut == NO_CUT:
            scratch.uncut_until[feature] = stop
        if score > best.score:
            best = Split(feature, score, source, cut, 0.0, saw_missing, ordering == 1)
    return best
