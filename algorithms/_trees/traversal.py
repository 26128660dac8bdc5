"""Sending rows through the trees and adding up what they reach. junctions.py has the layout.

A *block* of many rows goes through one *grove* after another: a run of trees small enough to stay
in the cache. Within the block, a *squad* of rows steps through each of those trees together, four
abreast and a few levels at a time, so that the processor overlaps their reads and has no branch to
guess. A row is *active* until it is found at a leaf.

Each row adds its trees in index order, so neither blocks nor threads can change a sum, and the
mean after n trees at depth d is exactly the prediction of that smaller forest.
"""

from typing import NamedTuple

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import kernel, signed, step, unsigned
from algorithms._trees.junctions import MISSING_LEFT, ON_CATEGORIES, Map, Payouts
from algorithms._trees.layout import MISSING_CATEGORY
from algorithms._trees.references import by_reference

ABREAST = 4


class Block(NamedTuple):
    """A block of rows, with its working memory."""

    X: np.ndarray
    first_row: int  # among all the rows
    squad_rows: int
    grove_nodes: int
    stride: int  # levels between looks for rows that have reached a leaf
    depths: np.ndarray
    # For the squad at hand, whose rows count from 0:
    position: np.ndarray  # by row: its place
    active: np.ndarray  # rows
    at: np.ndarray  # the active rows' places
    members: np.ndarray  # (groups, rows): the rows that the tree at hand counts for
    # For the whole block:
    votes: np.ndarray  # by row: how many trees have left it out
    sums: np.ndarray  # (groups, depths, rows, outputs)


@kernel
def add_trees(given: tuple[Map, Payouts, Block], first: int, last: int, in_bag: np.ndarray) -> None:
    """Add the map's trees from `first` up to `last` to the block's sums and votes.

    Group 0 counts every tree; group 1, if there is one, only those whose sample left the row out.
    """
    trees, payouts, block = by_reference(given[0]), by_reference(given[1]), by_reference(given[2])
    while first < last:
        stop, tree_start = first + 1, trees.tree_start
        while stop < last and tree_start[stop + 1] - tree_start[first] <= block.grove_nodes:
            stop += 1
        for start in range(0, block.X.shape[0], block.squad_rows):
            squad = block.X[start : start + block.squad_rows]
            for tree in range(first, stop):
                n_left_out = 0
                if block.sums.shape[0] == 2:
                    n_left_out = _list_left_out(in_bag[tree], block, start, squad.shape[0])
                _add_tree(trees, payouts, tree_start[tree], squad, start, n_left_out, block)
        first = stop


@step
def _add_tree(
    trees: Map,
    payouts: Payouts,
    root: int,
    squad: np.ndarray,
    start: int,
    n_left_out: int,
    block: Block,
) -> None:
    """Add what one tree gives at each depth to the sums of the squad, which begins at `start`."""
    n_rows = n_active = squad.shape[0]
    level, depths = 0, block.depths
    for i in range(n_rows):
        block.active[i], block.at[i], block.position[i] = i, 0, 0
    for depth in range(depths.size):
        while n_active and level < depths[depth]:
            levels = choose(
                depths[depth] - level < block.stride, depths[depth] - level, block.stride
            )
            # A constant gives each call its own loop, with no test of it inside.
            if trees.category_sets.size:
                n_active = _descend(True, trees, root, squad, block, n_active, levels)
            else:
                n_active = _descend(False, trees, root, squad, block, n_active, levels)
            level += levels
        for group in range(block.sums.shape[0]):
            rows = block.members[group, : n_left_out if group else n_rows]
            _pay(root, payouts, block.position, rows, block.sums[group, depth, start:])


@step
def _list_left_out(in_bag: np.ndarray, block: Block, start: int, n_rows: int) -> int:
    count, rows = 0, block.members[1]
    for row in range(n_rows):
        plain_loop()
        bit = block.first_row + start + row
        left_out = ~signed(in_bag[unsigned(bit >> 3)]) >> (bit & 7) & 1
        rows[unsigned(count)] = row
        block.votes[unsigned(start + row)] += left_out
        count += left_out
    return count


