"""Turning an estimator's X into the matrix that the kernels read, with categories as codes."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from algorithms._trees.layout import MISSING_CATEGORY

Categories = dict[int, np.ndarray]  # by column position: its labels, in the order of their codes

_AS_NUMBERS: dict[str, Any] = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}


def read_training_features(estimator: Any, X: Any, marked: Any) -> tuple[np.ndarray, Categories]:
    """`marked` is the `categorical_features` setting. The estimator learns the columns' names."""
    from_dtype = isinstance(marked, str) and marked == "from_dtype"
    if marked is None or (from_dtype and not isinstance(X, pd.DataFrame)):
        return validate_data(estimator, X, **_AS_NUMBERS), {}
    frame = _as_frame(estimator, X, reset=True)
    if from_dtype:
        positions = [i for i in range(frame.shape[1]) if _holds_labels(frame.iloc[:, i])]
    else:
        positions = _positions(marked, frame.shape[1], getattr(estimator, "feature_names_in_", []))
    categories = {position: _labels(frame.iloc[:, position]) for position in positions}
    return _encode(estimator, frame, categories), categories


def read_features(estimator: Any, X: Any, categories: Categories) -> np.ndarray:
    if not categories:
        return validate_data(estimator, X, reset=False, **_AS_NUMBERS)
    return _encode(estimator, _as_frame(estimator, X, reset=False), categories)


def _as_frame(estimator: Any, X: Any, reset: bool) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    dtype = None if isinstance(X, np.ndarray) else object  # or a mixed list would become all text
    return pd.DataFrame(
        validate_data(estimator, X, reset=reset, dtype=dtype, ensure_all_finite=False)
    )


def _holds_labels(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("categorical", "string")


def _positions(marked: Any, n_features: int, names: Any) -> list[int]:
    if np.ndim(marked) != 1:
        raise ValueError(
            "categorical_features must be 'from_dtype', None, or a list of column names, "
            f"positions or booleans; got {marked!r}."
        )
    is_flag = [isinstance(column, bool | np.bool_) for column in marked]
    if any(is_flag):
        if not all(is_flag) or len(is_flag) != n_features:
            raise ValueError(f"categorical_features must have {n_features} booleans, or none.")
        return np.flatnonzero(marked).tolist()
    named = {name: position for position, name in enumerate(names)}
    positions = set()
    for column in marked:
        position = named.get(column, column)
        if not isinstance(position, Integral) or not 0 <= int(position) < n_features:
            raise ValueError(
                f"categorical_features holds {column!r}, which is neither a column's name "
                f"nor a position from 0 to {n_features - 1}."
            )
        positions.add(int(position))
    return sorted(positions)


def _labels(column: pd.Series) -> np.ndarray:
    labels = np.asarray(pd.factorize(column, sort=True)[1])
    if len(labels) > MISSING_CATEGORY:
        raise ValueError(
            f"Column {column.name!r} has {len(labels):,} categories, and a tree takes at most "
            f"{MISSING_CATEGORY}. Pool the rare ones, or leave the column out."
        )
    return labels


def _encode(estimator: Any, frame: pd.DataFrame, categories: Categories) -> np.ndarray:
    """An unseen label gets the code -1, which is in no set of categories."""
    frame = frame.copy(deep=False)
    for position, labels in categories.items():
        column = frame.iloc[:, position]
        codes = pd.Index(labels).get_indexer(pd.Index(column))
        frame.isetitem(position, np.where(column.isna(), np.nan, codes))
    return check_array(frame, estimator=estimator, input_name="X", **_AS_NUMBERS)
