"""A booster as plain arrays, checked when read so that the kernels can trust every index."""

from collections.abc import Mapping

import numpy as np

from algorithms._boosting.binning import Bins
from algorithms._boosting.fitted import Booster
from algorithms._boosting.layout import BINS, MOST_LEAVES, SET, SET_WORDS, Trees

FORMAT = 2
_ARRAYS = {  # the type and the number of dimensions
    "format": (np.int64, 0),
    "n_classes": (np.int64, 0),
    "center": (np.float64, 0),
    "unit": (np.float64, 0),
    "base": (np.float64, 1),
    "edges": (np.float64, 2),
    "categorical": (np.bool_, 1),
    "starts": (np.int64, 1),
    "splits": (np.int32, 2),
    "gains": (np.float64, 1),
    "sets": (np.uint16, 2),
    "values": (np.float64, 1),
    "covers": (np.float32, 1),
    "log_link": (np.bool_, 0),
}
_ADDED_IN_FORMAT_2 = {"covers": np.zeros(0, np.float32), "log_link": np.array(False)}


def to_arrays(booster: Booster) -> dict[str, np.ndarray]:
    """Return the stored form, which docs/formats.md defines."""
    parts = {
        "format": FORMAT,
        "log_link": booster.link == "log",
        **vars(booster),
        **vars(booster.bins),
        **booster.trees._asdict(),
    }
    return {name: np.asarray(parts[name], dtype) for name, (dtype, _) in _ARRAYS.items()}


def from_arrays(stored: Mapping[str, np.ndarray]) -> Booster:
    """Raises ValueError if the arrays are damaged, or of a later format."""
    if not 1 <= (version := int(_read(stored, "format"))) <= FORMAT:
        raise ValueError(
            f"The stored booster has format {version}; this release reads 1 to {FORMAT}."
        )
    if version == 1:
        stored = {**stored, **_ADDED_IN_FORMAT_2}
    arrays = {name: _read(stored, name) for name in _ARRAYS}
    for name in "center", "unit", "base", "gains", "values", "covers":
        _require(np.isfinite(arrays[name]), f"{name} is not finite")
    n_classes, base = int(arrays["n_classes"]), arrays["base"]
    _require(n_classes >= 0, "n_classes is out of range")
    _require(base.size == (n_classes if n_classes > 2 else 1), "base has the wrong length")
    bins = Bins(arrays["edges"], arrays["categorical"])
    _require(bins.categorical.size > 0, "it has no features")
    _require(bins.edges.shape == (bins.categorical.size, BINS), "edges has the wrong shape")
    _require(bins.edges[:, :-1] <= bins.edges[:, 1:], "the edges are out of order")
    _require(bins.highest < BINS, "a feature has too many bins")
    trees = Trees(*(arrays[name] for name in Trees._fields))
    _check_trees(trees, len(bins.edges), base.size)
    link = "log" if arrays["log_link"] else "identity"
    return Booster(
        n_classes, bins, trees, base, float(arrays["center"]), float(arrays["unit"]), link
    )


def _require(holds: bool | np.bool_ | np.ndarray, fault: str) -> None:
    if not np.all(holds):
        raise ValueError(f"The stored booster is damaged: {fault}.")


def _read(stored: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    _require(name in stored, f"{name} is missing")
    array, (dtype, dimensions) = np.asarray(stored[name]), _ARRAYS[name]
    _require(np.can_cast(array.dtype, dtype, "equiv"), f"{name} is not {np.dtype(dtype)}")
    _require(array.ndim == dimensions, f"{name} has the wrong shape")
    return np.array(array != 0 if dtype is np.bool_ else array, dtype, order="C")


def _check_trees(trees: Trees, n_features: int, n_outputs: int) -> None:
    starts, sizes, n_splits = trees.starts, np.diff(trees.starts), len(trees.splits)
    _require(sizes.size > 0 and sizes.size % n_outputs == 0, "a tree is missing")
    _require(starts[0] == 0 and starts[-1] == n_splits, "starts does not cover the splits")
    _require((sizes >= 0) & (sizes < MOST_LEAVES), "a tree's size is out of range")
    _require(trees.splits.shape[1] == 5, "splits has the wrong shape")
    _require(trees.gains.size == n_splits, "gains has the wrong length")
    _require(trees.values.size == n_splits + sizes.size, "values has the wrong length")
    _require(trees.covers.size in (0, trees.values.size), "covers has the wrong length")
    _require(trees.covers > 0, "a leaf covers nothing")
    position = np.arange(n_splits) - np.repeat(starts[:-1], sizes)
    limits = {"leaf": position + 1, "feature": n_features, "threshold": BINS, "direction": 2}
    for (name, limit), column in zip(limits.items(), trees.splits.T[:SET], strict=True):
        _require((column >= 0) & (column < limit), f"a split's {name} is out of range")
    used = trees.splits[trees.splits[:, SET] != -1, SET]
    _require(trees.sets.shape == (used.size, SET_WORDS), "sets has the wrong shape")
    _require(used == np.arange(used.size), "a split's set is out of place")
