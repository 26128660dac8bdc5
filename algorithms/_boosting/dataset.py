"""Binning training rows once, in the layout that the kernels read. Many fits can share it."""

from dataclasses import dataclass

import numpy as np

from algorithms._boosting.binning import Bins, learn_bins
from algorithms._boosting.layout import BINS, LANES, OFFSET, STRIP, Table, aligned_zeros
from algorithms._kernels.jit import kernel, unsigned
from algorithms._tree_base.validation import categorical_mask, check_shape

_SPARSE_SHARE = 0.2  # of the rows, at most, lie outside a sparse feature's commonest bin
_SPARSE_SAVING = 16  # additions that a row must save to pay for a list of its own length


@dataclass(frozen=True)
class BinnedData:
    """Training rows as bins, with the Bins that made them."""

    bins: Bins
    table: Table

    @property
    def n_rows(self) -> int:
        return len(self.table.dense)


def bin_rows(X: np.ndarray, categorical: np.ndarray | None = None, threads: int = 1) -> BinnedData:
    """`X` is (rows, features), with NaN for gaps; `categorical` marks the columns of codes."""
    check_shape(X)
    n_rows, n_features = X.shape
    mask = categorical_mask(categorical, n_features)
    bins = learn_bins(X, mask)
    columns = bins.columns(X, threads)
    counts = np.zeros((n_features, BINS), np.int64)
    count_bins(columns, n_rows, counts)

    others = n_rows - counts.max(axis=1)
    sparse = (others > 0) & (others <= _SPARSE_SHARE * n_rows)
    if (1 - 2 * others[sparse] / n_rows).sum() < _SPARSE_SAVING:
        sparse[:] = False
    members = _grouped(others > 0, sparse, bins)
    groups = np.zeros((len(members), 4), np.int64)
    lane_feature = np.full((len(members), LANES), -1, np.int64)
    highest, cells = bins.highest, 0
    for group, features in enumerate(members):
        height = highest[features[0]] + 1
        groups[group] = cells, height, len(features), mask[features[0]] and height > 3
        lane_feature[group, : len(features)] = features
        cells += height * LANES
    dense_groups = sum(not sparse[features[0]] for features in members)
    table = Table(
        columns=columns,
        groups=groups,
        lane_feature=lane_feature.ravel(),
        lane_mode=counts.argmax(axis=1)[lane_feature.ravel()],
        dense=aligned_zeros((n_rows, dense_groups * LANES), np.uint8),
        sparse_start=np.zeros(n_rows + 1 if sparse.any() else 0, np.int64),
        sparse_cells=np.empty(others[sparse].sum() + 1, np.uint32),
    )
    fill_rows(table)
    return BinnedData(bins, table)


def _grouped(varies: np.ndarray, sparse: np.ndarray, bins: Bins) -> list[np.ndarray]:
    """The features of each group: of one kind, and alike in height, the highest first."""
    highest = bins.highest
    unordered = bins.categorical & (highest > 2)  # two categories have only one order
    kind = 2 * sparse + unordered
    by_height = np.argsort(-highest, kind="stable")
    kinds = [by_height[(varies & (kind == each))[by_height]] for each in range(4)]
    return [own[start : start + LANES] for own in kinds for start in range(0, len(own), LANES)]


@kernel
def count_bins(columns: np.ndarray, n_rows: int, counts: np.ndarray) -> None:
    """Count the rows in each bin of each feature."""
    for feature in range(len(columns)):
        for row in range(n_rows):
            counts[feature, columns[feature, row]] += 1


@kernel
def fill_rows(table: Table) -> None:
    """Copy the columns to the dense rows, and to the lists of sparse cells."""
    columns, features, dense = table.columns, table.lane_feature, table.dense
    n_rows, dense_lanes = dense.shape
    for start in range(0, n_rows, STRIP):
        for lane in range(dense_lanes):
            if features[lane] >= 0:
                column = columns[features[lane]]
                for row in range(unsigned(start), unsigned(min(start + STRIP, n_rows))):
                    dense[row, lane] = column[row]
    listed = 0
    for row in range(table.sparse_start.size - 1):
        for lane in range(dense_lanes, features.size):
            if features[lane] >= 0:
                own = columns[unsigned(features[lane]), row]
                cell = table.groups[lane // LANES, OFFSET] + own * LANES + lane % LANES
                table.sparse_cells[unsigned(listed)] = cell
                listed += own != table.lane_mode[lane]
        table.sparse_start[row + 1] = listed
