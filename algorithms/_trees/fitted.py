"""A fitted forest: an immutable value that predicts, explains and stores itself."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from algorithms._kernels.jit import read_only
from algorithms._tree_base.validation import check_integer
from algorithms._trees import prediction
from algorithms._trees.branches import add_tree_values, cut_trees
from algorithms._trees.export import outline_tree
from algorithms._trees.importances import importances, tree_gains
from algorithms._trees.junctions import Layout, Map, Payouts
from algorithms._trees.layout import Nodes, Trees, kept_types
from algorithms._trees.storage import FORMAT, in_batches, read_arrays, read_format_1, write_nodes

_UNLIMITED = 2**62
_HEADROOM = 2.0**32  # means above the largest float divided by this could overflow when added
# A layout takes three times its batch's memory. With more nodes than this it is made for each use,
# unless there are so few rows that making it would be most of the work.
KEPT_NODES, _FEW_ROWS = 1_500_000, 1000


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """Made by `grow_forest` or `Forest.from_arrays`.

    A *grid* is every pair of a depth and a size: the first `size` trees, cut at `depth`. Depths
    ascend, with None (as grown) last, and sizes ascend. Each cell equals, bit for bit, what a
    separate fit with that depth and size gives, for depths up to the one grown.

    The trees stay in the batches in which they grew, so that they are never in memory twice.
    """

    n_classes: int  # 0 for regression
    categorical: np.ndarray
    batches: tuple[Trees, ...]
    oob_shares: np.ndarray  # by tree, the share of rows left out; empty without bootstrap
    in_bag: np.ndarray | None = None  # (trees, bytes): a bit for each training row; not stored
    n_training_rows: int | None = None
    # By batch, where the splits' own gains were spared: their `tree_gains` as grown. Not stored.
    summed_gains: tuple[np.ndarray, ...] = ()

    def __post_init__(self) -> None:
        given: Any = self.batches
        if isinstance(given, Nodes):
            given = in_batches(read_format_1(given._asdict(), self.n_classes), self.categorical)
        types = kept_types(len(self.categorical)).values()
        batches = [Trees(*map(read_only, nodes, types)) for nodes in given]
        object.__setattr__(self, "batches", tuple(batches))
        object.__setattr__(self, "categorical", read_only(self.categorical, np.bool_))
        object.__setattr__(self, "oob_shares", read_only(self.oob_shares, np.float64))

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves out the cached layouts, and makes the arrays read-only again on arrival.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def n_trees(self) -> int:
        return sum(nodes.tree_size.size for nodes in self.batches)

    @property
    def depth(self) -> int:
        """The most splits on the way from a root to a leaf."""
        return max(self._layout(batch, False).depth for batch in range(len(self.batches)))

    @property
    def has_gains(self) -> bool:
        """False for a forest that was stored without its details."""
        whole = (nodes.gain.size == nodes.feature.size for nodes in self.batches)
        return bool(self.summed_gains) or all(whole)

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

    def predict_training_grid(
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
        if not self.has_gains:
            raise ValueError("This forest was stored without its gains.")
        levels, counts = self._grid(depths, sizes)
        gains = (tree_gains(nodes, self.n_features, levels.tolist()) for nodes in self.batches)
        if not self.summed_gains:
            return importances(gains, counts)
        if (next(gains) != self.summed_gains[0]).any():  # the first batch keeps its details
            raise ValueError("This forest does not hold the details for a smaller depth.")
        return importances(self.summed_gains, counts).repeat(len(levels), axis=0)

    def shapley_values(
        self, X: np.ndarray, depth: int | None, size: int, voting: str = "soft", threads: int = 1
    ) -> np.ndarray | None:
        """(rows, outputs, features + 1) of one cell of the grid, the base value last.

        Two classes have one output, the second's share. None if the nodes' rows were not stored.
        """
        if not all(nodes.rows.size for nodes in self.batches):
            return None
        outputs = slice(1, 2) if self.n_classes == 2 else slice(None)
        values = np.zeros(
            (len(X), 1 if self.n_classes == 2 else self.n_outputs, self.n_features + 1)
        )
        layouts = (self._layout(batch, False) for batch in range(len(self.batches)))
        hard = is_hard_voting(voting) and self.n_classes > 0
        trees = chain.from_iterable(
            cut_trees(layout, depth, self.n_outputs, hard) for layout in layouts
        )
        for tree in islice(trees, size):
            add_tree_values(tree, X, outputs, values, threads)
        return values * (1.0 if hard else self._scale) / size

    def export_tree(self, tree: int = 0, max_depth: int | None = 3) -> dict[str, Any]:
        """The top of one tree as nested dictionaries that JSON can hold.

        Each node has `rows` and `value`. A split adds `feature`, `missing_left`, `left`, `right`,
        and `categories` or `threshold`. A threshold of None sends all present values left.
        """
        if check_integer("tree", tree, 0) >= self.n_trees:
            raise ValueError(f"tree must be below {self.n_trees}; got {tree}.")
        if max_depth is not None:
            check_integer("max_depth", max_depth, 0)
        batch = 0
        while tree >= self.batches[batch].tree_size.size:
            batch, tree = batch + 1, tree - self.batches[batch].tree_size.size
        if not _has_details(self.batches[batch]):
            raise ValueError("This forest does not hold the details of that tree.")
        layout = self._layout(batch, False)
        return outline_tree(layout, self.categorical, self.n_classes, tree, max_depth)

    def to_arrays(self, details: bool = False) -> Iterator[tuple[str, np.ndarray]]:
        """The stored form, which docs/trees.md defines, one named array at a time."""
        if details and not all(map(_has_details, self.batches)):
            raise ValueError("This forest does not hold the details of all its trees.")
        yield "format", np.array(FORMAT, np.int64)
        yield "n_classes", np.array(self.n_classes, np.int64)
        yield "categorical", self.categorical
        yield "oob_shares", self.oob_shares
        yield from write_nodes(self.batches, details)

    @classmethod
    def from_arrays(cls, mapping: Mapping[str, np.ndarray]) -> "Forest":
        """Raises ValueError unless the arrays describe a whole forest. It keeps them, uncopied."""
        n_classes, categorical, nodes, oob_shares = read_arrays(mapping)
        return cls(n_classes, categorical, in_batches(nodes, categorical), oob_shares)

    @cached_property
    def _scale(self) -> float:
        """What the values are divided by while they are added."""
        arrays = [each for nodes in self.batches for each in (nodes.leaf_value, nodes.inner_value)]
        largest = max(max(each.max(initial=0), -each.min(initial=0)) for each in arrays)
        return _HEADROOM if largest > np.finfo(float).max / _HEADROOM else 1.0

    @cached_property
    def _layouts(self) -> dict[int, Layout]:
        return {}

    def _layout(self, batch: int, keep: bool) -> Layout:
        layout = self._layouts.get(batch) or Layout(
            self.batches[batch], self.categorical, self.n_outputs, self._scale
        )
        if keep:
            self._layouts[batch] = layout
        return layout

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
        levels, counts = self._grid(depths, sizes)
        threads = check_integer("threads", threads, 1)
        n_nodes = sum(nodes.kind.size for nodes in self.batches)
        keep = n_nodes <= KEPT_NODES or len(X) <= _FEW_ROWS

        def laid_out() -> Iterator[tuple[Map, Payouts]]:
            for batch, nodes in enumerate(self.batches):
                layout = self._layout(batch, keep)
                if levels[0] < layout.depth and not nodes.inner_value.size:
                    raise ValueError("This forest does not hold the details for a smaller depth.")
                yield layout.map, layout.hard if hard else layout.soft

        if keep and threads > 1:  # once, and not in every thread
            list(laid_out())
        means = prediction.average(laid_out, X, in_bag, levels, counts, self.n_outputs, threads)
        return means if self._scale == 1 else means * self._scale

    def _grid(
        self, depths: Sequence[int | None], sizes: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        levels = [
            _UNLIMITED if depth is None else min(check_integer("depth", depth, 0), _UNLIMITED)
            for depth in depths
        ]
        counts = [check_integer("size", size, 1) for size in sizes]
        for name, axis in ("depths", levels), ("sizes", counts):
            if not axis or any(first > second for first, second in pairwise(axis)):
                raise ValueError(f"{name} must be an ascending list with at least one entry.")
        if counts[-1] > self.n_trees:
            raise ValueError(f"The forest has {self.n_trees} trees; {counts[-1]} were asked for.")
        return np.array(levels, np.int64), np.array(counts, np.int64)


def _has_details(nodes: Trees) -> bool:
    return nodes.rows.size > 0 and nodes.gain.size == nodes.feature.size


def is_hard_voting(voting: str) -> bool:
    """Return whether `voting` is "hard", or raise ValueError if it is no way to vote."""
    if voting not in ("soft", "hard"):
        raise ValueError(f"voting must be 'soft' or 'hard'; got {voting!r}.")
    return voting == "hard"
