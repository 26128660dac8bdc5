"""Growing a forest from arrays. Nothing here imports scikit-learn."""

import math
import threading
from contextlib import closing

import numpy as np

from algorithms._kernels.jit import read_only
from algorithms._kernels.threads import spans, stream_spans
from algorithms._tree_base.validation import (
    categorical_mask,
    check_integer,
    check_shape,
    features_per_node,
)
from algorithms._trees.criteria import tabulate_terms
from algorithms._trees.fitted import Forest
from algorithms._trees.grow import OUT_OF_ROOM, grow_trees
from algorithms._trees.importances import tree_gains
from algorithms._trees.layout import (
    DETAILS,
    ENTROPY,
    GINI,
    MOST_CLASSES,
    MSE,
    Routes,
    Rules,
    Training,
    Trees,
)
from algorithms._trees.memory import kept_copy, new_nodes, new_scratch, written_part
from algorithms._trees.ranks import rank_columns

ROUTES = Routes()
_ROWS_PER_CALL = 200_000  # of all the trees in one kernel call, which Ctrl-C cannot interrupt
_COPIES, _MOST_COPIES = 64, 2**30  # of a row of mean weight, and of all rows
_TARGET_EXPONENT = 400  # the scaled target is under 2**400, so its sums of squares are finite


def grow_forest(
    X: np.ndarray,
    y: np.ndarray,
    *,
    n_classes: int,
    criterion: str,
    n_trees: int,
    max_depth: int | None,
    min_samples_leaf: int,
    max_features: str | int | float,
    bootstrap: bool,
    random_splits: bool = False,
    categorical: np.ndarray | None = None,
    class_weight: np.ndarray | None = None,
    sample_weight: np.ndarray | None = None,
    seed: int,
    threads: int = 1,
    detailed: bool = True,
) -> Forest:
    """Grow `n_trees` trees. The result depends on neither `threads` nor the order of the work.

    `X` is (rows, features), with NaN for missing values. `y` holds class codes below `n_classes`,
    or numbers when `n_classes` is 0. `categorical` marks the columns that hold category codes, and
    `class_weight` has a weight for each class code. `random_splits` grows extra trees.
    docs/trees.md defines the rest. Unless it is `detailed`, which takes twice the memory,
    the forest cannot be cut at a smaller depth, and can outline only its first tree.
    """
    X, y = read_only(X, np.float64), np.asarray(y)
    check_shape(X)
    if y.shape != (len(X),):
        raise ValueError(
            f"y must have one value for each of {len(X)} rows; its shape is {y.shape}."
        )
    n_rows, n_features = X.shape
    n_trees, threads = check_integer("n_trees", n_trees, 1), check_integer("threads", threads, 1)
    depth = n_rows if max_depth is None else check_integer("max_depth", max_depth, 1)
    if check_integer("n_classes", n_classes, 0) > MOST_CLASSES:
        raise ValueError(f"There can be at most {MOST_CLASSES:,} classes; got {n_classes:,}.")
    code = _criterion_code(criterion, n_classes)
    weights = _class_weights(class_weight, n_classes)
    copies, total = _as_copies(sample_weight, n_rows, bootstrap)
    terms, term_unit = tabulate_terms(code, total)
    rules = Rules(
        criterion=code,
        weighted=bool(np.any((weights != 0) & (weights != 1))),
        max_depth=min(depth, n_rows),
        min_leaf=min(check_integer("min_samples_leaf", min_samples_leaf, 1), n_rows),
        max_features=features_per_node(max_features, n_features, n_classes),
        bootstrap=bool(bootstrap),
        random_splits=bool(random_splits),
        seed=check_integer("seed", seed, 0) % 2**63,
        terms=terms,
        term_unit=term_unit,
        routes=ROUTES,
    )
    exponent = 0 if n_classes else _target_exponent(y)
    data = _prepare(X, y, exponent, weights, categorical, rules, threads)

    if copies is not None:
        eligible = np.repeat(data.eligible, copies[data.eligible])
        data = data._replace(eligible=eligible, sample_size=min(total, eligible.size))
    batches, gains, in_bag = _grow(data, rules, n_trees, exponent, detailed, threads)
    left_out = n_rows - np.bitwise_count(in_bag).sum(axis=1, dtype=np.int64)
    return Forest(
        n_classes=int(n_classes),
        categorical=data.categorical,
        batches=batches,
        oob_shares=left_out / n_rows if bootstrap else np.zeros(0),
        in_bag=in_bag if bootstrap else None,
        n_training_rows=n_rows,
        summed_gains=() if detailed else gains,
    )


