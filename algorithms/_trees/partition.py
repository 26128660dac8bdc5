"""Carrying out a split: dividing the node's rows, and stating the split for rows not yet seen.

Both sides keep their rows in ascending order. What a node never saw, a missing value or a
category, goes to the side with more draws, and to the right when the sides are equal. A category
split makes that side the right one, so its set names only categories that it saw.
"""

import numpy as np

from algorithms._trees.categories import collect_set
from algorithms._trees.jit import signed, step, unsigned
from algorithms._trees.layout import DRAWS, Node, Nodes, Scratch, Training
from algorithms._trees.splitter import Split


@step
def apply_split(
    data: Training,
    scratch: Scratch,
    node: Node,
    split: Split,
    rows: np.ndarray,
    out: Nodes,
    index: int,
    n_sets: int,
) -> int:
    """Record the split at `index`, and return how many rows go left."""
    bins, cut = scratch.bins[split.buffer, : rows.size], split.cut
    left_mass = 0
    for i in range(rows.size):
        left_mass += scratch.masses[i] * (bins[i] <= cut)
    left_is_larger = 2 * (left_mass & DRAWS) > node.mass & DRAWS
    categorical = data.categorical[split.feature]
    if categorical and left_is_larger:
        for i in range(rows.size):
            bins[i] = bins[i] <= cut
        cut = 0

    n_left, below, above = _divide(rows, bins, cut, scratch.spare)
    out.feature[index] = split.feature
    if categorical:
        column, members = data.ranks[split.feature], out.category_sets[n_sets]
        out.missing_left[index] = collect_set(column, rows[:n_left], members)
    else:
        out.threshold[index] = _between(data.X[below, split.feature], data.X[above, split.feature])
        out.missing_left[index] = split.missing_first if split.saw_missing else left_is_larger
    return n_left


@step
def _divide(
    rows: np.ndarray, bins: np.ndarray, cut: int, spare: np.ndarray
) -> tuple[int, int, int]:
    """Returns the left side's size, a row of its last bin, and a row of the right's first bin."""
    n_left = 0
    # Distance from the cut in the high half, the row in the low half. Wrong sides wrap to huge.
    below = above = unsigned(0xFFFFFFFFFFFFFFFF)
    for i in range(rows.size):
        row, beyond = rows[i], signed(bins[i]) - cut
        rows[unsigned(n_left)] = spare[unsigned(i - n_left)] = row
        n_left += beyond <= 0
        below = min(below, unsigned(-beyond << 32 | row))
        above = min(above, unsigned((beyond - 1) << 32 | row))
    for i in range(rows.size - n_left):
        rows[unsigned(n_left + i)] = spare[i]
    return n_left, signed(below) & 0xFFFFFFFF, signed(above) & 0xFFFFFFFF


@step
def _between(below: float, above: float) -> float:
    """A threshold with `below <= threshold < above`; infinity when `above` is missing."""
    if above != above:
        return np.inf
    middle = below / 2 + above / 2  # the sum could overflow
    return middle if below <= middle < above else below
