"""Laying a batch of trees out for the traversal kernel.

A *junction* is a node as that kernel reads it, in two words of eight bytes: its threshold, then
its `right` and its `test` in four bytes each. A node's *place* is the number of words between its
tree's root and it. A row goes to the next junction if it passes the test, and otherwise to the
place `right`. Nothing passes a leaf's test, and its `right` is its own place.

`test` is 4 * feature + flags. In a category split, the threshold is the number of its set.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import kernel, read_only, signed, unsigned
from algorithms._trees.lanes import choose_real
from algorithms._trees.layout import LEAF, MISSING_GOES_LEFT, Trees

MISSING_LEFT, ON_CATEGORIES = 1, 2
DENSE_OUTPUTS = 2  # the most that the kernel reads as dense payouts
_NONE = np.zeros(0)


class Map(NamedTuple):
    """The trees' splits."""

    tree_start: np.ndarray  # (trees + 1,), in nodes
    words: np.ndarray  # the junctions as floats...
    halves: np.ndarray  # ...and the same memory as 32-bit integers
    category_sets: np.ndarray


class Payouts(NamedTuple):
    """What each node adds to a row's outputs: `value[i]` to `output[i]`, for i in its range.

    With one or two outputs they may be *dense*: `ranges` is empty, and `value` has all the outputs
    of each node in turn.
    """

    ranges: np.ndarray  # a start and a stop for each node in turn
    output: np.ndarray
    value: np.ndarray


class Layout:
    """A batch's `map` and payouts. Without inner values, a split pays what the last leaf does."""

    def __init__(self, nodes: Trees, categorical: np.ndarray, n_outputs: int, scale: float) -> None:
        self.nodes, self._n_outputs, self._scale = nodes, n_outputs, scale
        words, self._slots = np.empty(2 * nodes.kind.size), np.empty(nodes.kind.size, np.uint32)
        self.map = Map(starts(nodes.tree_size), words, words.view(np.uint32), nodes.category_sets)
        pending = np.zeros((int(nodes.tree_size.max()) // 2 + 2, 2), np.int64)
        features = read_only(nodes.feature, np.uint32)
        self.depth = fill_junctions(
            nodes.kind, features, nodes.threshold, categorical, pending, self.map, self._slots
        )

    @cached_property
    def soft(self) -> Payouts:
        """The nodes' values, divided by the scale."""
        value = self._joined("value")
        if self._n_outputs == 1:
            return _payouts(_NONE, _NONE, self._by_node(value) / self._scale)
        count, output = self._joined("count"), self._joined("class")
        if self._n_outputs > DENSE_OUTPUTS:
            bounds = starts(count)
            return _payouts(
                self._by_node(np.column_stack([bounds[:-1], bounds[1:]])), output, value
            )
        dense = np.zeros(2 * count.size)
        dense[np.repeat(np.arange(0, dense.size, 2), count) + output] = value
        return _payouts(_NONE, _NONE, self._by_node(dense.reshape(-1, 2)))

    @cached_property
    def hard(self) -> Payouts:
        """One vote for each node's largest class, the lowest code among equals."""
        count, output, value = map(self._joined, ("count", "class", "value"))
        first = starts(count)[:-1]
        largest = np.repeat(np.maximum.reduceat(value, first), count)
        contenders = np.where(value == largest, output, np.iinfo(output.dtype).max)
        winner = self._by_node(np.minimum.reduceat(contenders, first)).astype(np.int64)
        n_classes = self._n_outputs
        return _payouts(winner[:, None] + [0, 1], np.arange(n_classes), np.ones(n_classes))

    def _joined(self, field: str) -> np.ndarray:
        """A field of the leaves' values and then the splits'. A node's *slot* counts in them."""
        return np.concatenate([getattr(self.nodes, f"{of}_{field}") for of in ("leaf", "inner")])

    def _by_node(self, by_slot: np.ndarray) -> np.ndarray:
        return by_slot.take(self._slots, axis=0, mode="clip")


def starts(counts: np.ndarray) -> np.ndarray:
    """Where each of consecutive runs starts, and last where they end."""
    bounds = np.zeros(counts.size + 1, np.int64)
    np.cumsum(counts, out=bounds[1:], dtype=np.int64)
    return bounds


def _payouts(ranges: np.ndarray, output: np.ndarray, value: np.ndarray) -> Payouts:
    return Payouts(
        read_only(ranges.ravel(), np.int64).view(np.uint64),
        read_only(output, np.uint16),
        read_only(value.ravel(), np.float64),
    )


@kernel
def fill_junctions(
    kinds: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    categorical: np.ndarray,
    pending: np.ndarray,
    trees: Map,
    slots: np.ndarray,
) -> int:
    """Write each node's junction and slot. Returns the depth of the deepest leaf.

    `pending` is a stack of the splits that await their right child, with that child's depth.
    """
    words, halves, n_leaves = trees.words, trees.halves, kinds.size - features.size
    n_splits = n_sets = deepest = 0
    for tree in range(trees.tree_start.size - 1):
        root, height, depth = trees.tree_start[tree], 1, 0
        for node in range(root, trees.tree_start[tree + 1]):
            plain_loop()
            kind, place = kinds[unsigned(node)], 2 * (node - root)
            is_split, test, threshold = kind != LEAF, 0, np.nan
            if n_splits < features.size:  # read even for a leaf, which spares a jump
                feature = features[unsigned(n_splits)]
                test = is_split * (4 * signed(feature) + MISSING_LEFT * (kind == MISSING_GOES_LEFT))
                threshold = choose_real(is_split, thresholds[unsigned(n_splits)], np.nan)
                if is_split & categorical[feature]:
                    threshold, test, n_sets = float(n_sets), test | ON_CATEGORIES, n_sets + 1
            words[unsigned(2 * node)], halves[unsigned(4 * node + 3)] = threshold, test
            slots[unsigned(node)] = choose(is_split, n_leaves + n_splits, node - n_splits)
            n_splits, deepest = n_splits + is_split, choose(depth > deepest, depth, deepest)

            # The node after a leaf is the right child of the split on top of the stack.
            top, above = unsigned(height - 1), unsigned(height)
            parent = choose(is_split | (height == 1), node, pending[top, 0])
            halves[unsigned(4 * parent + 2)], halves[unsigned(4 * node + 2)] = place + 2, place
            pending[above, 0], pending[above, 1] = node, depth + 1
            depth, height = choose(is_split, depth + 1, pending[top, 1]), height + 2 * is_split - 1
    return deepest
