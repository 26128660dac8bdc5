"""Ranking each column once, for all the trees of a fit.

A value's *rank* is the number of distinct smaller values in its column. Missing values share the
column's *missing rank*, which is above every other. In a category column the rank is the code.

A value's *key* is an unsigned integer of the same order, the largest for a missing value. Keys are
radix-sorted, over only the bits in which they differ; whole numbers need a pass or two.
"""

from typing import NamedTuple

import numpy as np

from algorithms._kernels.instructions import count_bits, plain_loop
from algorithms._kernels.jit import kernel, signed, step, unsigned
from algorithms._kernels.threads import map_spans, spans
from algorithms._trees.layout import MISSING_CATEGORY, Ranks, Routes

_CELLS_AT_ONCE = 1 << 22  # bounds the temporary copy
_DIGIT_BITS = 11
_SIGN = np.uint64(1 << 63)
_INFINITY = np.float64(np.inf).view(np.uint64)
_MISSING_KEY = np.uint64(2**64 - 1)


class _Sort(NamedTuple):
    """Working memory. Each pass moves keys and rows from one half to the other."""

    keys: np.ndarray  # (2, rows)
    rows: np.ndarray  # (2, rows)
    places: np.ndarray  # by digit


def rank_columns(X: np.ndarray, categorical: np.ndarray, routes: Routes, threads: int) -> Ranks:
    """Return the ranks of every column."""
    n_rows, n_features = X.shape
    # A column is written to one of the two tables. Pages never written take no memory.
    ranks = Ranks(
        narrow=np.empty((n_features, n_rows), np.uint16),
        wide=np.empty((n_features, n_rows), np.uint32),
        is_narrow=np.empty(n_features, bool),
        is_complete=np.empty(n_features, bool),
        missing_rank=np.empty(n_features, np.int64),
    )
    n_digits = 1 << min(_DIGIT_BITS, n_rows.bit_length())

    def rank_span(span: range) -> None:
        bits = X[:, span.start : span.stop].T.copy().view(np.uint64)
        halves = (2, n_rows)
        work = _Sort(
            np.empty(halves, np.uint64), np.empty(halves, np.uint32), np.empty(n_digits, np.uint32)
        )
        assign_ranks(bits, span.start, routes.narrow_ranks, work, ranks)

    map_spans(rank_span, spans(n_features, _CELLS_AT_ONCE // n_rows, threads), threads)
    for feature in np.flatnonzero(categorical).tolist():
        ranks.narrow[feature] = _category_codes(X[:, feature], feature)
        ranks.is_narrow[feature], ranks.is_complete[feature] = True, False
        ranks.missing_rank[feature] = MISSING_CATEGORY
    return ranks


def _category_codes(column: np.ndarray, feature: int) -> np.ndarray:
    missing = np.isnan(column)
    valid = missing | ((column >= 0) & (column < MISSING_CATEGORY) & (column == np.floor(column)))
    if not valid.all():
        raise ValueError(
            f"Category column {feature} holds {column[~valid][0]:g}; its values must be "
            f"whole numbers from 0 to {MISSING_CATEGORY - 1}, or NaN."
        )
    return np.where(missing, MISSING_CATEGORY, column)


@kernel
def assign_ranks(
    bits: np.ndarray, first: int, narrow_ranks: int, work: _Sort, ranks: Ranks
) -> None:
    """Rank the features from `first` on. A row of `bits` is a column's floats, read as integers."""
    for column in range(bits.shape[0]):
        feature, half = first + column, _sort_keys(bits[column], work)
        keys, rows = work.keys[half], work.rows[half]
        is_complete = keys[keys.size - 1] != _MISSING_KEY
        n_present = signed(is_complete)
        for i in range(1, keys.size):
            plain_loop()
            n_present += keys[i] != keys[i - 1]
        is_narrow = n_present < narrow_ranks
        ranks.missing_rank[feature] = n_present
        ranks.is_narrow[feature], ranks.is_complete[feature] = is_narrow, is_complete

        rank, previous = 0, keys[0]
        for i in range(keys.size):
            plain_loop()
            rank, previous = rank + (keys[i] != previous), keys[i]
            if is_narrow:
                ranks.narrow[feature, rows[i]] = rank
            else:
                ranks.wide[feature, rows[i]] = rank


@step
def _sort_keys(bits: np.ndarray, work: _Sort) -> int:
    """Returns the half of `work` that holds the keys in order, and their rows."""
    differing = unsigned(0)
    for row in range(bits.size):
        plain_loop()
        size = bits[row] & ~_SIGN
        key = _SIGN - size if bits[row] & _SIGN else _SIGN + size  # the same for 0 and -0
        work.keys[0, row], work.rows[0, row] = _MISSING_KEY if size > _INFINITY else key, row
        differing |= work.keys[0, row] ^ work.keys[0, 0]

    half, places, digit = 0, work.places, unsigned(work.places.size - 1)
    while differing:
        shift = unsigned(count_bits(~differing & (differing - unsigned(1))))  # its lowest set bit
        differing &= ~(digit << shift)
        keys, rows = work.keys[half], work.rows[half]
        half = 1 - half
        for place in range(places.size):
            places[place] = 0
        for i in range(keys.size):
            plain_loop()
            places[keys[i] >> shift & digit] += 1
        filled = 0
        for place in range(places.size):
            plain_loop()
            places[place], filled = filled, filled + places[place]
        for i in range(keys.size):
            plain_loop()
            place = places[keys[i] >> shift & digit]
            places[keys[i] >> shift & digit] = place + 1
            work.keys[half, place], work.rows[half, place] = keys[i], rows[i]
    return half
