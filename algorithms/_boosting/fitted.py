"""A fitted booster: its predictions after any number of rounds, and its importances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms._boosting.binning import Bins, assign_bins
from algorithms._boosting.branches import as_branches
from algorithms._boosting.layout import FEATURE, SET, STRIP, Trees, aligned_zeros
from algorithms._boosting.traversal import add_trees, add_trees_by_row
from algorithms._kernels.jit import read_only
from algorithms._kernels.threads import map_spans, spans
from algorithms._objectives import inverse_link

_ROWS_PER_EXPLANATION = 20_000
_BOTH_SIGNS = np.array([[-1.0], [1.0]])
_FEW_ROWS = 4  # as in a request to a served model
_ROWS_PER_CALL = 2048  # their bins and scores stay in the cache from tree to tree


@dataclass(frozen=True)
class Booster:
    """Fitted trees, whose sum is a score.

    A number is `center + unit * score`, with the score's exponential under a log link. Classes
    have the scores' logistic or softmax.
    """

    n_classes: int
    bins: Bins
    trees: Trees
    base: np.ndarray  # each output's score before any tree
    center: float
    unit: float
    link: str = "identity"

    @property
    def n_features(self) -> int:
        return len(self.bins.edges)

    @property
    def n_rounds(self) -> int:
        return (len(self.trees.starts) - 1) // len(self.base)

    def truncated(self, n_rounds: int) -> "Booster":
        """The booster that a fit of `n_rounds` would have given."""
        trees, n_trees = self.trees, min(n_rounds, self.n_rounds) * len(self.base)
        n_splits = trees.starts[n_trees]
        n_sets = np.count_nonzero(trees.splits[:n_splits, SET] >= 0)
        lengths = n_trees + 1, n_splits, n_splits, n_sets, n_splits + n_trees, n_splits + n_trees
        return replace(self, trees=Trees(*(a[:n] for a, n in zip(trees, lengths, strict=True))))

    def predict(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        """(rows, classes) of probabilities, or (rows, 1) of numbers."""
        if len(X) > _FEW_ROWS or X.shape[1:] != (self.n_features,):
            return next(self.predict_stages(X, [self.n_rounds], threads))
        columns = np.empty((self.n_features, len(X)), np.uint8)
        assign_bins(read_only(X, np.float64), self.bins.edges, self.bins.categorical, columns, 0)
        scores = self.base[:, None].repeat(len(X), axis=1)
        add_trees_by_row(self.trees, columns, scores)
        return self._finish(scores)

    def predict_stages(
        self, X: np.ndarray, sizes: Sequence[int], threads: int = 1
    ) -> Iterator[np.ndarray]:
        """What `truncated(size).predict` gives for each of the ascending sizes, in one pass."""
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"X must have {self.n_features} columns; its shape is {X.shape}.")
        pieces = spans(len(X), _ROWS_PER_CALL, threads)
        started: dict[range, tuple[np.ndarray, np.ndarray]] = {}
        done, n_outputs = 0, len(self.base)
        for stage, size in enumerate(sizes, 1):
            out = np.empty((len(X), max(self.n_classes, 1)))
            start, stop = done * n_outputs, (done := min(size, self.n_rounds)) * n_outputs

            def advance(
                rows: range,
                start: int = start,
                stop: int = stop,
                out: np.ndarray = out,
                keep: bool = stage < len(sizes),
            ) -> None:
                columns, scores = (
                    started.pop(rows) if rows in started else self._start(X[rows.start : rows.stop])
                )
                add_trees(self.trees, start, stop, columns, scores, np.empty(STRIP, np.uint16))
                out[rows.start : rows.stop] = self._finish(scores[:, : len(rows)])
                if keep:
                    started[rows] = columns, scores

            map_spans(advance, pieces, threads)
            yield out

    def importances(self) -> np.ndarray:
        """Each feature's share of the splits' gains; all zero if nothing was split."""
        gains = np.bincount(self.trees.splits[:, FEATURE], self.trees.gains, self.n_features)
        return gains / (gains.sum() or 1.0)

    def shapley_values(self, X: np.ndarray, threads: int = 1) -> np.ndarray | None:
        """(rows, outputs, features + 1), the base value last; None for a booster of format 1.

        A row adds up to the number, to its logarithm under a log link, or to the classes' scores.
        """
        if not self.trees.covers.size:
            return None
        values = np.zeros((len(X), len(self.base), self.n_features + 1))
        values[..., -1] = self.base
        columns = self.bins.columns(X)[:, : len(X)]

        def explain(rows: range) -> None:
            own = slice(rows.start, rows.stop)
            for tree in range(len(self.trees.starts) - 1):
                branches, follows = as_branches(self.trees, tree, columns[:, own])
                output = tree % len(self.base)
                branches.add_shapley_values(follows, values[own, output : output + 1])

        map_spans(explain, spans(len(X), _ROWS_PER_EXPLANATION, threads), threads)
        if self.link == "log":
            values[..., -1] += np.log(self.unit)
        else:
            values *= self.unit
            values[..., -1] += self.center
        return values

    def _start(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = self.bins.columns(X)
        scores = aligned_zeros((len(self.base), columns.shape[1]), np.float64)
        scores += self.base[:, None]
        return columns, scores

    def _finish(self, scores: np.ndarray) -> np.ndarray:
        if not self.n_classes:
            return (self.center + self.unit * inverse_link(self.link, scores)).T
        if self.n_classes == 2:
            odds = np.exp(np.minimum(_BOTH_SIGNS * scores, 0))
            return (odds / (odds[0] + odds[1])).T
        odds = np.exp(scores - scores.max(axis=0))
        return (odds / sum(odds)).T  # numpy's own sum takes another order for a single row
