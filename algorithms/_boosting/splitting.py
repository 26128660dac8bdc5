"""Choosing a leaf's best split, and working out what the chosen split does."""

import numpy as np

from algorithms._boosting.layout import (
    BEST_BIN,
    BEST_LANE,
    BEST_MISSING_LEFT,
    HEIGHT,
    LANES,
    OFFSET,
    SLOT,
    TOTAL,
    UNORDERED,
    Growth,
    Rules,
)
from algorithms._boosting.packing import gradient_of, hessian_of
from algorithms._boosting.scans import (
    Limits,
    draw_bins,
    order_categories,
    scan_categories,
    scan_numbers,
    try_numbers,
)
from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import signed, step
from algorithms._kernels.randomness import derive
from algorithms._kernels.vectors import any_lane, full, in_lane, load, where

_ROUNDING = 1 + 1e-6  # a gain within this of none is an artefact of single precision


@step
def draw_features(lane_feature: np.ndarray, rules: Rules, key: int, chances: np.ndarray) -> None:
    """Give `max_features` lanes a number from [0, 1) for their random bin, and the others -1."""
    wanted, remaining = rules.max_features, rules.usable_features
    if wanted == remaining and not rules.random_splits:
        return
    for lane in range(lane_feature.size):
        plain_loop()
        bits, is_feature = derive(key, lane), lane_feature[lane] >= 0
        taken = is_feature & (((bits & 0xFFFFFFFF) * remaining) >> 32 < wanted)
        chances[lane] = choose(taken, (bits >> 48) & 0xFFFF, -0x10000) / 0x10000
        wanted, remaining = wanted - taken, remaining - is_feature


@step
def search_group(
    groups: np.ndarray,
    group: int,
    growth: Growth,
    leaf: int,
    side: int,
    limits: Limits,
    at_random: bool,
) -> None:
    """Let the group's best split replace the leaf's, if it gains more."""
    chances = load(growth.chances, side * growth.chances.shape[1] + group * LANES, LANES)
    if not any_lane(chances >= 0):
        return
    record, height = growth.leaves[leaf], groups[group, HEIGHT]
    cells, total = growth.histograms[record[SLOT], groups[group, OFFSET] :], record[TOTAL]
    drawn = draw_bins(cells, height, chances) if at_random else full(LANES, -1, np.int32)
    signs = load(growth.signs, group * LANES, LANES)
    if groups[group, UNORDERED]:
        order_categories(cells, height, total, limits, growth.keys)
        gains, bins = scan_categories(cells, height, total, limits, growth.keys, drawn)
    elif at_random:
        gains, bins = try_numbers(cells, height, total, limits, signs, drawn)
    elif limits.is_monotone:  # a scan of its own, so that the usual one has no test to make
        gains, bins = scan_numbers(cells, height, total, limits, signs, True)
    else:
        gains, bins = scan_numbers(cells, height, total, limits, signs, False)
    gradient = float(gradient_of(total, limits.bits))
    unsplit = gradient * gradient / (hessian_of(total, limits.bits) + limits.penalty)
    gains = where(chances >= 0, gains - unsplit * _ROUNDING, 0)
    if any_lane(gains > growth.gains[leaf]):
        top = 0
        for lane in range(1, LANES):
            top = choose(in_lane(gains, lane) > in_lane(gains, top), lane, top)
        growth.gains[leaf], best = in_lane(gains, top), signed(in_lane(bins, top))
        record[BEST_LANE], record[BEST_BIN] = group * LANES + top, abs(best)
        record[BEST_MISSING_LEFT] = best < 0


@step
def mark_sides(
    groups: np.ndarray, growth: Growth, leaf: int, limits: Limits, sides: np.ndarray
) -> tuple[int, int]:
    """Mark the bins that the leaf's best split sends right; return its threshold and left sum."""
    record = growth.leaves[leaf]
    group, lane = record[BEST_LANE] // LANES, record[BEST_LANE] % LANES
    height, last, total = groups[group, HEIGHT], record[BEST_BIN], record[TOTAL]
    cells, left = growth.histograms[record[SLOT], groups[group, OFFSET] :], 0
    if groups[group, UNORDERED]:
        order_categories(cells, height, total, limits, growth.keys)
        for own in range(height):
            plain_loop()
            sides[own] = growth.keys[own * LANES + lane] > growth.keys[last * LANES + lane]
            left += choose(sides[own] == 0, cells[own * LANES + lane], 0)
        return height - 1, left
    for own in range(1, last + 1):
        plain_loop()
        left += cells[own * LANES + lane]
    # The threshold lies in the middle of the bins that the leaf has no rows in.
    low, high = last, last + 1
    while low > 1 and cells[low * LANES + lane] == 0:
        low -= 1
    while high < height and cells[high * LANES + lane] == 0:
        high += 1
    threshold = (low + high - 1) // 2 if high < height else height - 1
    for own in range(height):
        sides[own] = own > threshold
    if cells[lane] == 0:  # no value is missing here, so one that is will join the heavier side
        sides[0] = 2 * hessian_of(left, limits.bits) < hessian_of(total, limits.bits)
    else:
        sides[0] = not record[BEST_MISSING_LEFT]
    return threshold, left + (0 if sides[0] else cells[lane])
