"""A fit in progress: the memory that the growing kernel works in, and its threads."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from algorithms._boosting.growing import grow_rounds
from algorithms._boosting.layout import (
    BINS,
    BLOCK,
    HEIGHT,
    LANES,
    SET,
    SET_WORDS,
    STRIP,
    UNORDERED,
    Growth,
    Rules,
    Shards,
    Table,
    Trees,
    aligned_zeros,
)
from algorithms._boosting.packing import count_bits
from algorithms._boosting.settings import TreeSettings
from algorithms._boosting.targets import Target
from algorithms._boosting.team import DISMISSED
from algorithms._tree_base.validation import check_integer, features_per_node, thread_count

_SHARD_BLOCKS = 4  # a thread with fewer would wait more than it works
_CELLS_PER_CALL = 30_000_000  # rows x features x trees of one call, which nothing can interrupt


class Workspace:
    """The rules and the scratch memory, which the fits of several folds use in turn."""

    def __init__(
        self,
        table: Table,
        target: Target,
        settings: TreeSettings,
        directions: np.ndarray,
        seed: int,
        threads: int,
    ) -> None:
        self.table, self.target = table, target
        self.rules = _rules(table, target, settings, bool(directions.any()), seed)
        n_leaves, n_rows = self.rules.max_leaves, table.columns.shape[1]
        cells, blocks = int(table.groups[:, HEIGHT].sum()) * LANES, -(-n_rows // BLOCK)
        threads = min(check_integer("threads", threads, 1), thread_count(-1))
        n_shards = max(1, min(threads, blocks // _SHARD_BLOCKS))
        self.shards = Shards(
            bounds=np.minimum(np.arange(n_shards + 1) * blocks // n_shards * BLOCK, n_rows),
            words=aligned_zeros((n_rows,), np.int64),
            order=np.empty((2, n_rows), np.uint32),
            spans=np.empty((n_shards, n_leaves, 2), np.int64),
            partial=aligned_zeros((n_shards, cells), np.int64),
            sides=np.empty(BINS, np.uint8),
            found=aligned_zeros((n_shards, STRIP), np.uint16),
            signals=aligned_zeros((1 + n_shards, 16), np.int64),
            scales=np.empty(2),
        )
        self.growth = Growth(
            leaves=np.zeros((n_leaves, 7), np.int64),
            gains=np.empty(n_leaves),
            histograms=aligned_zeros((n_leaves, cells), np.int64),
            chances=np.zeros((2, table.lane_feature.size), np.float32),
            keys=aligned_zeros((BINS * LANES,), np.float32),
            signs=directions[table.lane_feature],
            directions=directions,
            bounds=np.empty((n_leaves, 5)),
        )
        per_tree = n_rows * (len(table.columns) + 8) + n_leaves * (cells + n_rows // 16)
        outputs = target.n_classes if target.n_classes > 2 else 1
        self.rounds_per_call = max(1, _CELLS_PER_CALL // (per_tree * outputs))


class Grower:
    """One booster, fitted to all rows but those `held_out`, which give its validation loss."""

    def __init__(self, workspace: Workspace, held_out: np.ndarray | None = None) -> None:
        self._workspace = workspace
        self.rows, self.base = workspace.target.starting_rows(held_out)
        self.n_rounds = 0
        # Losses are counted from those of a perfect fit, so that their size means something.
        self._least_losses = np.zeros(2)
        if (target := workspace.target).stores_hessians:
            least, weight = target.objective.least_loss(target.values), self.rows.weight
            self._least_losses[:] = [
                (least * side.clip(min=0)).sum(dtype=float) for side in (weight, -weight)
            ]

    def grow(self, n_rounds: int) -> tuple[Trees, np.ndarray]:
        """The next rounds' trees, and the summed training and validation loss after each round."""
        trees, losses = self._grow_under(self._workspace.rules, n_rounds)
        return trees, losses - self._least_losses

    def _grow_under(self, rules: Rules, n_rounds: int) -> tuple[Trees, np.ndarray]:
        work = self._workspace
        n_trees = n_rounds * len(self.base)
        room = n_trees * (work.rules.max_leaves - 1)
        has_sets = work.table.groups[:, UNORDERED].any()
        trees = Trees(
            starts=np.zeros(n_trees + 1, np.int64),
            splits=np.empty((room, 5), np.int32),
            gains=np.empty(room),
            sets=np.empty((room if has_sets else 0, SET_WORDS), np.uint16),
            values=np.empty(room + n_trees),
            covers=np.empty(room + n_trees, np.float32),
        )
        losses = np.zeros((n_rounds, 2))
        arguments = work.table, rules, self.rows, work.shards, work.growth, trees, losses

        def run(helper: int) -> int:
            return grow_rounds(*arguments, self.n_rounds, helper)

        with _helpers(run, len(work.shards.partial) - 1, work.shards.signals):
            n_sets = run(0)
        self.n_rounds += n_rounds
        n_splits = trees.starts[-1]
        lengths = n_trees + 1, n_splits, n_splits, n_sets, n_splits + n_trees, n_splits + n_trees
        return Trees(*(a[:n].copy() for a, n in zip(trees, lengths, strict=True))), losses


def join(parts: list[Trees]) -> Trees:
    """Return consecutive runs of trees as one."""
    sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    trees = Trees(*map(np.concatenate, zip(*parts, strict=True)))._replace(starts=sizes.cumsum())
    trees.splits[trees.splits[:, SET] >= 0, SET] = np.arange(len(trees.sets))
    return trees


def _rules(
    table: Table, target: Target, settings: TreeSettings, is_monotone: bool, seed: int
) -> Rules:
    n_rows, n_features = len(table.dense), len(table.columns)
    min_leaf = min(int(settings.min_samples_leaf), n_rows)
    depth = min(int(settings.max_depth or n_rows), settings.max_leaf_nodes)
    usable = int((table.lane_feature >= 0).sum())
    asked = "all" if settings.max_features is None else settings.max_features
    drawn = features_per_node(asked, n_features, target.n_classes)
    return Rules(
        loss=target.loss,
        power=float(target.power),
        learning_rate=float(settings.learning_rate),
        max_leaves=int(max(2, min(settings.max_leaf_nodes, n_rows // min_leaf, 2 ** int(depth)))),
        max_depth=int(depth),
        min_leaf=min_leaf,
        usable_features=usable,
        max_features=min(drawn, usable),
        subsample=float(settings.subsample),
        leaf_penalty=float(settings.leaf_penalty),
        random_splits=bool(settings.random_splits),
        count_bits=count_bits(n_rows, min_leaf),
        largest_hessian=np.inf if target.stores_hessians else float(target.weights.max()),
        longest_step=target.longest_step,
        is_monotone=is_monotone,
        seed=check_integer("seed", seed, 0) % 2**63,
    )


@contextmanager
def _helpers(serve: Callable[[int], int], count: int, signals: np.ndarray) -> Iterator[None]:
    """Keep a thread serving each shard after the first."""

    def keep_serving(shard: int) -> None:
        while not signals[0, DISMISSED]:
            serve(shard)
            time.sleep(0)

    signals[0, DISMISSED] = 0
    threads = [threading.Thread(target=keep_serving, args=(1 + i,)) for i in range(count)]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        signals[0, DISMISSED] = 1
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
