"""Finding the best split of a leaf in each feature of a group, all lanes at once.

`cells` is the group's part of the leaf's histogram. A candidate is named by a bin: for numbers,
the last that goes left; for categories, the last that goes left in the order of their *keys*.
Sums are in the tree's integer units.
"""

from typing import Any, NamedTuple

import numpy as np

from algorithms._boosting.layout import LANES
from algorithms._boosting.packing import count_of, gradient_of, hessian_of, unpack_lanes
from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import step
from algorithms._kernels.vectors import any_lane, convert, floor, full, load, store, where


class Limits(NamedTuple):
    """What a split must meet, in one tree's units."""

    bits: int
    min_leaf: int
    penalty: float
    least_hessian: int
    ample_hessian: int  # it takes `min_leaf` rows or more to reach
    smoothing: float
    is_monotone: bool


@step
def _floats(integers: Any) -> Any:
    return convert(convert(integers, np.int32), np.float32)


@step
def split_gains(left: Any, total: int, limits: Limits, signs: Any, has_signs: bool) -> Any:
    """G²/(H + penalty) summed over both sides, or 0 where a side is too small or a sign is broken.

    A count that has wrapped round is too low, never too high, and its Hessian then vouches for it.
    """
    bits, penalty = limits.bits, limits.penalty
    count, g, h = unpack_lanes(left, bits)
    other_count = (count_of(total, bits) - count) & ((1 << (64 - 2 * bits)) - 1)
    other_g, other_h = gradient_of(total, bits) - g, hessian_of(total, bits) - h
    least, ample = full(LANES, limits.least_hessian, np.int32), limits.ample_hessian
    allowed = h >= where(count >= limits.min_leaf, least, ample)
    allowed &= other_h >= where(other_count >= limits.min_leaf, least, ample)
    a, b = convert(g, np.float32), convert(other_g, np.float32)
    c, d = convert(h, np.float32) + penalty, convert(other_h, np.float32) + penalty
    if has_signs:  # a side's step is -G/(H + penalty)
        allowed &= signs * (a * d - b * c) >= 0
    return where(allowed, (a * a * d + b * b * c) / (c * d), 0)


@step
def scan_numbers(
    cells: np.ndarray, height: int, total: int, limits: Limits, signs: Any, has_signs: bool
) -> tuple[Any, Any]:
    """Each lane's best gain, and its bin; the bin is negated if missing values go left."""
    best, best_bin = full(LANES, 0, np.float32), full(LANES, 0, np.int32)
    missing = load(cells, 0, LANES)
    for missing_left in range(2 if any_lane(missing != 0) else 1):
        left = missing if missing_left else full(LANES, 0, np.int64)
        name = full(LANES, 0, np.int32)
        for own in range(1, height):
            plain_loop()
            left += load(cells, own * LANES, LANES)
            name += 1 - 2 * missing_left
            gain = split_gains(left, total, limits, signs, has_signs)
            best_bin = where(gain > best, name, best_bin)
            best = where(gain > best, gain, best)
    return best, best_bin


@step
def try_numbers(
    cells: np.ndarray, height: int, total: int, limits: Limits, signs: Any, drawn: Any
) -> tuple[Any, Any]:
    """As `scan_numbers`, for the one bin in each lane that is `drawn`."""
    left, last = full(LANES, 0, np.int64), convert(drawn, np.int64)
    for own in range(1, height):
        plain_loop()
        left += where(last >= own, load(cells, own * LANES, LANES), 0)
    gain = split_gains(left, total, limits, signs, limits.is_monotone)
    other = split_gains(left + load(cells, 0, LANES), total, limits, signs, limits.is_monotone)
    return where(other > gain, other, gain), where(other > gain, 0 - drawn, drawn)


@step
def draw_bins(cells: np.ndarray, height: int, chances: Any) -> Any:
    """A bin from the leaf's lowest to just below its highest, or to that if values are missing."""
    low = high = full(LANES, 0, np.int32)
    for own in range(1, height):
        plain_loop()
        low = where(load(cells, (height - own) * LANES, LANES) != 0, height - own, low)
        high = where(load(cells, own * LANES, LANES) != 0, own, high)
    span = where(load(cells, 0, LANES) != 0, high + 1, high) - low
    return low + convert(floor(chances * convert(span, np.float32)), np.int32)


@step
def order_categories(
    cells: np.ndarray, height: int, total: int, limits: Limits, keys: np.ndarray
) -> None:
    """Key each category by how far its step is from the leaf's, shrunk if it has few rows."""
    mean = gradient_of(total, limits.bits) / max(hessian_of(total, limits.bits), 1)
    for own in range(height):
        plain_loop()
        word = load(cells, own * LANES, LANES)
        g, h = _floats(gradient_of(word, limits.bits)), _floats(hessian_of(word, limits.bits))
        store(keys, own * LANES, (g - h * mean) / (h + limits.smoothing))


@step
def scan_categories(
    cells: np.ndarray, height: int, total: int, limits: Limits, keys: np.ndarray, drawn: Any
) -> tuple[Any, Any]:
    """Each lane's best gain and its bin, among all bins where `drawn` is negative.

    Comparing every pair of keys takes less time than sorting one lane after another.
    """
    best, best_bin = full(LANES, 0, np.float32), full(LANES, 0, np.int32)
    for own in range(height):
        tried = (load(cells, own * LANES, LANES) != 0) & ((drawn < 0) | (drawn == own))
        if not any_lane(tried):
            continue
        last, left = load(keys, own * LANES, LANES), full(LANES, 0, np.int64)
        for other in range(height):
            plain_loop()
            is_left = load(keys, other * LANES, LANES) <= last
            left += where(is_left, load(cells, other * LANES, LANES), 0)
        gain = where(tried, split_gains(left, total, limits, full(LANES, 0, np.float32), False), 0)
        best_bin = where(gain > best, own, best_bin)
        best = where(gain > best, gain, best)
    return best, best_bin
