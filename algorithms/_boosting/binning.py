"""Choosing each feature's bins, and turning values into bins."""

from dataclasses import dataclass

import numpy as np

from algorithms._boosting.layout import BINS, STRIP, aligned_zeros, padded
from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import kernel, read_only, unsigned
from algorithms._kernels.threads import map_spans, spans
from algorithms._tree_base.validation import MAX_CATEGORIES

_SAMPLE = 200_000  # rows from which the edges of numbers are found
_VALUES_PER_CALL = 250_000


@dataclass(frozen=True)
class Bins:
    """A number's bin is 1 more than the count of edges below it.

    The edges of a categorical feature are its codes, and any other code counts as missing.
    """

    edges: np.ndarray  # float64 (features, BINS), ascending and filled up with infinity
    categorical: np.ndarray

    @property
    def highest(self) -> np.ndarray:
        """Each feature's highest bin."""
        return (self.edges < np.inf).sum(axis=1) + ~self.categorical

    def columns(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        """The bins of `X` as (features, padded rows)."""
        out = aligned_zeros((X.shape[1], padded(len(X))), np.uint8)

        def fill(rows: range) -> None:
            part = read_only(X[rows.start : rows.stop], np.float64)
            assign_bins(part, self.edges, self.categorical, out, rows.start)

        pieces = spans(len(X), _VALUES_PER_CALL // X.shape[1], 1)
        map_spans(fill, pieces, threads)
        return out


def learn_bins(X: np.ndarray, categorical: np.ndarray) -> Bins:
    """Return bins of about equal counts for each number, and one for each category."""
    edges = np.full((X.shape[1], BINS), np.inf)
    sample: slice | np.ndarray = slice(None)
    if len(X) > _SAMPLE:  # one row at random from each of as many stretches
        bounds = np.arange(_SAMPLE + 1) * len(X) // _SAMPLE
        sample = np.random.default_rng(0).integers(bounds[:-1], bounds[1:])
    counts = np.empty(min(len(X), _SAMPLE), np.int64)
    for feature, is_category in enumerate(categorical):
        if is_category:
            codes = np.unique(X[:, feature])
            codes = codes[np.isfinite(codes) & (codes >= 0)]
            if codes.size > MAX_CATEGORIES:
                raise ValueError(
                    f"Feature {feature} has {codes.size:,} categories, and a tree takes at most "
                    f"{MAX_CATEGORIES}. Pool the rare ones, or leave the column out."
                )
            edges[feature, : codes.size] = codes
        else:
            values = X[sample, feature].astype(np.float64)
            values.sort()
            find_edges(values, counts, edges[feature])
    return Bins(edges, categorical)


@kernel
def find_edges(values: np.ndarray, counts: np.ndarray, edges: np.ndarray) -> None:
    """Cut sorted values, which are overwritten, into bins of about equal counts.

    A value that would fill a bin gets its own, and the others share the remaining bins.
    """
    distinct = rows = 0
    for value in values:
        if value != value:
            break
        if distinct == 0 or value != values[distinct - 1]:
            values[distinct], counts[distinct] = value, 0
            distinct += 1
        counts[distinct - 1] += 1
        rows += 1
    heavy, bins = rows / (BINS - 1), BINS - 1
    for i in range(distinct):
        if counts[i] >= heavy:
            rows, bins = rows - counts[i], bins - 1
    n_edges = held = 0
    for i in range(distinct - 1):
        held += counts[i]
        is_heavy = counts[i] >= heavy
        room = BINS - 2 - n_edges
        is_full = is_heavy or counts[i + 1] >= heavy or held * bins >= rows
        if room and (is_full or distinct - 1 - i <= room):
            middle = values[i] / 2 + values[i + 1] / 2
            edges[n_edges] = middle if middle < values[i + 1] else values[i]
            n_edges += 1
            if not is_heavy:
                rows, bins = rows - held, bins - 1
            held = 0


@kernel
def assign_bins(
    X: np.ndarray, edges: np.ndarray, categorical: np.ndarray, out: np.ndarray, first: int
) -> None:
    """Write the bins of `X` to `out[:, first:]`."""
    for start in range(0, len(X), STRIP):
        for feature in range(X.shape[1]):
            own, column = edges[feature], out[feature, first:]
            is_short, is_number = own[15] == np.inf, not categorical[feature]
            for row in range(unsigned(start), unsigned(min(start + STRIP, len(X)))):
                plain_loop()
                value, below = X[row, feature], 0
                if not is_short:
                    for power in range(4):
                        further = below + (128 >> power)
                        below = choose(own[unsigned(further - 1)] < value, further, below)
                for power in range(4):
                    further = below + (8 >> power)
                    below = choose(own[unsigned(further - 1)] < value, further, below)
                known = value == (value if is_number else own[unsigned(below)])
                column[row] = choose(known & (is_number | (value < np.inf)), below + 1, 0)
