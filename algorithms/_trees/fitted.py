"""A fitted forest: an immutable value that predicts, explains and stores itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from algorithms._kernels.jit import read_only
from algorithms._trees import prediction
from algorithms._trees.importances import importances
from algorithms._trees.layout import NODE_TYPES, Nodes
from algorithms._trees.outlines import outline_tree
from algorithms._trees.settings import is_hard_voting, whole_number
from algorithms._trees.storage import FORMAT, read_arrays
from algorithms._trees.traversal import Map, Payouts

_UNLIMITED = 2**62


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """Made by `grow_forest` or `Forest.from_arrays`.

    A *grid* is every pair of a depth and a size: the first `size` trees, cut at `depth`. Depths
    ascend, with None (as grown) last, and sizes ascend. Each cell equals, bit for bit, what a
    separate fit with that depth and size gives, for depths up to the one grown.
    """

    n_classes: int  # 0 for regression
    categorical: np.ndarray
    nodes: Nodes
    oob_shares: np.ndarray  # by tree, the share of rows left out; empty without bootstrap
    in_bag: np.ndarray | None = None  # (trees, bytes): a bit for each training row; not stored
    n_training_rows: int | None = None

    def __post_init__(self) -> None:
        nodes = Nodes(**{n: read_only(getattr(self.nodes, n), t) for n, t in NODE_TYPES.items()})
        object.__setattr__(self, "nodes", nodes)
        object.__setattr__(self, "categorical", read_only(self.categorical, np.bool_))
        object.__setattr__(self, "oob_shares", read_only(self.oob_shares, np.float64))

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves out the cached layouts, and makes the arrays read-only again on arrival.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @property
    def n_trees(self) -> int:
        return self.nodes.tree_size.size

    @property
    def n_features(self) -> int:
        return self.categorical.size

    @property
    def n_outputs(self) -> int:
        return max(self.n_classes, 1)

    def predict(self, X: np.ndarray, *, voting: str = "soft", threads: int = 1) -> np.ndarray:
        """(rows, outputs): class shares, vote shares, or for regression the mean."""
        return self.predict_grid(X, [None], [self.n_trees], voting=voting, threads=threads)[0, 0]

    def predict_grid(
        self,
        X: np.ndarray,
        depths: Sequence[int | None],
        sizes: Sequence[int],
        *,
        voting: str = "soft",
        threads: int = 1,
    ) -> np.ndarray:
        """(depths, sizes, rows, outputs), in one pass through the trees."""
        return self._average(X, None, depths, sizes, voting, threads)[0]

    def training_grid(
        self,
        X: np.ndarray,
        depths: Sequence[int | None],
        sizes: Sequence[int],
        *,
        voting: str = "soft",
        threads: int = 1,
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """`predict_grid` of the training rows, by all trees and by those that left each row out.

        The second is NaN for a row that no tree left out, and None without bootstrap.
        """
        if self.oob_shares.size and self.in_bag is None:
            raise ValueError("A stored forest does not record which rows each tree was grown on.")
        if self.n_training_rows not in (None, len(X)):
            raise ValueError(f"X has {len(X)} rows; the forest grew on {self.n_training_rows}.")
        means = self._average(X, self.in_bag, depths, sizes, voting, threads)
        return means[0], None if self.in_bag is None else means[1]

    def importances_grid(self, depths: Sequence[int | None], sizes: Sequence[int]) -> np.ndarray:
        """(depths, sizes, features): shares of the impurity decrease; zeros if there is none."""
        return importances(self.nodes, self.n_features, *self._grid(depths, sizes))

    def outline(self, tree: int = 0, max_depth: int | None = 3) -> dict[str, Any]:
        """The top of one tree as nested dictionaries that JSON can hold.

        Each node has `rows` and `value`. A split adds `feature`, `missing_left`, `left`, `right`,
        and `categories` or `threshold`. A threshold of None sends all present values left.
        """
        if whole_number("tree", tree, 0) >= self.n_trees:
            raise ValueError(f"tree must be below {self.n_trees}; got {tree}.")
        if max_depth is not None:
            whole_number("max_depth", max_depth, 0)
        return outline_tree(self.nodes, self.categorical, self.n_outputs, tree, max_depth)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The stored form, which docs/trees.md defines."""
        return {
            "format": np.array(FORMAT, np.int64),
            "n_classes": np.array(self.n_classes, np.int64),
            "categorical": self.categorical,
            "oob_shares": self.oob_shares,
            **self.nodes._asdict(),
        }

    @classmethod
    def from_arrays(cls, mapping: Mapping[str, np.ndarray]) -> "Forest":
        """Raises ValueError unless the arrays describe a whole forest."""
        return cls(*read_arrays(mapping))

    @cached_property
    def _map(self) -> Map:
        return prediction.build_map(self.nodes, self.categorical)

    @cached_property
    def _soft_payouts(self) -> tuple[Payouts, float]:
        return prediction.soft_payouts(self.nodes, self.n_outputs)

    @cached_property
    def _hard_payouts(self) -> Payouts:
        return prediction.hard_payouts(self.nodes)

    def _average(
        self,
        X: np.ndarray,
        in_bag: np.ndarray | None,
        depths: Sequence[int | None],
        sizes: Sequence[int],
        voting: str,
        threads: int,
    ) -> np.ndarray:
        X = read_only(X, np.float64)
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"X must have {self.n_features} columns; its shape is {X.shape}.")
        hard = is_hard_voting(voting) and self.n_classes > 0
        payouts, scale = (self._hard_payouts, 1.0) if hard else self._soft_payouts
        levels, counts = self._grid(depths, sizes)
        threads = whole_number("threads", threads, 1)
        means = prediction.average(
            self._map, payouts, X, in_bag, levels, counts, self.n_outputs, threads
        )
        return means if scale == 1 else means * scale

    def _grid(
        self, depths: Sequence[int | None], sizes: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        levels = [
            _UNLIMITED if depth is None else min(whole_number("depth", depth, 0), _UNLIMITED)
            for depth in depths
        ]
        counts = [whole_number("size", size, 1) for size in sizes]
        for name, axis in ("depths", levels), ("sizes", counts):
            if not axis or any(first > second for first, second in pairwise(axis)):
                raise ValueError(f"{name} must be an ascending list with at least one entry.")
        if counts[-1] > self.n_trees:
            raise ValueError(f"The forest has {self.n_trees} trees; {counts[-1]} were asked for.")
        return np.array(levels, np.int64), np.array(counts, np.int64)
