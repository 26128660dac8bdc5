"""A forest's trees in the form that Shapley values are computed on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from algorithms._kernels.threads import map_spans, spans
from algorithms._tree_base.shapley import Branches
from algorithms._trees.junctions import MISSING_LEFT, ON_CATEGORIES, Layout, Payouts
from algorithms._trees.layout import LEAF, MISSING_CATEGORY

_CELLS_PER_CALL = 8_000_000  # nodes x rows


@dataclass(frozen=True)
class CutTree:
    """A tree down to some depth. After the root, each split's two sides follow in turn."""

    branches: Branches
    tests: np.ndarray  # by split, as in junctions.py
    thresholds: np.ndarray
    category_sets: np.ndarray

    def follows(self, X: np.ndarray) -> np.ndarray:
        """Whether each row meets the condition that leads to each node, as (nodes, rows)."""
        values = X.T[self.tests >> 2]
        goes_left = values <= self.thresholds[:, None]
        on_categories = self.tests & ON_CATEGORIES > 0
        codes = values[on_categories]
        codes = np.where((codes >= 0) & (codes < MISSING_CATEGORY), codes, MISSING_CATEGORY).astype(
            int
        )
        sets = self.thresholds[on_categories, None].astype(int)
        goes_left[on_categories] = self.category_sets[sets, codes >> 3] >> (codes & 7) & 1
        goes_left = np.where(np.isnan(values), self.tests[:, None] & MISSING_LEFT > 0, goes_left)
        follows = np.ones((2 * len(values) + 1, len(X)), bool)
        follows[1::2], follows[2::2] = goes_left, ~goes_left
        return follows


def cut_trees(layout: Layout, depth: int | None, n_outputs: int, hard: bool) -> Iterator[CutTree]:
    """Yield each tree of a batch, cut at `depth`."""
    junctions, is_split = layout.map, layout.nodes.kind != LEAF
    for root in junctions.tree_start[:-1]:
        levels, splits = [np.array([root])], [np.zeros(0, np.int64)]
        while len(levels[-1]) and (depth is None or len(levels) <= depth):
            splits.append(levels[-1][is_split[levels[-1]]])
            rights = root + junctions.halves[4 * splits[-1] + 2] // 2
            levels.append(np.column_stack([splits[-1] + 1, rights]).ravel())
        nodes, inner = np.concatenate(levels), np.concatenate(splits)
        is_inner, tests = np.isin(nodes, inner), junctions.halves[4 * inner + 3].astype(np.int64)
        values = (
            _values(layout.hard if hard else layout.soft, nodes, n_outputs) * ~is_inner[:, None]
        )
        branches = Branches(
            parents=np.append(0, np.flatnonzero(is_inner).repeat(2)),
            features=np.append(0, (tests >> 2).repeat(2)),
            covers=layout.nodes.rows[nodes].astype(float),
            values=values,
        )
        yield CutTree(branches, tests, junctions.words[2 * inner], junctions.category_sets)


def add_tree_values(
    tree: CutTree, X: np.ndarray, outputs: slice, out: np.ndarray, threads: int
) -> None:
    """Add the tree's Shapley values for these outputs to `out`."""
    branches = replace(tree.branches, values=tree.branches.values[:, outputs])

    def explain(rows: range) -> None:
        own = slice(rows.start, rows.stop)
        branches.add_shapley_values(tree.follows(X[own]), out[own])

    map_spans(explain, spans(len(X), _CELLS_PER_CALL // len(branches.parents), threads), threads)


def _values(payouts: Payouts, nodes: np.ndarray, n_outputs: int) -> np.ndarray:
    if not payouts.ranges.size:
        return payouts.value.reshape(-1, n_outputs)[nodes]
    starts, stops = payouts.ranges.reshape(-1, 2)[nodes].astype(np.int64).T
    owners = np.arange(len(nodes)).repeat(stops - starts)
    entries = starts[owners] + np.arange(len(owners)) - np.searchsorted(owners, owners)
    values = np.zeros((len(nodes), n_outputs))
    values[owners, payouts.output[entries]] = payouts.value[entries]
    return values
