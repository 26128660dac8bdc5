"""The bundles of arrays and numbers that the growing kernels pass around.

Terms used by all of them:

draws   how often a row is in a tree's sample: 1 without bootstrap or row weights.
mass    rows * 2**32 + draws, for a row or a set of rows, so that one addition counts both.
label   a class's position among the classes present in a node.
amount  the sum that a regression or two-label node is split on: over its rows, their draws times
        their target in fixed point, or times their label.
bin     a small number given to each row of a node, for one feature. A *cut* sends the bins up to
        it left and the others right.
score   how good a cut is; larger is better. Scores compare only within a node.

Masses and amounts are integers, so their sums do not depend on the order of addition. That is why
every route through the kernels grows the same tree.
"""

from typing import Any, NamedTuple

import numpy as np

GINI, ENTROPY, MSE = range(3)
ONE_ROW = 1 << 32
DRAWS = ONE_ROW - 1  # mass & DRAWS is the number of draws
LEAF, MISSING_GOES_RIGHT, MISSING_GOES_LEFT = range(3)  # a node's `kind`
NO_FEATURE = -1
NO_CUT = -1
BY_RANK, BY_VALUE, BY_THRESHOLD = range(2, 5)  # see `Split.source`
MISSING_CATEGORY = 255
MOST_CLASSES = 2**16
SET_BYTES = 32  # a set of categories has a bit for each code


class Ranks(NamedTuple):
    """Each column's ranks, which ranks.py defines, in the smaller of two types that holds them."""

    narrow: np.ndarray  # (features, rows)
    wide: np.ndarray  # (features, rows)
    # By feature:
    is_narrow: np.ndarray
    is_complete: np.ndarray  # whether it is numeric, with no missing value
    missing_rank: np.ndarray


class Training(NamedTuple):
    """The data, shared by all trees and never written."""

    X: np.ndarray
    columns: np.ndarray  # X transposed, for extra trees; otherwise empty
    ranks: Ranks
    categorical: np.ndarray  # by feature
    has_categories: bool
    eligible: np.ndarray  # the rows that a sample may hold, each as often as it weighs
    sample_size: int  # the draws of one tree
    classes: np.ndarray  # by row; empty for regression
    target: np.ndarray  # by row; empty for classification
    class_weight: np.ndarray  # by class


class Routes(NamedTuple):
    """Where the kernels switch between ways of doing the same thing. Only speed depends on it."""

    narrow_ranks: int = 2**16  # a column with fewer distinct values has narrow ranks
    direct_span: int = 17  # ranks serve as bins when they span no more than this...
    direct_span_per_row: int = 2  # ...plus this for each row of the node
    table_cells: int = 128  # classes are tallied in a table of up to this size...
    table_cells_per_row: int = 6  # ...plus this for each row of the node
    small_rows: int = 8  # a node is small with up to this many rows...
    small_rows_per_lane: int = 3  # ...plus this for each feature of the batch
    together_ranks: int = 128  # columns are tallied together with up to this many ranks...
    together_ranks_per_row: int = 8  # ...plus this for each row of the node...
    most_together_ranks: int = 2048  # ...and never more than this
    tall_rows: int = 16  # extra trees give lanes to rows, not features, above this many rows
    shortcuts: bool = True  # skip features known to offer no cut, and stop at a perfect cut


class Rules(NamedTuple):
    """The settings of a fit."""

    criterion: int
    weighted: bool  # whether the classes' weights differ
    max_depth: int
    min_leaf: int
    max_features: int
    bootstrap: bool
    random_splits: bool
    seed: int
    terms: np.ndarray  # by count n: n * n for gini, n * log2(n) in fixed point for entropy
    term_unit: float  # the value of 1 in `terms`
    routes: Routes


class Node(NamedTuple):
    """What the search for a split needs to know of a node's rows."""

    mass: int
    amount: int
    n_labels: int  # 1 when the node is pure; 2 for any other regression node
    baseline: float  # the score of a cut that gains nothing
    ceiling: float  # no cut scores more
    unit: float  # impurity decrease per point of score above the baseline


