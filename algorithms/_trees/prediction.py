"""Laying a forest out for the traversal kernel, and running that over blocks of rows."""

import numpy as np

from algorithms._kernels.jit import read_only
from algorithms._kernels.threads import map_spans, spans
from algorithms._trees.layout import LEAF, Nodes
from algorithms._trees.traversal import (
    JUNCTION,
    Block,
    Map,
    Payouts,
    average_trees,
    fill_junctions,
)

BLOCK_ROWS, GROVE_NODES = 32_768, 16_384
_BLOCK_SUMS = 1 << 20  # a block has fewer rows if it would hold more sums than this
_SQUAD_CELLS, _LEAST_SQUAD = 2048, 64  # a squad's part of X should stay in the fastest cache
DENSE_OUTPUTS = 2  # the most that the kernel reads as dense payouts
_EMPTY = np.zeros(0, np.int32)
_NO_BAGS = read_only(np.zeros((0, 0)), np.uint8)
_HEADROOM = 2.0**32  # means above the largest float divided by this could overflow when added


def starts(counts: np.ndarray) -> np.ndarray:
    """Where each of consecutive runs starts, and last where they end."""
    bounds = np.zeros(counts.size + 1, np.int64)
    np.cumsum(counts, out=bounds[1:])
    return bounds


def positions_in_tree(tree_size: np.ndarray) -> np.ndarray:
    bounds = starts(tree_size)
    return np.arange(bounds[-1]) - np.repeat(bounds[:-1], tree_size)


def category_splits(nodes: Nodes, categorical: np.ndarray) -> np.ndarray:
    """The nodes that split on categories; the i-th owns `category_sets[i]`."""
    if not categorical.any():
        return np.zeros(0, np.intp)
    return np.flatnonzero((nodes.feature != LEAF) & categorical[nodes.feature])


def build_map(nodes: Nodes, categorical: np.ndarray) -> Map:
    junctions = np.empty(nodes.feature.size, JUNCTION)
    fill_junctions(nodes, categorical, junctions)
    return Map(starts(nodes.tree_size), junctions, nodes.category_sets)


def soft_payouts(nodes: Nodes, n_outputs: int) -> tuple[Payouts, float]:
    """The nodes' values, and the factor that restores their scale."""
    if n_outputs == 1:
        huge = max(nodes.value.max(), -nodes.value.min()) > np.finfo(float).max / _HEADROOM
        value, scale = (nodes.value / _HEADROOM, _HEADROOM) if huge else (nodes.value, 1.0)
        return _payouts(_EMPTY, _EMPTY, value), scale
    if n_outputs > DENSE_OUTPUTS:
        return _payouts(starts(nodes.value_count), nodes.value_output, nodes.value), 1.0
    dense = np.zeros(2 * nodes.value_count.size)
    dense[np.repeat(np.arange(0, dense.size, 2), nodes.value_count) + nodes.value_output] = (
        nodes.value
    )
    return _payouts(_EMPTY, _EMPTY, dense), 1.0


def hard_payouts(nodes: Nodes) -> Payouts:
    """One vote for each node's largest class, the lowest code among equals."""
    first = starts(nodes.value_count)[:-1]
    largest = np.repeat(np.maximum.reduceat(nodes.value, first), nodes.value_count)
    contenders = np.where(nodes.value == largest, nodes.value_output, np.iinfo(np.int32).max)
    winner = np.minimum.reduceat(contenders, first)
    return _payouts(np.arange(first.size + 1), winner, np.ones(first.size))


def _payouts(start: np.ndarray, output: np.ndarray, value: np.ndarray) -> Payouts:
    return Payouts(
        read_only(start, np.int64).view(np.uint64),
        read_only(output, np.int32).view(np.uint32),
        read_only(value, np.float64),
    )


def average(
    trees: Map,
    payouts: Payouts,
    X: np.ndarray,
    in_bag: np.ndarray | None,
    depths: np.ndarray,
    sizes: np.ndarray,
    n_outputs: int,
    threads: int,
) -> np.ndarray:
    """Means of shape (groups, depths, sizes, rows, outputs); `in_bag` adds the out-of-bag group."""
    n_groups = 1 if in_bag is None else 2
    bags = _NO_BAGS if in_bag is None else read_only(in_bag, np.uint8)
    means = np.empty((n_groups, depths.size, sizes.size, len(X), n_outputs))

    def average_block(rows: range) -> None:
        part, n_rows = X[rows.start : rows.stop], len(rows)
        plain = not (trees.category_sets.size or np.isnan(part.min()))
        squad = min(n_rows, max(_SQUAD_CELLS // X.shape[1], _LEAST_SQUAD))
        block = Block(
            position=np.empty(squad, np.uint32),
            active=np.empty(squad, np.uint32),
            at=np.empty(squad, np.uint32),
            members=np.tile(np.arange(squad, dtype=np.uint32), (n_groups, 1)),
            votes=np.zeros(n_rows, np.int64),
            sums=np.zeros((n_groups, depths.size, n_rows, n_outputs)),
        )
        average_trees(
            trees, payouts, part, rows.start, plain, GROVE_NODES, bags, depths, sizes, block, means
        )

    longest = min(BLOCK_ROWS, _BLOCK_SUMS // (n_groups * depths.size * n_outputs))
    map_spans(average_block, spans(len(X), longest, threads), threads)
    return means
