"""A path of 20 penalties in 5 folds, against scikit-learn's grid search and its path estimators.

Every method gets the same standardized matrix, folds and penalties, scores each fit, and refits
the best on all rows. We solve to 1e-6 or better; the peers keep their default tolerance of 1e-4.
RidgeCV needs no folds (with them, it is GridSearchCV), so it meets our one path on all rows.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.datasets import make_regression
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from algorithms._linear.fitting import fit_path
from algorithms._linear.lasso.quadratic import compile_kernel
from algorithms._linear.least_squares import fit_least_squares
from algorithms._linear.loss import probabilities_of_each
from algorithms._linear.solution import LinearFit
from benchmarks.datasets import Table, synthetic_classification
from benchmarks.harness import Options, print_table, race
from benchmarks.public import public_tables

NUMERIC = ("hitters", "diabetes", "ames", "winequality", "cpu", "bikeshare", "airquality")
CLASSES = ("wine", "penguins", "wdbc", "titanic", "credit", "telco")
PENALTIES = {"ridge": 0.0, "elastic net": 0.5, "lasso": 1.0}
VALUES, FOLDS = 20, 5
Folds = list[tuple[np.ndarray, np.ndarray]]


def main(options: Options) -> None:
    compile_kernel()
    with threadpool_limits(options.threads), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the peers' notices of max_iter and of future defaults
        print_table(
            f"Linear models: {VALUES} values of C x {FOLDS} folds",
            ["data", "penalty", "ours, ms", "GridSearchCV", "path estimator", "our best", "theirs"],
            [
                [table.name, name, *_time_searches(table, l1_ratio, options.repeats)]
                for table in _tables(options)
                for name, l1_ratio in PENALTIES.items()
            ],
        )


def _tables(options: Options) -> Iterator[Table]:
    for table in public_tables(options.data, NUMERIC + CLASSES):
        numbers = table.X.select_dtypes("number")
        columns = [scale(numbers.fillna(numbers.mean()))]
        for _, column in table.X.select_dtypes("category").items():
            columns.append(pd.get_dummies(column, drop_first=column.nunique() == 2, dtype=float))
        yield Table(table.name, np.hstack(columns), table.y, table.is_regression)
    for rows, width in [(20_000, 200), (100, 2_000)]:
        X, y = make_regression(rows, width, noise=50, random_state=0)
        yield Table(f"numeric {rows:,} x {width:,}", scale(X), y, is_regression=True)
    X, y = synthetic_classification(100, 1_000)
    yield Table("two classes 100 x 1,000", scale(X), y)


def _time_searches(table: Table, l1_ratio: float, repeats: int) -> list[str]:
    X, y = table.X, table.y
    splitter = KFold if table.is_regression else StratifiedKFold
    folds = list(splitter(FOLDS, shuffle=True, random_state=0).split(X, y))
    strengths = np.geomspace(100, 0.01, VALUES)
    if table.is_regression and l1_ratio:
        # LassoCV's own range: from the penalty that drops every column to a thousandth of it.
        strongest = np.abs((y - y.mean()) @ X).max() / l1_ratio * (FOLDS - 1) / FOLDS
        strengths = strongest * np.geomspace(1, 1e-3, VALUES)
    peers = _numeric_peers if table.is_regression else _class_peers
    grid_search, path_estimator = peers(table, strengths, l1_ratio, folds)
    is_ridge = table.is_regression and l1_ratio == 0
    timings = race(
        {
            "ours": lambda: _our_search(table, strengths.tolist(), l1_ratio, folds),
            "grid": lambda: abs(grid_search.fit(X, y).best_score_),
            "path": lambda: path_estimator.fit(X, y),
            "one path": lambda: fit_least_squares(X, y, strengths.tolist()) if is_ridge else None,
        },
        repeats,
    )
    ours, grid, path, one_path = timings.values()
    speedups = ours.speedup_over(grid), (one_path if is_ridge else ours).speedup_over(path)
    ratios = [f"{speedup:.1f}x" for speedup in speedups]
    return [f"{1000 * ours.median:.0f}", *ratios, f"{ours.value:.4g}", f"{grid.value:.4g}"]


def _our_search(table: Table, strengths: list[float], l1_ratio: float, folds: Folds) -> float:
    """Return the best mean squared error or accuracy."""

    def fit(rows: np.ndarray | slice, values: list[float]) -> list[LinearFit]:
        X, y = table.X[rows], table.y[rows]
        if table.is_regression:
            return fit_least_squares(X, y, values, l1_ratio=l1_ratio)
        return fit_path(X, y, y.max() + 1, values, l1_ratio=l1_ratio)

    scores = []
    for train, test in folds:
        fits, X, y = fit(train, strengths), table.X[test], table.y[test]
        assert all(result.status == "converged" for result in fits)
        coefs, intercepts = np.stack([f.coef for f in fits]), np.stack([f.intercept for f in fits])
        if table.is_regression:
            scores.append(-((coefs[:, 0] @ X.T + intercepts - y) ** 2).mean(axis=1))
        else:
            probabilities = probabilities_of_each(X, coefs, intercepts)
            scores.append([(proba.argmax(axis=1) == y).mean() for proba in probabilities])
    means = np.mean(scores, axis=0)
    fit(slice(None), [strengths[means.argmax()]])
    return abs(means.max())


def _numeric_peers(
    table: Table, strengths: np.ndarray, l1_ratio: float, folds: Folds
) -> tuple[GridSearchCV, Any]:
    if l1_ratio == 0:
        alphas, model = strengths, linear_model.Ridge()
        path_estimator = linear_model.RidgeCV(alphas)
    else:  # LassoCV is ElasticNetCV at l1_ratio=1
        alphas, model = strengths / len(folds[0][0]), linear_model.ElasticNet(l1_ratio=l1_ratio)
        path_estimator = linear_model.ElasticNetCV(alphas=alphas, l1_ratio=l1_ratio, cv=folds)
    search = GridSearchCV(model, {"alpha": alphas}, cv=folds, scoring="neg_mean_squared_error")
    return search, path_estimator


def _class_peers(
    table: Table, strengths: np.ndarray, l1_ratio: float, folds: Folds
) -> tuple[GridSearchCV, Any]:
    """Return scikit-learn's grid search and its path estimator, each with its quickest solver.

    liblinear is the quicker where it applies, though it penalises the intercept.
    """
    is_plain_lasso = l1_ratio == 1 and table.y.max() == 1
    solver = "lbfgs" if l1_ratio == 0 else "liblinear" if is_plain_lasso else "saga"
    model = linear_model.LogisticRegression(solver=solver, l1_ratio=l1_ratio)
    path_estimator = linear_model.LogisticRegressionCV(
        Cs=1 / strengths, l1_ratios=[l1_ratio], solver=solver, cv=folds, scoring="accuracy"
    )
    return GridSearchCV(model, {"C": 1 / strengths}, cv=folds), path_estimator
