"""Growing trees leaf by leaf, round after round."""

import numpy as np

from algorithms._boosting.histograms import gather_group, subtract
from algorithms._boosting.layout import (
    BEST_LANE,
    COUNT,
    DEPTH,
    FEATURE,
    GIVEN,
    HEIGHT,
    LANES,
    LEAF,
    MISSING_RIGHT,
    OFFSET,
    SET,
    SET_WORDS,
    SLOT,
    THRESHOLD,
    TOTAL,
    UNORDERED,
    Growth,
    Rows,
    Rules,
    Shards,
    Table,
    Trees,
)
from algorithms._boosting.monotone import clip_leaves
from algorithms._boosting.packing import (
    LEAST_HESSIAN,
    field_bits,
    gradient_of,
    hessian_of,
    set_scales,
)
from algorithms._boosting.scans import Limits
from algorithms._boosting.splitting import draw_features, mark_sides, search_group
from algorithms._boosting.tasks import HISTOGRAM, PARTITION, RESIDUALS, SAMPLE, SCORES, do_tasks
from algorithms._boosting.team import await_task, collect, post
from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import kernel, step
from algorithms._kernels.randomness import derive

CATEGORY_SMOOTHING = 10.0  # added to a category's Hessian, so that a rare one sorts to the middle
_PATIENCE = 500_000  # looks for a task, after which a helper gives up its processor


