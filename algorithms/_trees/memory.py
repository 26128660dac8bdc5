"""Allocating the arrays that the growing kernel works in and writes to."""

import math
import mmap
from collections.abc import Collection
from typing import Any

import numpy as np

from algorithms._trees.lanes import WIDTH
from algorithms._trees.layout import (
    MISSING_CATEGORY,
    NODE_TYPES,
    SET_BYTES,
    Filled,
    Rules,
    Scratch,
    Training,
    Trees,
    kept_types,
)

_CODES = MISSING_CATEGORY + 1
_OWN_PAGES_BYTES = 2**19


def new_scratch(data: Training, rules: Rules) -> Scratch:
    """Return one thread's working memory."""
    n_rows, n_features = data.X.shape
    n_classes = data.class_weight.size
    most_bins = max(n_rows + 2, _CODES)
    routes = rules.routes
    small_rows = min(routes.small_rows + routes.small_rows_per_lane * WIDTH, n_rows)
    most_cuts = max(n_rows + WIDTH, small_rows * WIDTH)
    most_ranks = min(routes.most_together_ranks, n_rows)
    return Scratch(
        draws=np.empty(n_rows, np.uint32),
        rows=np.zeros(n_rows + 2 * WIDTH, np.uint32),
        pending=np.empty((rules.max_depth + 2, 4), np.int64),
        features=np.arange(n_features, dtype=np.uint32),
        swaps=np.empty(n_features, np.uint32),
        uncut_until=np.empty(n_features, np.int64),
        unfinished=np.empty((most_nodes(data, rules) // 2 + 1, 3), np.int64),
        batch=np.zeros(WIDTH, np.int64),
        cut_keys=np.zeros(WIDTH, np.int64),
        thresholds=np.zeros(WIDTH),
        scores=np.zeros(WIDTH),
        table_starts=np.empty(WIDTH, np.int64),
        together=np.empty((2, WIDTH + 2), np.int64),
        left_sums=aligned((max(n_classes, 2), WIDTH), np.int64),
        values=aligned((max(small_rows, min(routes.tall_rows, n_rows)), WIDTH), np.float64),
        left_bits=np.zeros((n_rows // WIDTH + 1, WIDTH), np.uint8),
        cut_bins=np.empty(most_cuts, np.uint32),
        cut_scores=aligned((most_cuts,), np.float64),
        left_masses=aligned((most_cuts,), np.int64),
        left_amounts=aligned((most_cuts,), np.int64),
        reals=aligned((n_rows + WIDTH,), np.float64),
        drawn_amounts=np.empty(small_rows, np.int64),
        masses=aligned((n_rows + WIDTH,), np.int64),
        amounts=aligned((n_rows + WIDTH,), np.int64),
        keys=np.empty(n_rows, np.uint32),
        bins=np.empty((2, n_rows + WIDTH), np.uint32),
        spare=np.empty(most_bins + 2 * WIDTH, np.uint32),
        table=aligned((6 * most_bins,), np.int64),
        shared_table=aligned((2 * (WIDTH + 1) * (most_ranks + WIDTH),), np.int64),
        bitmap=np.zeros(most_bins, np.uint64),
        class_mass=aligned((n_classes + WIDTH,), np.int64),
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
    leaves = min(
        min(data.eligible.size, len(data.X)) // rules.min_leaf, 2 ** min(rules.max_depth, 31)
    )
    return 2 * max(leaves, 1) - 1


def new_nodes(data: Training, rules: Rules, n_trees: int, values_per_node: int) -> Trees:
    """Return room for so many trees of the largest size."""
    n_nodes, n_classes = n_trees * most_nodes(data, rules), data.class_weight.size
    n_values = n_nodes * values_per_node + n_classes + 1
    n_splits = (n_nodes - n_trees) // 2
    room = Filled(n_nodes, n_splits, n_splits * data.has_categories, n_values, n_values)
    lengths = _lengths(n_trees, room, n_classes > 0)  # pages never written take no memory
    return Trees(
        **{
            name: np.empty((length, SET_BYTES) if name == "category_sets" else length, dtype)
            for (name, dtype), length in zip(NODE_TYPES.items(), lengths, strict=True)
        }
    )


def written_part(out: Trees, n_trees: int, filled: Filled) -> Trees:
    """Views of `out`, which the next batch overwrites."""
    lengths = _lengths(n_trees, filled, out.leaf_count.size > 0)
    return Trees(*(array[:length] for array, length in zip(out, lengths, strict=True)))


def kept_copy(nodes: Trees, n_features: int, without: Collection[str]) -> Trees:
    """A copy in which the arrays named in `without` are empty, and features take fewer bytes."""
    types = kept_types(n_features)
    parts = {name: own[:0] if name in without else own for name, own in nodes._asdict().items()}
    return Trees(**{name: _copy(part, types[name]) for name, part in parts.items()})


def _copy(array: np.ndarray, dtype: Any) -> np.ndarray:
    """A large one gets its own pages, as a thread's heap keeps what a dropped forest has freed."""
    size = array.size * np.dtype(dtype).itemsize
    if size < _OWN_PAGES_BYTES:
        return array.astype(dtype)
    copy = np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype).reshape(array.shape)
    copy[:] = array
    return copy


def _lengths(n_trees: int, filled: Filled, has_classes: bool) -> tuple[int, ...]:
    """In the order of the fields of `Trees`."""
    nodes, splits, sets, leaf_values, inner_values = filled
    return (
        *(n_trees, nodes, splits, splits, sets),
        *((nodes - splits) * has_classes, leaf_values * has_classes, leaf_values),
        *(splits * has_classes, inner_values * has_classes, inner_values),
        *(nodes, splits),
    )
