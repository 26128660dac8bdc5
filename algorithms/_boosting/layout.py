"""The arrays and constants that the boosting kernels share.

bin        a feature's value as a byte: 0 for a missing value, then 1 to 255 in order.
output     a column of raw scores: one for a number or two classes, otherwise one for each class.
round      one tree for each output.
word       a row's gradient, Hessian and a count of 1 as integers in 64 bits (`packing.py`).
           Words add exactly, in any order.
group      up to `LANES` features that are scanned together, one in each *lane*.
histogram  the sum of a leaf's words for each bin of each feature, laid out [group][bin][lane].
shard      the rows that one thread works on: a run of whole *blocks*. Floats are summed block by
           block, so that the number of shards changes no bit.

A tree starts as leaf 0. Its split s moves some rows of an earlier leaf to the new leaf s + 1, which
is the *right* side; the *left* side keeps its number.
"""

from typing import NamedTuple

import numpy as np

BINS = 256
LANES = 8
ROW_LANES = 16  # rows whose gradients are computed at once
STRIP = 128  # rows that go through a tree at once; arrays of rows are padded to whole strips
BLOCK = 1024
SET_WORDS = BINS // 16
MOST_LEAVES = 4096

SQUARED, LOGISTIC, SOFTMAX, TWEEDIE, GIVEN = range(5)  # GIVEN: Python supplies the derivatives

# The columns of `Table.groups`.
OFFSET, HEIGHT, WIDTH, UNORDERED = range(4)
# The columns of `Trees.splits`. A split on numbers sends the bins above THRESHOLD right, and has
# the SET -1. A split on categories sends its set right; THRESHOLD is the feature's highest bin.
LEAF, FEATURE, THRESHOLD, MISSING_RIGHT, SET = range(5)
# The columns of `Growth.leaves`. The last three describe the leaf's best split.
TOTAL, COUNT, DEPTH, SLOT, BEST_LANE, BEST_BIN, BEST_MISSING_LEFT = range(7)


class Table(NamedTuple):
    """Binned training rows. The *dense* groups come first; the others are mostly one bin."""

    columns: np.ndarray  # uint8 (features, padded rows)
    groups: np.ndarray  # int64 (groups, 4)
    lane_feature: np.ndarray  # int64 (groups * LANES), -1 for an empty lane
    lane_mode: np.ndarray  # int64, likewise: the bin that a sparse feature does not list
    dense: np.ndarray  # uint8 (rows, dense groups * LANES)
    sparse_start: np.ndarray  # int64 (rows + 1), or empty
    sparse_cells: np.ndarray  # uint32: row by row, the histogram cells of the sparse features


class Rules(NamedTuple):
    """The settings of a fit."""

    loss: int
    power: float  # of TWEEDIE: 1 is Poisson and 2 is gamma
    learning_rate: float
    max_leaves: int
    max_depth: int
    min_leaf: int
    usable_features: int
    max_features: int
    subsample: float
    leaf_penalty: float
    random_splits: bool
    count_bits: int
    largest_hessian: float  # of one row
    longest_step: float  # of a leaf, before the learning rate
    is_monotone: bool
    seed: int


class Rows(NamedTuple):
    """What a fit knows about each row."""

    target: np.ndarray  # float32: a class code, or the standardized number
    weight: np.ndarray  # float32; a validation row has the negative of its weight
    scores: np.ndarray  # float64 (outputs, padded rows)
    residuals: np.ndarray  # float32, likewise: the gradient of a row of weight 1
    hessians: np.ndarray  # float32 (padded rows) for the last two losses; else empty
    block_sums: np.ndarray  # float64 (blocks, 1 + outputs, 2): see `losses.py`


class Shards(NamedTuple):
    """What the threads work in."""

    bounds: np.ndarray  # int64 (shards + 1): the first row of each
    words: np.ndarray  # int64 (padded rows)
    order: np.ndarray  # uint32 (2, padded rows): a leaf's rows lie together in order[depth % 2]
    spans: np.ndarray  # int64 (shards, leaves, 2): where
    partial: np.ndarray  # int64 (shards, cells): each one's histogram; zero between uses
    sides: np.ndarray  # uint8 (BINS): 1 for the bins that the current split sends right
    found: np.ndarray  # uint16 (shards, STRIP): the leaves that a strip falls in
    signals: np.ndarray  # int64 (1 + shards, 16): see `team.py`
    scales: np.ndarray  # float64 (2): integer units in a gradient of 1, and in a Hessian of 1


class Growth(NamedTuple):
    """The tree being grown."""

    leaves: np.ndarray  # int64 (leaves, 7)
    gains: np.ndarray  # float64 (leaves): of each leaf's best split, 0 if it has none
    histograms: np.ndarray  # int64 (leaves, cells), by the leaf's SLOT
    chances: np.ndarray  # float32 (2, groups * LANES): see `draw_features`
    keys: np.ndarray  # float32 (BINS * LANES): the order of a group's categories
    signs: np.ndarray  # float32 (groups * LANES): 1 if the output may only rise, -1 if only fall
    directions: np.ndarray  # float32 (features): the same, by feature
    bounds: np.ndarray  # float64 (leaves, 5): see `monotone.py`


class Trees(NamedTuple):
    """Trees in the order of their rounds. Tree t's first leaf is `values[starts[t] + t]`."""

    starts: np.ndarray  # int64 (trees + 1): each one's first split
    splits: np.ndarray  # int32 (splits, 5)
    gains: np.ndarray  # float64 (splits)
    sets: np.ndarray  # uint16 (sets, SET_WORDS): a bit for each bin
    values: np.ndarray  # float64 (splits + trees), with the learning rate applied
    # float32, as `values`: each leaf's sum of Hessians. Format 1 has none.
    covers: np.ndarray = np.zeros(0, np.float32)


def padded(n_rows: int) -> int:
    """Return a number of rows, rounded up to whole strips."""
    return -(-n_rows // STRIP) * STRIP


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    spare = np.zeros(size + 64, np.uint8)
    start = -spare.ctypes.data % 64
    return spare[start : start + size].view(dtype).reshape(shape)