class Split(NamedTuple):
    """The best division of a node so far."""

    feature: int  # NO_FEATURE when there is no split
    score: float
    # What goes left. 0 or 1: the bins up to `cut`, in that row of `scratch.bins`. BY_RANK: the
    # ranks up to `cut`. BY_VALUE and BY_THRESHOLD: the values up to `value`, which for the first is
    # a row's value and for the second the split's threshold.
    source: int
    cut: int
    value: float
    saw_missing: bool
    missing_left: bool


class Scratch(NamedTuple):
    """One thread's working memory."""

    draws: np.ndarray  # by row of the data
    rows: np.ndarray  # the sample; each node owns a range of it, in ascending order
    pending: np.ndarray  # a stack of (start, stop, depth, key)
    features: np.ndarray  # 0, 1, 2... between nodes
    swaps: np.ndarray  # how the node's draws shuffled `features`
    uncut_until: np.ndarray  # by feature: it offers no cut in nodes that stop here or earlier
    unfinished: np.ndarray  # splits that await a threshold: (split, row below, row above)
    # By lane of the batch:
    batch: np.ndarray  # its features
    cut_keys: np.ndarray
    thresholds: np.ndarray
    scores: np.ndarray
    table_starts: np.ndarray
    together: np.ndarray  # (2, lanes): the features tallied together, and their tables' starts
    left_sums: np.ndarray  # (labels, lanes)
    values: np.ndarray  # (position in the node, lanes)
    left_bits: np.ndarray  # (eight positions in the node, lanes): a bit for each that goes left
    # By cut on trial:
    cut_bins: np.ndarray
    cut_scores: np.ndarray
    left_masses: np.ndarray
    left_amounts: np.ndarray
    # By position in the node:
    reals: np.ndarray  # targets, and later the values of the feature at hand
    drawn_amounts: np.ndarray  # of a small node, with labels too multiplied by the draws
    masses: np.ndarray
    amounts: np.ndarray  # in regression; with classes, the labels
    keys: np.ndarray  # ranks in the feature at hand
    bins: np.ndarray  # (2, rows): the best cut's bins, and those on trial
    spare: np.ndarray
    # All zero between uses:
    table: np.ndarray
    shared_table: np.ndarray
    bitmap: np.ndarray
    class_mass: np.ndarray
    # By label:
    label_class: np.ndarray
    label_draws: np.ndarray
    label_weight: np.ndarray
    left_draws: np.ndarray
    # By class and by category:
    class_label: np.ndarray
    category_order: np.ndarray
    category_mean: np.ndarray


class Trees(NamedTuple):
    """Consecutive trees as flat arrays. docs/formats.md defines each."""

    tree_size: np.ndarray
    kind: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    category_sets: np.ndarray
    leaf_count: np.ndarray
    leaf_class: np.ndarray
    leaf_value: np.ndarray
    # The details, which predicting with whole trees does not need. They may be empty.
    inner_count: np.ndarray
    inner_class: np.ndarray
    inner_value: np.ndarray
    rows: np.ndarray
    gain: np.ndarray


NODE_TYPES = {
    "tree_size": np.uint32,
    "kind": np.uint8,
    "feature": np.uint32,
    "threshold": np.float64,
    "category_sets": np.uint8,
    "leaf_count": np.uint32,
    "leaf_class": np.uint16,
    "leaf_value": np.float64,
    "inner_count": np.uint32,
    "inner_class": np.uint16,
    "inner_value": np.float64,
    "rows": np.uint32,
    "gain": np.float64,
}
DETAILS = ("inner_count", "inner_class", "inner_value", "gain")


def kept_types(n_features: int) -> dict[str, Any]:
    """The types in a fitted forest. The kernels get `feature` as NODE_TYPES has it."""
    return {**NODE_TYPES, "feature": np.min_scalar_type(n_features)}


class Filled(NamedTuple):
    """How much of each kind of entry some `Trees` hold."""

    nodes: int
    splits: int
    sets: int
    leaf_values: int
    inner_values: int


class Nodes(NamedTuple):
    """A whole forest in format 1. The pickled estimators of release 1.0.0 name this class."""

    tree_size: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    right: np.ndarray
    rows: np.ndarray
    gain: np.ndarray
    value_count: np.ndarray
    value_output: np.ndarray
    value: np.ndarray
    category_sets: np.ndarray
