"""Turning a node's ranks in a numeric feature into bins, without sorting.

A *key* is a row's rank in the whole column. Bins keep the keys' order and their ties exactly, but
are few: about as many as the node has rows. Some may be empty. There are two routes:

direct    the keys lie close together, so the bin is the key less the lowest key.
bitmap    the bin is the number of distinct smaller keys, found by counting bits.
"""

import numpy as np

from algorithms._kernels.instructions import choose, count_bits, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._trees.layout import Routes, Scratch


@step
def gather_keys(column: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> tuple[int, int]:
    """Copy the rows' ranks to `keys`, and return the lowest and the highest."""
    low = high = signed(column[rows[0]])
    for i in range(rows.size):
        plain_loop()
        key = signed(column[rows[i]])
        keys[i] = key
        low, high = choose(key < low, key, low), choose(key > high, key, high)
    return signed(low), signed(high)


@step
def is_direct(routes: Routes, n_rows: int, span: int) -> bool:
    """Whether ranks that span this many values are few enough to serve as bins."""
    return span <= routes.direct_span + routes.direct_span_per_row * n_rows


@step
def bin_values(routes: Routes, scratch: Scratch, low: int, high: int, bins: np.ndarray) -> int:
    """Fill `bins` from `scratch.keys`, and return how many bins there are."""
    span = high - low + 1
    if is_direct(routes, bins.size, span):
        for i in range(bins.size):
            bins[i] = scratch.keys[i] - low
        return span
    return _count_distinct_smaller(scratch, low, span, bins)


@step
def move_missing_first(keys: np.ndarray, missing_rank: int, bins: np.ndarray) -> None:
    """Give the missing values a new bin below all others."""
    for i in range(bins.size):
        bins[i] = 0 if keys[i] == missing_rank else bins[i] + 1


@step
def _count_distinct_smaller(scratch: Scratch, low: int, span: int, bins: np.ndarray) -> int:
    """Rank the keys by their leading bits, then refine by six more bits at a time.

    Before each round, a row's bin ranks the bits of its key above `shift + 6`. It names a word of
    the bitmap, in which the next six bits name a bit. The set bits before that one are its new bin.
    """
    keys, bitmap, before = scratch.keys, scratch.bitmap, scratch.spare
    shift = 0
    while span >> (shift + 6) > 2 * bins.size:
        shift += 6
    for i in range(bins.size):
        bins[i] = (keys[i] - low) >> (shift + 6)
    n_bins = ((span - 1) >> (shift + 6)) + 1

    while shift >= 0:
        for i in range(bins.size):
            bitmap[bins[i]] |= _bit_of(keys[i] - low, shift)
        n_words, n_bins = n_bins, 0
        for word in range(n_words):
            before[word] = n_bins
            n_bins += count_bits(bitmap[word])
        for i in range(bins.size):
            plain_loop()
            lower_bits = _bit_of(keys[i] - low, shift) - unsigned(1)
            bins[i] = before[bins[i]] + count_bits(bitmap[bins[i]] & lower_bits)
        for word in range(n_words):
            bitmap[word] = 0
        shift -= 6
    return n_bins


@step
def _bit_of(key: int, shift: int) -> int:
    return unsigned(1) << unsigned((key >> shift) & 63)
