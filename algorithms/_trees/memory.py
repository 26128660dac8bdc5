"""Allocating the arrays that the growing kernel works in and writes to."""

import math
from collections.abc import Iterator

import numpy as np

from algorithms._trees.lanes import WIDTH
from algorithms._trees.layout import (
    LANES,
    MISSING_CATEGORY,
    NODE_TYPES,
    PER_NODE,
    SET_BYTES,
    Nodes,
    Rules,
    Scratch,
    Training,
)

_CODES = MISSING_CATEGORY + 1
_SLACK = 1.2  # room for later trees to be larger; pages never written take no memory


def new_scratch(data: Training, rules: Rules) -> Scratch:
    n_rows, n_features = data.X.shape
    n_classes = data.class_weight.size
    most_bins = max(n_rows + 2, _CODES)
    routes = rules.routes
    small_rows = min(routes.small_rows + routes.small_rows_per_lane * WIDTH, n_rows)
    most_cuts = max(n_rows + WIDTH, small_rows * WIDTH)
    most_ranks = min(routes.most_together_ranks, n_rows)
    return Scratch(
        draws=np.empty(n_rows, np.uint8),  # 256 draws of one row have a chance below 1e-500
        rows=np.empty(n_rows + 1, np.uint32),
        pending=np.empty((rules.max_depth + 2, 5), np.int64),
        features=np.arange(n_features, dtype=np.uint32),
        swaps=np.empty(n_features, np.uint32),
        uncut_until=np.empty(n_features, np.int64),
        unfinished=np.empty((most_nodes(data, rules) // 2, 4), np.int64),
        batch=np.zeros(WIDTH, np.int64),
        cut_keys=np.zeros(WIDTH, np.int64),
        thresholds=np.zeros(WIDTH),
        scores=np.zeros(WIDTH),
        table_starts=np.empty(WIDTH, np.int64),
        together=np.empty((2, WIDTH), np.int64),
        left_sums=aligned((max(n_classes, 2), WIDTH), np.int64),
        values=aligned((n_rows if rules.random_splits else small_rows, WIDTH), np.float64),
        cut_bins=np.empty(most_cuts, np.uint32),
        cut_scores=aligned((most_cuts,), np.float64),
        left_masses=aligned((most_cuts,), np.int64),
        left_amounts=aligned((most_cuts,), np.int64),
        targets=aligned((n_rows + WIDTH,), np.float64),
        drawn_amounts=np.empty(small_rows, np.int64),
        masses=aligned((n_rows + WIDTH,), np.int64),
        amounts=aligned((n_rows + WIDTH,), np.int64),
        keys=np.empty(n_rows + LANES, np.uint32),
        bins=np.empty((2, n_rows), np.uint32),
        spare=np.empty(most_bins, np.uint32),
        table=aligned((6 * most_bins,), np.int64),
        shared_table=aligned((2 * WIDTH * (most_ranks + WIDTH),), np.int64),
        bitmap=np.zeros(most_bins, np.uint64),
        class_mass=np.zeros(n_classes, np.int64),
        label_class=np.empty(n_classes + 1, np.uint32),
        label_draws=np.empty(n_classes + 1, np.int64),
        label_weight=np.empty(n_classes, np.float64),
        left_draws=np.empty(n_classes, np.int64),
        class_label=np.empty(n_classes, np.uint32),
        category_order=np.empty(_CODES + 1, np.uint32),
        category_mean=np.empty(_CODES, np.float64),
    )


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros of 64 bits, placed so that no lanes straddle two lines of the cache."""
    cells: np.ndarray = np.zeros(math.prod(shape) + WIDTH, dtype)
    return cells[-cells.ctypes.data // 8 % WIDTH :][: math.prod(shape)].reshape(shape)


def most_nodes(data: Training, rules: Rules) -> int:
    """The size that no tree exceeds."""
    leaves = min(data.eligible.size // rules.min_leaf, 2 ** min(rules.max_depth, 31))
    return 2 * max(leaves, 1) - 1


def new_nodes(data: Training, rules: Rules, n_trees: int, values_per_node: int) -> Nodes:
    n_nodes = n_trees * most_nodes(data, rules)
    n_values = n_nodes * values_per_node + data.class_weight.size + 1
    shapes: dict[str, tuple[int, ...]] = {
        **dict.fromkeys(PER_NODE, (n_nodes,)),
        "tree_size": (n_trees,),
        "value_output": (n_values,),
        "value": (n_values,),
        "category_sets": (n_nodes // 2 if data.categorical.any() else 0, SET_BYTES),
    }
    return Nodes(**{name: np.empty(shapes[name], dtype) for name, dtype in NODE_TYPES.items()})


def written_part(out: Nodes, n_trees: int, n_nodes: int, n_values: int, n_sets: int) -> Nodes:
    """A copy, so that `out` can be used again."""
    lengths = {
        **dict.fromkeys(PER_NODE, n_nodes),
        "tree_size": n_trees,
        "value_output": n_values,
        "value": n_values,
        "category_sets": n_sets,
    }
    return Nodes(**{name: getattr(out, name)[:length].copy() for name, length in lengths.items()})


def join(parts: Iterator[Nodes], n_trees: int) -> Nodes:
    """Concatenate the parts as they arrive, so that the forest is never in memory twice."""
    first = next(parts)
    arrays, lengths = list(first), [len(array) for array in first]
    for part in parts:
        room = _SLACK * n_trees / (lengths[0] + len(part.tree_size))
        for field, piece in enumerate(part):
            array, start = arrays[field], lengths[field]
            stop = lengths[field] = start + len(piece)
            if stop > len(array):
                arrays[field] = np.empty((int(stop * room), *array.shape[1:]), array.dtype)
                arrays[field][:start] = array[:start]
            arrays[field][start:stop] = piece
    return Nodes(*(array[:length] for array, length in zip(arrays, lengths, strict=True)))
