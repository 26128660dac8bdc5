"""A forest as stored arrays, checked on reading so that the kernels can trust every index."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from algorithms._trees.junctions import starts
from algorithms._trees.layout import (
    DETAILS,
    LEAF,
    MISSING_GOES_LEFT,
    MISSING_GOES_RIGHT,
    MOST_CLASSES,
    NODE_TYPES,
    SET_BYTES,
    Trees,
)

FORMAT = 2
BATCH_NODES = 250_000
_DIMENSIONS = {"format": 0, "n_classes": 0, "category_sets": 2}  # the others have one
_FORMAT_1_PER_NODE = {
    "feature": np.int32,
    "threshold": np.float64,
    "missing_left": np.bool_,
    "rows": np.int32,
    "gain": np.float64,
    "value_count": np.int32,
}


def write_nodes(batches: Sequence[Trees], details: bool) -> Iterator[tuple[str, np.ndarray]]:
    """Each array of all the trees in turn, with integers in the fewest bytes that hold them."""
    for name in NODE_TYPES:
        parts = [getattr(nodes, name) for nodes in batches]
        if name in DETAILS and not details:
            parts = [parts[0][:0]]
        dtype = parts[0].dtype
        if dtype.kind == "u":
            dtype = np.min_scalar_type(max(part.max(initial=0) for part in parts))
        yield name, np.concatenate(parts, dtype=dtype, casting="unsafe")


def read_arrays(stored: Mapping[str, np.ndarray]) -> tuple[int, np.ndarray, Trees, np.ndarray]:
    """Checked `n_classes`, `categorical`, nodes and `oob_shares`."""
    version = int(_read(stored, "format", np.int64))
    if not 1 <= version <= FORMAT:
        raise ValueError(
            f"The stored forest has format {version}; this release reads 1 to {FORMAT}."
        )
    n_classes = int(_read(stored, "n_classes", np.int64))
    categorical = _read(stored, "categorical", np.bool_)
    oob_shares = _read(stored, "oob_shares", np.float64)
    _require(0 <= n_classes <= MOST_CLASSES, "n_classes is out of range")
    _require(categorical.size > 0, "it has no features")
    if version == 1:
        nodes = read_format_1(stored, n_classes)
    else:
        nodes = Trees(**{name: _read(stored, name, dtype) for name, dtype in NODE_TYPES.items()})

    _check_shape_of_trees(nodes)
    _check_splits(nodes, categorical)
    n_splits = nodes.feature.size
    leaves = nodes.leaf_count, nodes.leaf_class, nodes.leaf_value
    _check_values(*leaves, nodes.kind.size - n_splits, n_classes)
    inner = nodes.inner_count, nodes.inner_class, nodes.inner_value
    _check_values(*inner, n_splits if nodes.inner_value.size else 0, n_classes)
    _require(oob_shares.size in (0, nodes.tree_size.size), "oob_shares has the wrong length")
    _require((oob_shares >= 0) & (oob_shares <= 1), "oob_shares is out of range")
    return n_classes, categorical, nodes, oob_shares


def in_batches(nodes: Trees, categorical: np.ndarray) -> tuple[Trees, ...]:
    """Views of runs of whole trees, each of about `BATCH_NODES` nodes."""
    by_node = starts(nodes.tree_size)
    firsts = np.unique(by_node[:-1] // BATCH_NODES, return_index=True)[1]
    by_tree = np.append(firsts, nodes.tree_size.size)
    by_node = by_node[by_tree]
    by_split = (by_node - by_tree) // 2
    by_leaf = by_node - by_split
    bounds = {"tree_size": by_tree, "kind": by_node, "rows": by_node}
    bounds |= dict.fromkeys(("feature", "threshold", "gain"), by_split)
    bounds["category_sets"] = _totals(categorical[nodes.feature], by_split)
    for of, by_owner in ("leaf", by_leaf), ("inner", by_split):
        count = getattr(nodes, f"{of}_count")
        by_value = _totals(count, by_owner) if count.size else by_owner
        bounds |= {f"{of}_count": by_owner, f"{of}_class": by_value, f"{of}_value": by_value}
    parts = [np.split(getattr(nodes, name), bounds[name][1:-1]) for name in Trees._fields]
    return tuple(map(Trees._make, zip(*parts, strict=True)))


def _totals(counts: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The sum of the counts before each bound."""
    return starts(np.array([counts[start:stop].sum() for start, stop in pairwise(bounds)]))


def _require(holds: bool | np.bool_ | np.ndarray, fault: str) -> None:
    if not np.all(holds):
        raise ValueError(f"The stored forest is damaged: {fault}.")


