"""Carrying out a split: dividing the node's rows, and stating the split for rows not yet seen.

Both sides keep their rows in ascending order. What a node never saw, a missing value or a
category, goes to the side with more draws, and to the right when the sides are equal. A category
split makes that side the right one, so its set names only categories that it saw. A numeric split
stays *unfinished* until its tree is grown: only then are its threshold and that side written.
"""

import numpy as np

from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._trees.categories import collect_set
from algorithms._trees.lanes import choose_real
from algorithms._trees.layout import (
    BY_RANK,
    BY_THRESHOLD,
    BY_VALUE,
    DRAWS,
    Node,
    Nodes,
    Scratch,
    Split,
    Training,
)

_KNOWN = -1  # in place of the rows round a threshold that is written already


@step
def apply_split(
    data: Training,
    scratch: Scratch,
    node: Node,
    split: Split,
    rows: np.ndarray,
    out: Nodes,
    index: int,
    n_splits: tuple[int, int],
) -> int:
    """Record the split at `index`, and return how many rows go left.

    `n_splits` counts the tree's earlier numeric splits, and the output's category splits.
    """
    feature, cut, spare = unsigned(split.feature), split.cut, scratch.spare
    out.feature[index], out.missing_left[index] = feature, split.missing_left
    bins, categorical = scratch.bins[split.source & 1, : rows.size], data.categorical[feature]
    below = above = _KNOWN
    if split.source == BY_THRESHOLD:
        n_left = _divide_at_threshold(data.X, split, rows, spare)
        out.threshold[index] = split.value
    elif split.source == BY_VALUE:
        n_left, next_value = _divide_after_value(data.X, split, rows, spare)
        out.threshold[index] = _between(split.value, next_value)
    elif split.source == BY_RANK:
        n_left, below, above = _divide(rows, data.ranks.narrow[feature], True, cut, spare)
    else:
        if categorical and _left_is_larger(scratch.masses, node, bins, cut):
            for i in range(rows.size):
                plain_loop()
                bins[i] = bins[i] <= cut
            cut = 0
        n_left, below, above = _divide(rows, bins, False, cut, spare)
    for i in range(rows.size - n_left):
        rows[unsigned(n_left + i)] = spare[i]

    if categorical:
        column, members = data.ranks.narrow[feature], out.category_sets[n_splits[1]]
        out.missing_left[index] = collect_set(column, rows[:n_left], members)
    else:
        note = scratch.unfinished[n_splits[0]]
        note[0], note[1], note[2], note[3] = index, below, above, split.saw_missing
    return n_left


@step
def finish_splits(X: np.ndarray, unfinished: np.ndarray, out: Nodes) -> None:
    """Set a tree's thresholds in one loop, in which the scattered reads of X can overlap."""
    for i in range(unfinished.shape[0]):
        index, below, above = unfinished[i, 0], unfinished[i, 1], unfinished[i, 2]
        if below != _KNOWN:
            feature = out.feature[index]
            out.threshold[index] = _between(X[below, feature], X[above, feature])
        left_is_larger = 2 * out.rows[index + 1] > out.rows[index]
        out.missing_left[index] |= (unfinished[i, 3] == 0) & left_is_larger


@step
def _left_is_larger(masses: np.ndarray, node: Node, bins: np.ndarray, cut: int) -> bool:
    left_mass = 0
    for i in range(bins.size):
        plain_loop()
        left_mass += masses[i] * (bins[i] <= cut)
    return 2 * (left_mass & DRAWS) > node.mass & DRAWS


@step
def _divide(
    rows: np.ndarray, bins: np.ndarray, by_row: bool, cut: int, spare: np.ndarray
) -> tuple[int, int, int]:
    """Move the left side to the front of `rows`, and the right side to `spare`.

    Returns the left side's size, a row of its last bin, and a row of the right's first bin.
    """
    n_left = 0
    # A mark is the distance past the cut, then the row. On the left it wraps round to huge.
    highest, lowest = unsigned(0), unsigned(0xFFFFFFFFFFFFFFFF)
    for i in range(rows.size):
        plain_loop()
        row = rows[i]
        past = signed(bins[row] if by_row else bins[i]) - cut - 1
        rows[unsigned(n_left)] = spare[unsigned(i - n_left)] = row
        n_left += past < 0
        mark = unsigned(past << 32 | row)
        highest, lowest = max(highest, mark), min(lowest, mark)
    return n_left, signed(highest) & 0xFFFFFFFF, signed(lowest) & 0xFFFFFFFF


@step
def _divide_at_threshold(X: np.ndarray, split: Split, rows: np.ndarray, spare: np.ndarray) -> int:
    n_left = 0
    for i in range(rows.size):
        plain_loop()
        row = rows[i]
        value = X[row, unsigned(split.feature)]
        rows[unsigned(n_left)] = spare[unsigned(i - n_left)] = row
        n_left += (value <= split.value) | ((value != value) & split.missing_left)
    return n_left


@step
def _divide_after_value(
    X: np.ndarray, split: Split, rows: np.ndarray, spare: np.ndarray
) -> tuple[int, float]:
    """Returns the left side's size, and the right side's lowest value."""
    n_left, lowest = 0, np.inf
    for i in range(rows.size):
        plain_loop()
        row = rows[i]
        value = X[row, unsigned(split.feature)]
        rows[unsigned(n_left)] = spare[unsigned(i - n_left)] = row
        n_left += value <= split.value
        right = choose_real(value <= split.value, np.inf, value)
        lowest = right if right < lowest else lowest
    return n_left, lowest


@step
def _between(below: float, above: float) -> float:
    """A threshold with `below <= threshold < above`; infinity when `above` is missing."""
    if above != above:
        return np.inf
    middle = below / 2 + above / 2  # the sum could overflow
    return middle if below <= middle < above else below
