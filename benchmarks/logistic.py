"""Logistic regression against scikit-learn's: a sweep over C, and single fits of awkward shapes."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from algorithms import LogisticRegression
from algorithms._linear.fitting import fit_path
from algorithms._linear.loss import probabilities_of_each
from benchmarks.datasets import PUBLIC_FILES, Table, read_public, synthetic_classification
from benchmarks.harness import Options, print_table, race
from runner._data.dataset import Dataset
from runner._data.loading import load_table
from runner._data.splits import Split, SplitOptions, make_splits
from runner._evaluation.metrics import score
from runner._execution.evaluate import evaluate
from runner._execution.job import Job
from runner._io.options import DatasetOptions
from runner._models.candidate import Candidate
from runner._models.logreg import Logreg
from runner._models.training import prepare_training
from runner._predictions import Predictions
from runner._threads import preparing_with

MODEL = Logreg("logreg")
STRENGTHS = np.geomspace(1e-2, 1e2, 20)
SPLITS = SplitOptions("random", repeats=10, test_size=0.35, stratify=True)
PRECISION = 1e-6  # of the coefficients and intercepts
PEER_TOLERANCES = [10.0**-exponent for exponent in range(6, 12)]


def main(options: Options) -> None:
    with threadpool_limits(options.threads), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the peers' notices of max_iter and of future defaults
        tables = [
            Table("wdbc", *load_breast_cancer(return_X_y=True)),
            Table("synthetic 100,000 x 50", *synthetic_classification(100_000, 50)),
        ]
        print_table(
            f"Logistic regression: {len(STRENGTHS)} values of C x {SPLITS.repeats} splits",
            ["data", "method", "seconds", "ours is faster by", "in a run", "best mean accuracy"],
            [row for table in tables for row in _sweep_rows(table, options)],
        )
        print_table(
            "Logistic regression: one fit at C=1",
            ["data", "method", "seconds", "ours is faster by", "coefficient error", "accuracy"],
            [row for table in _awkward_tables(options) for row in _fit_rows(table, options)],
        )


def _sweep_rows(table: Table, options: Options) -> Iterator[list[str]]:
    """Yield a table row for each way to sweep C.

    We fit to 1e-6 and compute every metric. The peers stop at 1e-4 and compute accuracy.
    """
    frame = pd.DataFrame(table.X).add_prefix("x").assign(y=table.y)
    dataset = load_table(DatasetOptions(table.name, target="y"), SPLITS, frame).dataset
    splits = make_splits(dataset, SPLITS, seed=0)
    folds = [(split.train, split.test) for split in splits]

    def sweep(accuracies: Callable[[Dataset, Split], Sequence[float]]) -> float:
        return float(np.mean([accuracies(dataset, split) for split in splits], axis=0).max())

    sweeps = {
        "ours": lambda: sweep(_score_test_rows),
        "ours as in a run, training rows scored too": lambda: sweep(_run_job),
        "GridSearchCV": lambda: _grid_search(table, folds),
        "LogisticRegressionCV": lambda: _path_search(table, folds),
    }
    timings = race(sweeps, options.rounds_on(len(table.X)))
    ours = [timing for name, timing in timings.items() if name.startswith("ours")]
    for name, timing in timings.items():
        ratios = ["" if timing in ours else f"{our.speedup_over(timing):.1f}x" for our in ours]
        yield [table.name, name, f"{timing.median:.3f}", *ratios, f"{timing.value:.4f}"]


def _score_test_rows(dataset: Dataset, split: Split) -> list[float]:
    """Return the test accuracy at each strength, doing only the work that the peers do."""
    training = prepare_training(dataset, split.train, Candidate(MODEL, {}), seed=0, threads=1)
    with preparing_with(1):
        test = training.preprocessor.transform(dataset.inputs, split.test)
    fits = fit_path(training.features, training.target, 2, STRENGTHS.tolist())
    assert all(fit.status == "converged" for fit in fits)
    coefs, intercepts = np.stack([f.coef for f in fits]), np.stack([f.intercept for f in fits])
    probabilities = np.stack(list(probabilities_of_each(test, coefs, intercepts)))
    predictions = Predictions.from_probabilities(probabilities)
    return list(score(dataset.target[split.test], predictions, n_classes=2, positive=1)["accuracy"])


def _run_job(dataset: Dataset, split: Split) -> list[float]:
    defaults = {**dict.fromkeys(MODEL.keys), "solver": "auto", "l1_ratio": 0.0}
    grid = tuple(Candidate(MODEL, MODEL.resolve({**defaults, "C": C})) for C in STRENGTHS)
    results = evaluate(dataset, Job(grid, split, seed=0, diagnose=False), threads=1)
    return [result.scores["accuracy"] for result in results]


def _grid_search(table: Table, folds: list[tuple[np.ndarray, np.ndarray]]) -> float:
    pipeline = make_pipeline(StandardScaler(), linear_model.LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": 1 / STRENGTHS}, cv=folds, refit=False)
    return float(search.fit(table.X, table.y).cv_results_["mean_test_score"].max())


def _path_search(table: Table, folds: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """Return LogisticRegressionCV's best accuracy.

    It cannot standardize within a split, so all the rows are standardized once.
    """
    search = linear_model.LogisticRegressionCV(
        Cs=np.sort(1 / STRENGTHS), cv=folds, scoring="accuracy", refit=False
    )
    scores = search.fit(StandardScaler().fit_transform(table.X), table.y).scores_
    by_split = next(iter(scores.values())) if isinstance(scores, dict) else scores
    return float(by_split.mean(axis=0).max())


def _awkward_tables(options: Options) -> Iterator[Table]:
    yield Table("synthetic 2,000 x 5,000", *synthetic_classification(2_000, 5_000))
    file, target = PUBLIC_FILES["letter"]
    if (options.data / file).is_file():
        yield Table("letter", *read_public(options.data / file, target))
    else:
        print(f"Skipping letter: {file} is not in {options.data}.")


def _fit_rows(table: Table, options: Options) -> Iterator[list[str]]:
    """Yield a table row for our fit, and for each of scikit-learn's solvers at equal precision."""
    X, y = StandardScaler().fit_transform(table.X), table.y
    optimum = _parameters(_peer("newton-cg", 1e-14).fit(X, y))
    models = {"ours": LogisticRegression()}
    # A Hessian of the wide table would take newton-cholesky many times longer than the others.
    for solver in ["lbfgs", "newton-cg"] + ["newton-cholesky"] * (X.shape[1] < len(X)):
        tol = _loosest_tolerance(solver, X, y, optimum)
        models[f"scikit-learn {solver}, tol={tol:.0e}"] = _peer(solver, tol)
    models["scikit-learn at its defaults"] = linear_model.LogisticRegression()
    timings = race(
        {name: partial(model.fit, X, y) for name, model in models.items()}, options.repeats
    )
    for name, model in models.items():
        ratio = "" if name == "ours" else f"{timings['ours'].speedup_over(timings[name]):.1f}x"
        error, accuracy = np.abs(_parameters(model) - optimum).max(), model.score(X, y)
        seconds = timings[name].median
        yield [table.name, name, f"{seconds:.3f}", ratio, f"{error:.0e}", f"{accuracy:.4f}"]


def _loosest_tolerance(solver: str, X: np.ndarray, y: np.ndarray, optimum: np.ndarray) -> float:
    """Return the loosest tolerance that comes within PRECISION, or else the closest one."""
    errors: dict[float, float] = {}
    for tol in PEER_TOLERANCES:
        errors[tol] = np.abs(_parameters(_peer(solver, tol).fit(X, y)) - optimum).max()
        if errors[tol] <= PRECISION:
            break
    return min(errors, key=lambda tol: errors[tol])


def _peer(solver: str, tol: float) -> linear_model.LogisticRegression:
    return linear_model.LogisticRegression(solver=solver, tol=tol, max_iter=10_000)


def _parameters(model: Any) -> np.ndarray:
    """Return the coefficients and intercepts, less any constant that all intercepts share."""
    shift = model.intercept_.mean() if len(model.intercept_) > 1 else 0
    return np.column_stack([model.coef_, model.intercept_ - shift])
