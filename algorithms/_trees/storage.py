"""Checking stored arrays, so that the kernels can trust every index in them."""

from collections.abc import Mapping

import numpy as np

from algorithms._trees.layout import LEAF, MOST_CLASSES, NODE_TYPES, PER_NODE, SET_BYTES, Nodes
from algorithms._trees.prediction import category_splits, positions_in_tree, starts

FORMAT = 1
_TYPES = {
    "format": np.int64,
    "n_classes": np.int64,
    "categorical": np.bool_,
    "oob_shares": np.float64,
    **NODE_TYPES,
}
_DIMENSIONS = {"format": 0, "n_classes": 0, "category_sets": 2}  # the others have one


def read_arrays(stored: Mapping[str, np.ndarray]) -> tuple[int, np.ndarray, Nodes, np.ndarray]:
    """Checked copies of `n_classes`, `categorical`, the nodes and `oob_shares`."""
    version = int(_read(stored, "format"))
    if version != FORMAT:
        raise ValueError(f"The stored forest has format {version}; this release reads {FORMAT}.")
    n_classes, categorical = int(_read(stored, "n_classes")), _read(stored, "categorical")
    nodes = Nodes(**{name: _read(stored, name) for name in NODE_TYPES})
    oob_shares = _read(stored, "oob_shares")

    _require(0 <= n_classes <= MOST_CLASSES, "n_classes is out of range")
    _require(categorical.size > 0, "it has no features")
    _check_shape_of_trees(nodes)
    _check_splits(nodes, categorical)
    _check_values(nodes, n_classes)
    _require(oob_shares.size in (0, nodes.tree_size.size), "oob_shares has the wrong length")
    _require((oob_shares >= 0) & (oob_shares <= 1), "oob_shares is out of range")
    return n_classes, categorical, nodes, oob_shares


def _require(holds: bool | np.bool_ | np.ndarray, fault: str) -> None:
    if not np.all(holds):
        raise ValueError(f"The stored forest is damaged: {fault}.")


def _read(stored: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    _require(name in stored, f"{name} is missing")
    array, dtype = np.asarray(stored[name]), _TYPES[name]
    _require(np.can_cast(array.dtype, dtype, "equiv"), f"{name} is not {np.dtype(dtype)}")
    _require(array.ndim == _DIMENSIONS.get(name, 1), f"{name} has the wrong shape")
    if array.dtype == bool:
        _require(array.view(np.uint8) <= 1, f"{name} is neither true nor false")
    return np.array(array, dtype, order="C")


def _check_shape_of_trees(nodes: Nodes) -> None:
    _require(nodes.tree_size.size > 0 and (nodes.tree_size > 0).all(), "a tree is missing")
    bounds = starts(nodes.tree_size)
    for name in PER_NODE:
        _require(getattr(nodes, name).size == bounds[-1], f"{name} has the wrong length")

    leaf = nodes.feature == LEAF
    _require(nodes.right[leaf] == LEAF, "a leaf has a child")
    splits = np.flatnonzero(~leaf)
    position, right = positions_in_tree(nodes.tree_size)[splits], nodes.right[splits]
    size = np.repeat(nodes.tree_size, nodes.tree_size)[splits]
    _require((position + 1 < right) & (right < size), "a child is out of place")
    reached = np.concatenate([bounds[:-1], splits + 1, splits - position + right])
    _require(np.bincount(reached, minlength=leaf.size) == 1, "a node has no parent, or several")


def _check_splits(nodes: Nodes, categorical: np.ndarray) -> None:
    feature = nodes.feature
    _require((feature >= LEAF) & (feature < categorical.size), "a feature is out of range")
    _require(~np.isnan(nodes.threshold), "a threshold is not a number")
    _require(np.isfinite(nodes.gain) & (nodes.gain >= 0), "a gain is out of range")
    _require(nodes.rows > 0, "a node has no rows")
    shape = (category_splits(nodes, categorical).size, SET_BYTES)
    _require(nodes.category_sets.shape == shape, "category_sets has the wrong shape")
    _require(nodes.category_sets[:, -1] < 0x80, "a set holds the code 255")


def _check_values(nodes: Nodes, n_classes: int) -> None:
    _require(nodes.value_count > 0, "a node has no value")
    bounds, output = starts(nodes.value_count), nodes.value_output
    _require(nodes.value.size == output.size == bounds[-1], "the values have the wrong length")
    _require((output >= 0) & (output < max(n_classes, 1)), "value_output is out of range")
    ascending = np.diff(output) > 0
    ascending[bounds[1:-1] - 1] = True
    _require(ascending, "a node's outputs are out of order")
    _require(np.isfinite(nodes.value), "a value is not finite")
    if n_classes:
        _require((nodes.value >= 0) & (nodes.value <= 1), "a class share is out of range")
        totals = np.add.reduceat(nodes.value, bounds[:-1])
        _require(np.abs(totals - 1) < 1e-6, "a node's class shares do not add up to 1")
