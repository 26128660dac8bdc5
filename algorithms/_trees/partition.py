"""Carrying out a split: dividing the node's rows, and stating the split for rows not yet seen.

Both sides keep their rows in ascending order. What a node never saw, a missing value or a
category, goes to the side with more draws, and to the right when the sides are equal. A category
split makes that side the right one, so its set names only categories that it saw. A split found on
bins or ranks stays *unfinished* until its tree is grown: only then is its threshold written.

Rows are moved eight at a time: the left side to the front of the node, the right side to
`scratch.spare` and back. That writes past the node's end, which is restored afterwards.
"""

import numpy as np

from algorithms._kernels.instructions import count_bits, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.vectors import where
from algorithms._trees.categories import collect_set
from algorithms._trees.lanes import (
    WIDTH,
    Lanes,
    as_bits,
    count_from,
    gather,
    greatest,
    least,
    load,
    spread,
    store,
    store_chosen,
)
from algorithms._trees.layout import (
    BY_RANK,
    BY_THRESHOLD,
    BY_VALUE,
    DRAWS,
    MISSING_GOES_RIGHT,
    Node,
    Scratch,
    Split,
    Training,
    Trees,
)

_ROW = 0xFFFFFFFF  # a mark's low half
_NO_MARK = 2**63 - 1


@step
def apply_split(
    data: Training,
    scratch: Scratch,
    node: Node,
    split: Split,
    rows: np.ndarray,
    out: Trees,
    places: tuple[int, int, int, int],
) -> int:
    """Record the split, and return how many rows go left.

    `places` are its positions among the nodes, the splits, the sets and the unfinished splits.
    """
    index, number = unsigned(places[0]), unsigned(places[1])
    feature, spare, following = unsigned(split.feature), scratch.spare, load(rows, rows.size)
    categorical, missing_left, threshold = data.categorical[feature], split.missing_left, 0.0
    if split.source == BY_THRESHOLD:
        n_left, _ = _divide_by_value(data.columns[feature], split, rows, spare)
        threshold = split.value
    elif split.source == BY_VALUE:
        n_left, next_value = _divide_by_value(data.X[:, feature], split, rows, spare)
        threshold = _between(split.value, next_value)
    else:
        bins, cut = scratch.bins[split.source & 1, : rows.size], split.cut
        if categorical and _left_is_larger(scratch.masses, node, bins, cut):
            for i in range(rows.size):
                plain_loop()
                bins[i] = bins[i] <= cut
            cut = 0
        ranks, note = data.ranks.narrow[feature], scratch.unfinished[unsigned(places[3])]
        n_left, note[1], note[2] = _divide(rows, bins, ranks, split.source == BY_RANK, cut, spare)
        note[0] = number
    for start in range(0, rows.size - n_left, WIDTH):
        plain_loop()
        store(rows, n_left + start, load(spare, start))
    store(rows, rows.size, following)

    if categorical:
        column, members = data.ranks.narrow[feature], out.category_sets[places[2]]
        missing_left = collect_set(column, rows[:n_left], members)
    out.kind[index] = MISSING_GOES_RIGHT + missing_left
    out.feature[number], out.threshold[number] = feature, threshold
    return n_left


@step
def finish_splits(X: np.ndarray, unfinished: np.ndarray, out: Trees) -> None:
    """Set a tree's thresholds in one loop, in which the scattered reads of X can overlap."""
    for i in range(unfinished.shape[0]):
        number, below, above = unfinished[i, 0], unfinished[i, 1], unfinished[i, 2]
        feature = out.feature[unsigned(number)]
        threshold = _between(X[unsigned(below), feature], X[unsigned(above), feature])
        out.threshold[unsigned(number)] = threshold


@step
def _left_is_larger(masses: np.ndarray, node: Node, bins: np.ndarray, cut: int) -> bool:
    left_mass = 0
    for i in range(bins.size):
        plain_loop()
        left_mass += masses[i] * (bins[i] <= cut)
    return 2 * (left_mass & DRAWS) > node.mass & DRAWS


@step
def _move(rows: np.ndarray, start: int, left: Lanes, n_left: int, spare: np.ndarray) -> int:
    """Move the eight rows from `start` to their sides. Returns the left side's new size."""
    eight, bits = load(rows, start), as_bits(left)
    store_chosen(rows, n_left, eight, bits)
    store_chosen(spare, start - n_left, eight, bits ^ 0xFF)
    return n_left + signed(count_bits(unsigned(bits)))


@step
def _divide(
    rows: np.ndarray,
    bins: np.ndarray,
    ranks: np.ndarray,
    by_rank: bool,
    cut: int,
    spare: np.ndarray,
) -> tuple[int, int, int]:
    """Returns the left side's size, a row of its last bin, and a row of the right's first bin."""
    n_left, highest, lowest = 0, spread(0), spread(_NO_MARK)  # a mark is a bin, then a row
    for start in range(0, rows.size, WIDTH):
        plain_loop()
        keys = gather(ranks, rows, start) if by_rank else load(bins, start)
        inside, marks = count_from(start) < rows.size, keys * (_ROW + 1) | load(rows, start)
        left = inside & (keys <= cut)
        highest = where(left & (marks > highest), marks, highest)
        lowest = where(inside & (keys > cut) & (marks < lowest), marks, lowest)
        n_left = _move(rows, start, left, n_left, spare)
    return n_left, greatest(highest) & _ROW, least(lowest) & _ROW


@step
def _divide_by_value(
    column: np.ndarray, split: Split, rows: np.ndarray, spare: np.ndarray
) -> tuple[int, float]:
    """Returns the left side's size, and the right side's lowest value."""
    n_left, lowest, gaps_left = 0, spread(np.inf), spread(signed(split.missing_left)) != 0
    for start in range(0, rows.size, WIDTH):
        plain_loop()
        values, inside = gather(column, rows, start), count_from(start) < rows.size
        left = inside & ((values <= split.value) | ((values != values) & gaps_left))
        lowest = where(inside & (values > split.value) & (values < lowest), values, lowest)
        n_left = _move(rows, start, left, n_left, spare)
    return n_left, least(lowest)


@step
def _between(below: float, above: float) -> float:
    """A threshold with `below <= threshold < above`; infinity when `above` is missing."""
    if above != above:
        return np.inf
    middle = below / 2 + above / 2  # the sum could overflow
    return middle if below <= middle < above else below