@kernel
def grow_rounds(
    table: Table,
    rules: Rules,
    rows: Rows,
    shards: Shards,
    growth: Growth,
    trees: Trees,
    losses: np.ndarray,
    first_round: int,
    helper: int,
) -> int:
    """Grow a round into `trees` for each row of `losses`; return the number of category sets.

    With `helper` above 0, serve that shard for as long as the leader keeps it busy.
    """
    signals, leaves, last = shards.signals, growth.leaves, len(shards.partial) - 1
    if helper:
        while await_task(signals, helper, _PATIENCE):
            do_tasks(table, rules, rows, shards, trees, helper, helper)
        return 0

    def share(task: int, first: int, second: int, third: int, fourth: int) -> int:
        post(signals, task, first, second, third, fourth)
        do_tasks(table, rules, rows, shards, trees, 0, last)
        return collect(signals)

    n_outputs, n_sets = len(rows.scores), 0
    if first_round == 0 or rules.loss == GIVEN:
        share(RESIDUALS, 0, 0, 0, 0)
    for tree in range(len(losses) * n_outputs):
        number, start = first_round * n_outputs + tree, trees.starts[tree]
        set_scales(rows.block_sums, tree % n_outputs, field_bits(rules), shards.scales)
        limits, key = _limits(rules, shards.scales[1]), derive(rules.seed, number)
        leaves[0, TOTAL] = share(SAMPLE, number, 0, 0, 0)
        leaves[0, DEPTH] = leaves[0, SLOT] = 0
        growth.gains[0] = 0.0
        # The two newest leaves. Only the smaller is summed; the root has no sibling.
        n_leaves, smaller, larger = 1, 0, 0
        while True:
            if n_leaves == 1 or _may_split(leaves, larger, rules):
                leaves[smaller, COUNT] = share(HISTOGRAM, smaller, leaves[smaller, DEPTH], 0, 0)
                _search(
                    table,
                    rules,
                    shards.partial,
                    growth,
                    limits,
                    smaller,
                    larger,
                    derive(key, n_leaves),
                )
            leaf = _most_promising(growth.gains, n_leaves)
            if growth.gains[leaf] <= 0:
                break
            new, depth = n_leaves, leaves[leaf, DEPTH]
            threshold, left = mark_sides(table.groups, growth, leaf, limits, shards.sides)
            lane, split = leaves[leaf, BEST_LANE], trees.splits[start + new - 1]
            split[LEAF], split[FEATURE] = leaf, table.lane_feature[lane]
            split[THRESHOLD], split[MISSING_RIGHT], split[SET] = threshold, shards.sides[0], -1
            if table.groups[lane // LANES, UNORDERED]:
                _write_set(shards.sides, threshold, trees.sets[n_sets])
                split[SET], n_sets = n_sets, n_sets + 1
            trees.gains[start + new - 1] = (
                growth.gains[leaf] * shards.scales[1] / (shards.scales[0] * shards.scales[0])
            )
            leaves[leaf, TOTAL], leaves[new, TOTAL] = left, leaves[leaf, TOTAL] - left
            leaves[leaf, DEPTH] = leaves[new, DEPTH] = depth + 1
            growth.gains[leaf] = growth.gains[new] = 0.0
            n_leaves, smaller, larger = n_leaves + 1, new, leaf
            if n_leaves == rules.max_leaves:
                break
            if depth + 1 < rules.max_depth:
                count = share(PARTITION, leaf, depth, split[FEATURE], new)
                leaves[leaf, COUNT], leaves[new, COUNT] = count, leaves[leaf, COUNT] - count
                if count < leaves[new, COUNT]:
                    smaller, larger = leaf, new
                leaves[larger, SLOT], leaves[smaller, SLOT] = leaves[leaf, SLOT], new
        trees.starts[tree + 1] = start + n_leaves - 1
        _write_values(leaves[:n_leaves], rules, shards.scales, trees, start + tree)
        if rules.is_monotone:
            clip_leaves(trees, tree, growth.directions, growth.bounds)
        share(SCORES, tree, 0, 0, 0)
        if (tree + 1) % n_outputs == 0 and rules.loss != GIVEN:
            share(RESIDUALS, 0, 0, 0, 0)
            for block in range(len(rows.block_sums)):
                losses[tree // n_outputs, 0] += rows.block_sums[block, 0, 0]
                losses[tree // n_outputs, 1] += rows.block_sums[block, 0, 1]
    return n_sets


@step
def _limits(rules: Rules, unit: float) -> Limits:
    penalty = min(rules.leaf_penalty * unit, 1e15)  # so that a gain's products stay finite
    least = LEAST_HESSIAN * unit + 1
    ample = rules.min_leaf * (rules.largest_hessian * unit + 1) * 1.001
    return Limits(
        field_bits(rules),
        rules.min_leaf,
        penalty,
        int(least),
        int(min(max(ample, least), 2.0**31 - 1)),
        CATEGORY_SMOOTHING * unit,
        rules.is_monotone,
    )


@step
def _may_split(leaves: np.ndarray, leaf: int, rules: Rules) -> bool:
    return leaves[leaf, DEPTH] < rules.max_depth and leaves[leaf, COUNT] >= 2 * rules.min_leaf


@step
def _search(
    table: Table,
    rules: Rules,
    partial: np.ndarray,
    growth: Growth,
    limits: Limits,
    smaller: int,
    larger: int,
    key: int,
) -> None:
    """Complete both leaves' histograms and find their best splits, a group at a time."""
    leaves, groups, n_sides = growth.leaves, table.groups, 1 + (smaller != larger)
    part, whole = growth.histograms[leaves[smaller, SLOT]], growth.histograms[leaves[larger, SLOT]]
    for side in range(n_sides):
        draw_features(table.lane_feature, rules, derive(key, side), growth.chances[side])
    for group in range(len(groups)):
        gather_group(table, group, partial, leaves[smaller, TOTAL], part)
        for side in range(n_sides):
            plain_loop()
            leaf = larger if side else smaller
            if side:
                subtract(whole, part, groups[group, OFFSET], groups[group, HEIGHT])
            if _may_split(leaves, leaf, rules):
                search_group(groups, group, growth, leaf, side, limits, rules.random_splits)


@step
def _most_promising(gains: np.ndarray, n_leaves: int) -> int:
    best, most = 0, gains[0]
    for leaf in range(1, n_leaves):
        plain_loop()
        best, most = choose(gains[leaf] > most, leaf, best), max(most, gains[leaf])
    return best


@step
def _write_set(sides: np.ndarray, highest: int, members: np.ndarray) -> None:
    for position in range(SET_WORDS):
        members[position] = 0
    for own in range(highest + 1):
        plain_loop()
        members[own >> 4] |= sides[own] << (own & 15)


@step
def _write_values(
    leaves: np.ndarray, rules: Rules, scales: np.ndarray, trees: Trees, first: int
) -> None:
    """Write each leaf's Newton step, times the learning rate, and its cover."""
    bits = field_bits(rules)
    for leaf in range(len(leaves)):
        plain_loop()
        gradient = gradient_of(leaves[leaf, TOTAL], bits) / scales[0]
        hessian = hessian_of(leaves[leaf, TOTAL], bits) / scales[1]
        newton = -gradient / max(hessian + rules.leaf_penalty, LEAST_HESSIAN)
        newton = min(max(newton, -rules.longest_step), rules.longest_step)
        trees.values[first + leaf] = rules.learning_rate * newton
        trees.covers[first + leaf] = max(hessian, LEAST_HESSIAN)