@step
def _descend(
    has_sets: bool, trees: Map, root: int, X: np.ndarray, block: Block, n_active: int, levels: int
) -> int:
    """Move the active rows down, note where they are, and return how many are not at a leaf."""
    words, active, at = trees.words[unsigned(2 * root) :], block.active, block.at
    halves, sets = trees.halves[unsigned(4 * root) :], trees.category_sets
    for i in range(ABREAST - 1):  # copies of a row complete the last four
        active[unsigned(n_active + i)], at[unsigned(n_active + i)] = active[0], at[0]
    remaining = 0
    for first in range(0, n_active, ABREAST):
        i, j, k, m = unsigned(first), unsigned(first + 1), unsigned(first + 2), unsigned(first + 3)
        a, b, c, d = signed(at[i]), signed(at[j]), signed(at[k]), signed(at[m])
        row_a, row_b, row_c, row_d = X[active[i]], X[active[j]], X[active[k]], X[active[m]]
        for _ in range(levels):
            plain_loop()
            a = _follow(has_sets, words, halves, sets, row_a, a)
            b = _follow(has_sets, words, halves, sets, row_b, b)
            c = _follow(has_sets, words, halves, sets, row_c, c)
            d = _follow(has_sets, words, halves, sets, row_d, d)
        remaining = _retire(halves, block, active[i], a, remaining)
        remaining = _retire(halves, block, active[j], b, remaining)
        remaining = _retire(halves, block, active[k], c, remaining)
        remaining = _retire(halves, block, active[m], d, remaining)
    return remaining


@step
def _follow(
    has_sets: bool,
    words: np.ndarray,
    halves: np.ndarray,
    sets: np.ndarray,
    row: np.ndarray,
    place: int,
) -> int:
    threshold, test = words[unsigned(place)], signed(halves[unsigned(2 * place + 3)])
    value, right = row[unsigned(test >> 2)], signed(halves[unsigned(2 * place + 2)])
    passes = value <= threshold
    if has_sets:
        on_set = test & ON_CATEGORIES != 0
        members = sets[unsigned(choose(on_set, signed(threshold), 0))]
        # The missing code is in no set, so it stands in for all that is out of range.
        code = choose((value >= 0) & (value < MISSING_CATEGORY), signed(value), MISSING_CATEGORY)
        is_member = (code == value) & (members[unsigned(code >> 3)] >> (code & 7) & 1 != 0)
        passes = choose(on_set, is_member, passes) != 0
    passes |= (value != value) & (test & MISSING_LEFT != 0)
    return signed(choose(passes, place + 2, right))


@step
def _retire(halves: np.ndarray, block: Block, row: int, place: int, remaining: int) -> int:
    """Note where a row is, and keep it active unless that is a leaf."""
    block.position[row] = block.at[unsigned(remaining)] = place
    block.active[unsigned(remaining)] = row
    return remaining + (signed(halves[unsigned(2 * place + 2)]) != place)


@step
def _pay(
    root: int, payouts: Payouts, position: np.ndarray, rows: np.ndarray, sums: np.ndarray
) -> None:
    if payouts.ranges.size:
        ranges = payouts.ranges[unsigned(2 * root) :]
        for i in range(rows.size):
            row = rows[i]
            entry, stop = ranges[position[row]], ranges[unsigned(position[row] + 1)]
            while entry < stop:
                plain_loop()
                sums[row, payouts.output[entry]] += payouts.value[entry]
                entry += unsigned(1)
    elif sums.shape[1] == 1:
        values = payouts.value[unsigned(root) :]
        for i in range(rows.size):
            plain_loop()
            sums[rows[i], 0] += values[unsigned(position[rows[i]] >> 1)]
    else:
        values = payouts.value[unsigned(2 * root) :]
        for i in range(rows.size):
            plain_loop()
            pair, place = sums[rows[i]], signed(position[rows[i]])
            pair[0], pair[1] = pair[0] + values[place], pair[1] + values[place + 1]
