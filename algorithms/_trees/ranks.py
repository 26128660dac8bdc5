"""Ranking each column once, for all the trees of a fit.

A value's *rank* is the number of distinct smaller values in its column. Missing values share the
column's *missing rank*, which is above every other. In a category column the rank is the code.
"""

import numpy as np

from algorithms._trees.jit import kernel
from algorithms._trees.layout import MISSING_CATEGORY
from algorithms._trees.threads import map_spans, spans

_CELLS_AT_ONCE = 1 << 21  # bounds the temporary copies


def rank_columns(
    X: np.ndarray, categorical: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The ranks, of shape (features, rows), and each column's missing rank."""
    n_rows, n_features = X.shape
    ranks = np.empty((n_features, n_rows), np.uint32)
    missing_rank = np.empty(n_features, np.int64)

    def rank_span(span: range) -> None:
        part = slice(span.start, span.stop)
        columns = X[:, part].T.copy()
        assign_ranks(columns, np.argsort(columns, axis=1), ranks[part], missing_rank[part])

    map_spans(rank_span, spans(n_features, _CELLS_AT_ONCE // n_rows, threads), threads)
    for feature in np.flatnonzero(categorical).tolist():
        ranks[feature] = _category_codes(X[:, feature], feature)
        missing_rank[feature] = MISSING_CATEGORY
    return ranks, missing_rank


def _category_codes(column: np.ndarray, feature: int) -> np.ndarray:
    missing = np.isnan(column)
    valid = missing | ((column >= 0) & (column < MISSING_CATEGORY) & (column == np.floor(column)))
    if not valid.all():
        raise ValueError(
            f"Category column {feature} holds {column[~valid][0]:g}; its values must be "
            f"whole numbers from 0 to {MISSING_CATEGORY - 1}, or NaN."
        )
    return np.where(missing, MISSING_CATEGORY, column)


@kernel
def assign_ranks(
    columns: np.ndarray, order: np.ndarray, ranks: np.ndarray, missing_rank: np.ndarray
) -> None:
    """`order` sorts each column, NaN last."""
    for column in range(columns.shape[0]):
        distinct, previous = 0, np.nan
        for row in order[column]:
            value = columns[column, row]
            present = value == value
            distinct += present & (value != previous)
            ranks[column, row] = distinct - present
            previous = value
        missing_rank[column] = distinct