def _read(stored: Mapping[str, np.ndarray], name: str, dtype: Any) -> np.ndarray:
    _require(name in stored, f"{name} is missing")
    array = np.asarray(stored[name])
    fits = array.dtype.kind == np.dtype(dtype).kind and np.can_cast(array.dtype, dtype)
    _require(fits, f"{name} is not {np.dtype(dtype)}")
    _require(array.ndim == _DIMENSIONS.get(name, 1), f"{name} has the wrong shape")
    if array.dtype == bool:
        _require(array.view(np.uint8) <= 1, f"{name} is neither true nor false")
    return np.asarray(array, dtype, order="C")


def read_format_1(stored: Mapping[str, np.ndarray], n_classes: int) -> Trees:
    """Its `right` follows from the order of the nodes, and is not read."""
    old = {name: _read(stored, name, dtype) for name, dtype in _FORMAT_1_PER_NODE.items()}
    for name, array in old.items():
        _require(array.size == old["feature"].size, f"{name} has the wrong length")
    count, is_split = old["value_count"], old["feature"] >= 0
    output, value = _read(stored, "value_output", np.int32), _read(stored, "value", np.float64)
    _require(count > 0, "a node has no value")
    _require(value.size == output.size == count.sum(), "the values have the wrong length")
    _require((output >= 0) & (output < max(n_classes, 1)), "a class is out of range")
    sides = np.where(old["missing_left"], MISSING_GOES_LEFT, MISSING_GOES_RIGHT)
    arrays = {
        "tree_size": _read(stored, "tree_size", np.int32),
        "kind": np.where(is_split, sides, LEAF),
        "category_sets": _read(stored, "category_sets", np.uint8),
        "rows": old["rows"],
        **{name: old[name][is_split] for name in ("feature", "threshold", "gain")},
    }
    for of, chosen in ("leaf", ~is_split), ("inner", is_split):
        entries, kept = np.repeat(chosen, count), None if n_classes else 0
        arrays[f"{of}_count"], arrays[f"{of}_class"] = count[chosen][:kept], output[entries][:kept]
        arrays[f"{of}_value"] = value[entries]
    return Trees(**{name: np.asarray(arrays[name], dtype) for name, dtype in NODE_TYPES.items()})


def _check_shape_of_trees(nodes: Trees) -> None:
    _require(nodes.tree_size.size > 0 and (nodes.tree_size > 0).all(), "a tree is missing")
    _require(nodes.tree_size < 2**31, "a tree is too large")
    bounds = starts(nodes.tree_size)
    _require(nodes.kind.size == bounds[-1], "kind has the wrong length")
    _require(nodes.kind <= MISSING_GOES_LEFT, "a kind is out of range")
    # A tree ends at the first node that brings its leaves to one more than its splits.
    steps = np.where(nodes.kind == LEAF, np.int8(-1), np.int8(1))
    _require(steps[bounds[1:] - 1] == -1, "a tree ends in a split")
    steps[bounds[1:] - 1] = 0
    open_splits = np.cumsum(steps, dtype=np.int32)
    _require(open_splits[bounds[1:] - 1] == 0, "a split lacks a child")
    _require(open_splits >= 0, "a node has no parent")
    _require(nodes.rows.size in (0, nodes.kind.size), "rows has the wrong length")
    _require(nodes.rows > 0, "a node has no rows")


def _check_splits(nodes: Trees, categorical: np.ndarray) -> None:
    n_splits = np.count_nonzero(nodes.kind)
    _require(nodes.feature.size == n_splits, "feature has the wrong length")
    _require(nodes.threshold.size == n_splits, "threshold has the wrong length")
    _require(nodes.gain.size in (0, n_splits), "gain has the wrong length")
    _require(nodes.feature < categorical.size, "a feature is out of range")
    _require(~np.isnan(nodes.threshold), "a threshold is not a number")
    _require(np.isfinite(nodes.gain) & (nodes.gain >= 0), "a gain is out of range")
    shape = (np.count_nonzero(categorical[nodes.feature]), SET_BYTES)
    _require(nodes.category_sets.shape == shape, "category_sets has the wrong shape")
    _require(nodes.category_sets[:, -1] < 0x80, "a set holds the code 255")


def _check_values(
    count: np.ndarray, classes: np.ndarray, value: np.ndarray, n_nodes: int, n_classes: int
) -> None:
    bounds = starts(count)
    lengths = (n_nodes, bounds[-1], bounds[-1]) if n_classes else (0, 0, n_nodes)
    _require((count.size, classes.size, value.size) == lengths, "the values have the wrong length")
    _require(np.isfinite(value), "a value is not finite")
    if not count.size:
        return
    _require(count > 0, "a node has no value")
    _require(classes < n_classes, "a class is out of range")
    ascending = classes[1:] > classes[:-1]
    ascending[bounds[1:-1] - 1] = True
    _require(ascending, "a node's classes are out of order")
    _require((value >= 0) & (value <= 1), "a class share is out of range")
    totals = np.add.reduceat(value, bounds[:-1])
    _require(np.abs(totals - 1) < 1e-6, "a node's class shares do not add up to 1")
