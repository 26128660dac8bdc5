"""Slow, obvious versions of what docs/trees.md defines. They share no code with the kernels."""

from itertools import combinations, pairwise

import numpy as np

_WORD = 2**64 - 1


def split_mix(key, index):
    bits = (key + (index + 1) * 0x9E3779B97F4A7C15) & _WORD
    bits = ((bits ^ bits >> 30) * 0xBF58476D1CE4E5B9) & _WORD
    bits = ((bits ^ bits >> 27) * 0x94D049BB133111EB) & _WORD
    return bits ^ bits >> 31


def sample_draws(seed, tree, n_rows):
    key = split_mix(split_mix(seed, tree), 0)
    drawn = [split_mix(key, i) * n_rows >> 64 for i in range(n_rows)]
    return np.bincount(drawn, minlength=n_rows)


def feature_order(key, n_features):
    order = list(range(n_features))
    for i in range(n_features):
        other = i + (split_mix(key, 2 + i) * (n_features - i) >> 64)
        order[i], order[other] = order[other], order[i]
    return order


def node_value(y, weights, n_classes):
    if n_classes:
        return np.bincount(y, weights, n_classes) / weights.sum()
    return np.array([np.average(y, weights=weights)])


def total_impurity(y, weights, criterion):
    if criterion == "mse":
        return weights @ (y - weights @ y / weights.sum()) ** 2
    shares = np.bincount(y, weights) / weights.sum()
    shares = shares[shares > 0]
    return weights.sum() * (
        1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares)
    )


def gain(y, weights, criterion, left):
    sides = [total_impurity(y[side], weights[side], criterion) for side in (left, ~left)]
    return total_impurity(y, weights, criterion) - sum(sides)


def numeric_divisions(column):
    """Every threshold, with missing values on either side; then present against missing."""
    missing = np.isnan(column)
    for below, _ in pairwise(np.unique(column[~missing])):
        yield column <= below
        if missing.any():
            yield (column <= below) | missing
    yield ~missing


def all_set_divisions(column):
    codes = np.nan_to_num(column, nan=255)
    present = np.unique(codes)
    for size in range(1, len(present) // 2 + 1):
        for members in combinations(present, size):
            yield np.isin(codes, members)


def ordered_set_divisions(column, targets, draws):
    """The cuts of the categories when lined up by the mean of each of `targets`."""
    codes = np.nan_to_num(column, nan=255)
    for target in targets:
        means = {c: np.average(target[codes == c], weights=draws[codes == c]) for c in set(codes)}
        order = sorted(means, key=lambda code: (means[code], code))
        for size in range(1, len(order)):
            yield np.isin(codes, order[:size])


def random_division(column, categorical, key):
    """The rows that an extra tree's cut of this column sends left."""
    if categorical:
        places = [split_mix(key, int(code)) for code in np.nan_to_num(column, nan=255)]
        column = np.array(places, np.uint64).view(np.int64).astype(float)
    missing = np.isnan(column)
    if len(set(column[~missing])) < 2:
        return ~missing
    low, high, share = np.nanmin(column), np.nanmax(column), key % 2**53 / 2**53
    return (column <= low + share * (high - low)) | (missing & (key >= 2**63))


def goes_left(split, value):
    if np.isnan(value):
        return split["missing_left"]
    if "categories" in split:
        return value in split["categories"]
    return split["threshold"] is None or value <= split["threshold"]


def predict_from_arrays(stored, X):
    """(trees, rows, outputs), by the description of the stored arrays."""
    kinds, counts = iter(stored["kind"]), iter(stored["leaf_count"])
    splits = zip(stored["feature"], stored["threshold"], strict=True)
    sets = iter(np.unpackbits(stored["category_sets"], axis=1, bitorder="little"))
    classes, values = iter(stored["leaf_class"]), iter(stored["leaf_value"])
    outputs = np.zeros((len(stored["tree_size"]), len(X), max(stored["n_classes"], 1)))

    def read_subtree(tree, rows):
        if (kind := next(kinds)) == 0:
            for _ in range(next(counts, 1)):
                outputs[tree, rows, next(classes, 0)] = next(values)
            return
        feature, threshold = next(splits)
        split = {"missing_left": kind == 2, "threshold": threshold}
        if stored["categorical"][feature]:
            split["categories"] = np.flatnonzero(next(sets))
        left = np.array([goes_left(split, value) for value in X[rows, feature]], bool)
        read_subtree(tree, rows[left])
        read_subtree(tree, rows[~left])

    for tree in range(len(outputs)):
        read_subtree(tree, np.arange(len(X)))
    return outputs