def _as_copies(
    weights: np.ndarray | None, n_rows: int, bootstrap: bool
) -> tuple[np.ndarray | None, int]:
    """How many copies of each row stand for its weight, and the draws in a tree's sample."""
    if weights is None:
        return None, n_rows
    mean = min(_COPIES, _MOST_COPIES // n_rows)
    if (weights % 1 == 0).all() and weights.mean() <= mean:
        return weights.astype(np.int64), int(weights.sum())
    copies = np.rint(weights / weights.mean() * mean).astype(np.int64).clip(min=1)
    return copies, n_rows if bootstrap else int(copies.sum())


def _criterion_code(criterion: str, n_classes: int) -> int:
    for_classes = {"auto": ENTROPY, "entropy": ENTROPY, "gini": GINI}
    codes = for_classes if n_classes else {"auto": MSE, "mse": MSE, "squared_error": MSE}
    if not isinstance(criterion, str) or criterion not in codes:
        choices = "'entropy' or 'gini' for classes" if n_classes else "'mse' for regression"
        raise ValueError(f"criterion must be {choices}; got {criterion!r}.")
    return codes[criterion]


def _class_weights(class_weight: np.ndarray | None, n_classes: int) -> np.ndarray:
    """Scaled so that the largest is 1."""
    if class_weight is None:
        return np.ones(n_classes)
    weights = np.asarray(class_weight, np.float64)
    if weights.shape != (n_classes,):
        raise ValueError(f"class_weight must have one weight for each of {n_classes} classes.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("Class weights must be finite, not negative, and not all zero.")
    return weights / weights.max()


def _target_exponent(y: np.ndarray) -> int:
    """The power of two to scale the target by. Such scaling changes no digit."""
    largest = float(np.abs(y, dtype=np.float64).max())
    if not math.isfinite(largest):
        raise ValueError("The target must be finite.")
    return _TARGET_EXPONENT - math.frexp(largest)[1]


def _prepare(
    X: np.ndarray,
    y: np.ndarray,
    exponent: int,
    weights: np.ndarray,
    categorical: np.ndarray | None,
    rules: Rules,
    threads: int,
) -> Training:
    mask = categorical_mask(categorical, X.shape[1])
    if weights.size:
        if y.dtype.kind not in "iub" or y.min() < 0 or y.max() >= weights.size:
            raise ValueError(f"y must hold integer class codes from 0 to {weights.size - 1}.")
        classes, target = y.astype(np.uint16), np.zeros(0)
        eligible = np.flatnonzero(weights[classes]).astype(np.uint32)
        if not eligible.size:
            raise ValueError("Every class in y has a weight of zero.")
    else:
        classes, target = np.zeros(0, np.uint16), np.ldexp(y.astype(np.float64), exponent)
        eligible = np.arange(len(y), dtype=np.uint32)
    ranks = rank_columns(X, mask, ROUTES, threads)
    columns = read_only(X.T if rules.random_splits else X[:0], np.float64)
    return Training(
        X, columns, ranks, mask, bool(mask.any()), eligible, eligible.size, classes, target, weights
    )


class _Workspace(threading.local):
    """Each thread's own arrays, kept from one batch of trees to the next."""

    def __init__(self, data: Training, rules: Rules, batch: int) -> None:
        self.scratch = new_scratch(data, rules)
        self.values_per_node = min(max(data.class_weight.size, 1), 4)
        self.out = new_nodes(data, rules, batch, self.values_per_node)


def _grow(
    data: Training, rules: Rules, n_trees: int, exponent: int, detailed: bool, threads: int
) -> tuple[tuple[Trees, ...], tuple[np.ndarray, ...], np.ndarray]:
    n_rows, n_features = data.X.shape
    batches = spans(
        n_trees, _ROWS_PER_CALL // max(n_rows, n_rows * rules.max_features // 8), threads
    )
    longest = max(map(len, batches))
    in_bag = np.zeros((n_trees, -(-n_rows // 8)), np.uint8)
    own = _Workspace(data, rules, longest)

    def grow_batch(trees: range) -> tuple[Trees, np.ndarray]:
        bags = in_bag[trees.start : trees.stop]
        while (
            filled := grow_trees((data, rules, own.scratch, own.out), trees.start, bags)
        ).nodes == OUT_OF_ROOM:
            own.values_per_node *= 4
            own.out = new_nodes(data, rules, longest, own.values_per_node)
        nodes = written_part(own.out, len(trees), filled)
        if rules.criterion == MSE:
            for values in nodes.leaf_value, nodes.inner_value:
                np.ldexp(values, -exponent, out=values)
            np.ldexp(nodes.gain, -2 * _TARGET_EXPONENT, out=nodes.gain)
        gains = np.zeros(0) if detailed else tree_gains(nodes, n_features, [rules.max_depth])
        return kept_copy(nodes, n_features, () if detailed or trees.start == 0 else DETAILS), gains

    with closing(stream_spans(grow_batch, batches, threads)) as parts:
        grown, gains = zip(*parts, strict=True)
    return grown, gains, in_bag
