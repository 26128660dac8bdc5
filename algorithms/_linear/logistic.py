"""The logistic regression estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from algorithms._linear.estimator import check_not_negative, check_penalty, is_finite, report_stop
from algorithms._linear.fitting import fit_path
from algorithms._linear.loss import probabilities
from algorithms._weights import weighted_rows


class LogisticRegression(ClassifierMixin, BaseEstimator):
    """Binary or multinomial logistic regression with a ridge, lasso or elastic-net penalty.

    Minimises ``J = mean log-loss + C / m * (l1_ratio * |coef|₁ + (1 - l1_ratio) / 2 * |coef|²)``
    over ``m`` rows; the intercept is not penalised. ``C`` is the **strength** of the penalty, the
    reciprocal of scikit-learn's ``C``.

    Parameters
    ----------
    C : float, default=1.0
        Larger values shrink the coefficients more, and 0 is no penalty.
    solver : {"auto", "newton", "lbfgs", "gd", "sgd"}, default="auto"
        "newton" and "lbfgs" find the optimum. "gd" and "sgd" descend at the rate `alpha`, on all
        rows or on mini-batches. "auto" is "gd" if `alpha` is set, else the faster exact solver
        for the shape of the data.
    alpha : float, optional
        The learning rate: by default 1.0 for "gd" and 0.1 for "sgd". An error with the others.
    tol : float, optional
        "gd" and "sgd" stop when J changes by less than this (1e-4). "newton" and "lbfgs" stop
        when they estimate that every coefficient is this close to the optimum (1e-6).
    max_iter : int, optional
        By default 1,000 for "newton" and "sgd" (epochs), and 10,000 for "lbfgs" and "gd".
    batch_size : int, optional
        The most rows in a mini-batch, by default 32. An error unless the solver is "sgd".
    class_weight : dict or "balanced", optional
        A positive factor on the log-loss of each class's rows.
    random_state : int, RandomState or None, default=None
        Seeds the order of the rows under "sgd". The other solvers draw nothing.
    l1_ratio : float, default=0.0
        0 is ridge and 1 is the lasso. Above 0, coefficients can be exactly 0.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) for two classes, else (n_classes, n_features)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    solver_ : str
        The solver that was used.
    status_ : {"converged", "max_iter", "separable"}
        The last two come with a ConvergenceWarning. A fit that diverges raises ValueError.
    n_iter_ : int
    loss_ : float
        J at the fitted coefficients.
    loss_curve_ : ndarray of shape (n_iter_ + 1,)
        J at the start and after each iteration.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns of X have string names.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        solver: str = "auto",
        alpha: float | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        batch_size: int | None = None,
        class_weight: dict[Any, float] | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        l1_ratio: float = 0.0,
    ) -> None:
        self.C = C
        self.solver = solver
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.class_weight = class_weight
        self.random_state = random_state
        self.l1_ratio = l1_ratio

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit from scratch."""
        self.__dict__.pop("coef_", None)  # if this fit raises, the last must not answer for it
        self._check_numbers()
        features, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
        features, labels, weights = weighted_rows(features, labels, sample_weight)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y holds one class, {classes[0]}; at least two are needed.")
        (fit,) = fit_path(
            features,
            codes,
            len(classes),
            [float(self.C)],
            l1_ratio=float(self.l1_ratio),
            solver=self.solver,
            alpha=self.alpha,
            tol=self.tol,
            max_iter=self.max_iter,
            batch_size=self.batch_size,
            class_weight=self._weights(classes, labels, weights),
            sample_weight=weights,
            seed=self._seed(),
        )
        report_stop(fit)
        self.classes_, self.coef_, self.intercept_ = classes, fit.coef, fit.intercept
        self.solver_, self.status_, self.n_iter_ = fit.solver, fit.status, fit.n_iter
        self.loss_, self.loss_curve_ = fit.loss, fit.loss_curve
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log-odds of `classes_[1]`, or with more classes a score for each."""
        scores = self._features(X) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class, the first of `classes_` among equals."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A column for each of `classes_`."""
        return probabilities(self._features(X), self.coef_, self.intercept_)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Finite even where the probability itself rounds to 0."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros_like(scores), scores])
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"l1_ratio": 0.0, **state})  # a pickle of release 1.0.0 has none

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")  # a fit that raised has still set n_features_in_

    def _features(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _check_numbers(self) -> None:
        check_penalty(self.C, self.l1_ratio)
        check_not_negative("tol", 0 if self.tol is None else self.tol)
        for name, kind in (("alpha", Real), ("max_iter", Integral), ("batch_size", Integral)):
            value = getattr(self, name)
            if value is not None and not (is_finite(value, kind) and value > 0):
                noun = "number" if kind is Real else "integer"
                raise ValueError(f"{name} must be a positive {noun} or None; got {value!r}.")

    def _weights(
        self, classes: np.ndarray, labels: np.ndarray, row_weights: np.ndarray | None
    ) -> np.ndarray | None:
        if self.class_weight is None:
            return None
        if self.class_weight == "balanced" and row_weights is not None:
            sizes = np.bincount(np.searchsorted(classes, labels), row_weights)
            return sizes.sum() / (len(sizes) * sizes)
        weights = compute_class_weight(self.class_weight, classes=classes, y=labels)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise ValueError(f"class_weight must be positive; got {self.class_weight!r}.")
        return weights

    def _seed(self) -> int:
        source = check_random_state(self.random_state)
        return int(source.randint(2**31 - 1)) if self.solver == "sgd" else 0
