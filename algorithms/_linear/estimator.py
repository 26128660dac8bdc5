"""What the two linear estimators share: checking settings, and telling of a failed fit."""

import warnings
from numbers import Real
from typing import Any, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from algorithms._linear.solution import LinearFit


def report_stop(fit: LinearFit) -> None:
    """Raise if the fit is useless, and warn the caller of `fit` if it is unfinished."""
    if fit.status == "diverged":
        raise ValueError(fit.message)
    if fit.status != "converged":
        warnings.warn(fit.message, ConvergenceWarning, stacklevel=3)


def check_penalty(strength: Any, l1_ratio: Any) -> None:
    """Raise ValueError unless the penalty's settings are valid."""
    check_not_negative("C", strength)
    if not (is_finite(l1_ratio, Real) and 0 <= l1_ratio <= 1):
        raise ValueError(f"l1_ratio must be a number from 0 to 1; got {l1_ratio!r}.")


def check_not_negative(name: str, value: Any) -> None:
    """Raise ValueError unless a setting is a finite number of at least 0."""
    if not (is_finite(value, Real) and value >= 0):
        raise ValueError(f"{name} must be a finite number, 0 or more; got {value!r}.")


def is_finite(value: Any, kind: type) -> bool:
    """Whether a value is a finite number of this kind, and no truth value."""
    return (
        not isinstance(value, bool) and isinstance(value, kind) and abs(cast(float, value)) < np.inf
    )
