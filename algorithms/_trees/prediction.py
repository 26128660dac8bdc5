"""Running the traversal kernel over blocks of rows and batches of trees."""

from collections.abc import Callable, Iterable

import numpy as np

from algorithms._kernels.jit import read_only
from algorithms._kernels.threads import map_spans, spans
from algorithms._trees.junctions import Map, Payouts
from algorithms._trees.traversal import ABREAST, Block, add_trees

BLOCK_ROWS, GROVE_NODES, STRIDE = 131_072, 32_768, 4
SQUAD_CELLS, LEAST_SQUAD = 2048, 64  # a squad's part of X should stay in the fastest cache
_BLOCK_SUMS = 1 << 22  # a block has fewer rows if it would hold more sums than this
_NO_BAGS = np.zeros((0, 0), np.uint8)


def average(
    batches: Callable[[], Iterable[tuple[Map, Payouts]]],
    X: np.ndarray,
    in_bag: np.ndarray | None,
    depths: np.ndarray,
    sizes: np.ndarray,
    n_outputs: int,
    threads: int,
) -> np.ndarray:
    """Means of shape (groups, depths, sizes, rows, outputs); `in_bag` adds the out-of-bag group."""
    n_groups = 1 if in_bag is None else 2
    bags = read_only(_NO_BAGS if in_bag is None else in_bag, np.uint8)
    means = np.empty((n_groups, depths.size, sizes.size, len(X), n_outputs))

    def average_block(rows: range) -> None:
        block, own = _new_block(X, rows, depths, n_groups, n_outputs), slice(rows.start, rows.stop)
        remaining, first, stop, added = iter(batches()), 0, 0, 0  # the batch's trees: first to stop
        for place, size in enumerate(sizes.tolist()):
            while added < size:
                if added == stop:
                    trees, payouts = next(remaining)
                    first, stop = stop, stop + trees.tree_start.size - 1
                last = min(size, stop)
                add_trees((trees, payouts, block), added - first, last - first, bags[first:])
                added = last
            np.divide(block.sums[0], size, out=means[0, :, place, own])
            if in_bag is not None:
                votes = np.where(block.votes, block.votes, np.nan)[:, None]
                np.divide(block.sums[1], votes, out=means[1, :, place, own])

    longest = min(BLOCK_ROWS, _BLOCK_SUMS // (n_groups * depths.size * n_outputs))
    map_spans(average_block, spans(len(X), longest, threads), threads)
    return means


def _new_block(
    X: np.ndarray, rows: range, depths: np.ndarray, n_groups: int, n_outputs: int
) -> Block:
    squad = min(len(rows), max(SQUAD_CELLS // X.shape[1] & -ABREAST, LEAST_SQUAD))
    return Block(
        X=X[rows.start : rows.stop],
        first_row=rows.start,
        squad_rows=squad,
        grove_nodes=GROVE_NODES,
        stride=STRIDE,
        depths=depths,
        position=np.empty(squad, np.uint32),
        active=np.empty(squad + 2 * ABREAST, np.uint32),
        at=np.empty(squad + 2 * ABREAST, np.uint32),
        members=np.tile(np.arange(squad, dtype=np.uint32), (n_groups, 1)),
        votes=np.zeros(len(rows), np.int64),
        sums=np.zeros((n_groups, depths.size, len(rows), n_outputs)),
    )
