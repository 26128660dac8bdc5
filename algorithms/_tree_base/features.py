"""Turning an estimator's X into the matrix that the kernels read, with categories as codes."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from algorithms._tree_base.validation import MAX_CATEGORIES

Categories = dict[int, np.ndarray]  # by column position: its labels, in the order of their codes

_AS_NUMBERS: dict[str, Any] = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}


def read_training_features(estimator: Any, X: Any, marked: Any) -> tuple[np.ndarray, Categories]:
    """Return X as floats, and the labels of its category columns.

    `marked` is the `categorical_features` setting. The estimator learns the columns' names.
    """
    from_dtype = isinstance(marked, str) and marked == "from_dtype"
    if marked is None or (from_dtype and not isinstance(X, pd.DataFrame)):
        return validate_data(estimator, X, **_AS_NUMBERS), {}
    columns = _columns(estimator, X, reset=True)
    if from_dtype:
        positions = [position for position, column in enumerate(columns) if _holds_labels(column)]
    else:
        positions = _positions(marked, len(columns), getattr(estimator, "feature_names_in_", []))
    categories = {position: _labels(columns[position]) for position in positions}
    return _encode(estimator, columns, categories), categories


def read_features(estimator: Any, X: Any, categories: Categories) -> np.ndarray:
    """Return new rows as floats, with the category codes that training gave."""
    if not (categories or isinstance(X, pd.DataFrame)):
        return validate_data(estimator, X, reset=False, **_AS_NUMBERS)
    return _encode(estimator, _columns(estimator, X, reset=False), categories)


def _columns(estimator: Any, X: Any, reset: bool) -> list[pd.Series]:
    if isinstance(X, pd.DataFrame):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    else:
        dtype = None if isinstance(X, np.ndarray) else object  # or a mixed list would become text
        X = pd.DataFrame(
            validate_data(estimator, X, reset=reset, dtype=dtype, ensure_all_finite=False)
        )
    return [column for _, column in X.items()]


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
    """Return the labels that occur in the column, in the order of their codes."""
    if isinstance(coded := column.array, pd.Categorical):
        # A missing value has the code -1, and is counted in a first bin that is then dropped.
        counts = np.bincount(coded.codes + np.intp(1), minlength=len(coded.categories) + 1)[1:]
        labels = np.asarray(coded.categories)[counts > 0]
    else:
        labels = np.asarray(pd.factorize(column, sort=True)[1])
    if len(labels) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {column.name!r} has {len(labels):,} categories, and a tree takes at most "
            f"{MAX_CATEGORIES}. Pool the rare ones, or leave the column out."
        )
    return labels


def _encode(estimator: Any, columns: list[pd.Series], categories: Categories) -> np.ndarray:
    """Return the matrix of floats.

    It is checked column by column: scikit-learn's check of a whole frame can outlast a small fit.
    """
    by_column = np.empty((len(columns), len(columns[0]) if columns else 0))
    for position, (column, out) in enumerate(zip(columns, by_column, strict=True)):
        if position in categories:
            out[:] = _codes(column, categories[position])
        elif isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            out[:] = column.to_numpy()
        else:
            out[:] = check_array(column.to_frame(), estimator=estimator, **_AS_NUMBERS)[:, 0]
    return check_array(by_column.T, estimator=estimator, input_name="X", **_AS_NUMBERS)


def _codes(column: pd.Series, labels: np.ndarray) -> np.ndarray:
    """Return each row's code. An unseen label gets -1, which is in no set of categories."""
    if isinstance(column.array, pd.Categorical):
        positions, distinct = column.array.codes, column.array.categories
    else:
        positions, distinct = pd.factorize(column.array)
    code_of = {label: code for code, label in enumerate(labels.tolist())}
    codes = [code_of.get(label, -1) for label in np.asarray(distinct).tolist()]
    return np.array([*codes, np.nan])[positions]  # a missing value has the position -1
