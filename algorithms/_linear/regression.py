"""The linear regression estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from algorithms._linear.estimator import check_penalty, report_stop
from algorithms._linear.least_squares import fit_regression_path
from algorithms._objectives import OBJECTIVES, checked_objective, inverse_link
from algorithms._weights import weighted_rows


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
    loss : str, default="squared_error"
        Also "absolute_error", "quantile", and with a log link "poisson", "gamma" and "tweedie".
    power : float, default=1.5
        Of the Tweedie loss, between 1 and 2.
    quantile : float, default=0.5
        Of the quantile loss.
    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns of X have string names.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        l1_ratio: float = 0.0,
        loss: str = "squared_error",
        power: float = 1.5,
        quantile: float = 0.5,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.loss = loss
        self.power = power
        self.quantile = quantile

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit from scratch."""
        self.__dict__.pop("coef_", None)  # if this fit raises, the last must not answer for it
        check_penalty(self.C, self.l1_ratio)
        features, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        features, target, weights = weighted_rows(
            features, target.astype(np.float64), sample_weight
        )
        objective = checked_objective(self.loss, self.power, self.quantile, target)
        (fit,) = fit_regression_path(
            features,
            target,
            [float(self.C)],
            objective,
            l1_ratio=float(self.l1_ratio),
            sample_weight=weights,
        )
        report_stop(fit)
        self.coef_, self.intercept_ = fit.coef[0], float(fit.intercept[0])
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The fitted value of each row."""
        check_is_fitted(self)
        raw = validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_ + self.intercept_
        return inverse_link(OBJECTIVES[self.loss].link, raw)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of release 1.1.0 has no loss.
        super().__setstate__({"loss": "squared_error", "power": 1.5, "quantile": 0.5, **state})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")  # a fit that raised has still set n_features_in_
