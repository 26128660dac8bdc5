"""The linear regression estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from algorithms._linear.estimator import check_penalty, report_stop
from algorithms._linear.least_squares import fit_least_squares


class LinearRegression(RegressorMixin, BaseEstimator):
    """Least squares with a penalty: ridge, the lasso or the elastic net.

    Minimises ``mean (y - prediction)² / 2 + C / m * (l1_ratio * |coef|₁ + (1 - l1_ratio) / 2 *
    |coef|²)`` over ``m`` rows; the intercept is not penalised. That is scikit-learn's
    ``Ridge(alpha=C)`` and ``ElasticNet(alpha=C / m, l1_ratio=l1_ratio)``. The solution is exact, so
    there is no tolerance to set.

    Parameters
    ----------
    C : float, default=1.0
        Larger values shrink the coefficients more, and 0 is ordinary least squares.
    l1_ratio : float, default=0.0
        0 is ridge and 1 is the lasso. Above 0, coefficients can be exactly 0.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns of X have string names.
    """

    def __init__(self, C: float = 1.0, *, l1_ratio: float = 0.0) -> None:
        self.C = C
        self.l1_ratio = l1_ratio

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit from scratch."""
        self.__dict__.pop("coef_", None)  # if this fit raises, the last must not answer for it
        check_penalty(self.C, self.l1_ratio)
        features, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        (fit,) = fit_least_squares(
            features, target.astype(np.float64), [float(self.C)], l1_ratio=float(self.l1_ratio)
        )
        report_stop(fit)
        self.coef_, self.intercept_ = fit.coef[0], float(fit.intercept[0])
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The fitted value of each row."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_ + self.intercept_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")  # a fit that raised has still set n_features_in_
