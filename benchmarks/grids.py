"""A forest grid against GridSearchCV: the same splits, settings and ten metrics."""

import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from benchmarks.datasets import synthetic_classification
from benchmarks.harness import Options, print_table, race
from runner._config.experiment import Engine
from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from runner._execution.problem import Problem
from runner._keys import spell
from runner._observer import Observer
from runner._pipeline.bind import bind
from runner._search.base import Grid
from runner._search.sweep import run_sweep

DEPTHS = (3, 5, 8, 12, None)
SCORERS = [
    *("accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc"),
    *("average_precision", "neg_log_loss", "neg_brier_score", "matthews_corrcoef"),
]


def synthetic_frame(rows: int, columns: int) -> pd.DataFrame:
    features, target = synthetic_classification(rows, columns)
    return pd.DataFrame(features).add_prefix("x").assign(y=target)


def forest_problem(frame: pd.DataFrame | None, sizes: Sequence[int]) -> Problem:
    axes = [f"depth={spell(DEPTHS)[1:-1]}", f"n_estimators={spell(sizes)[1:-1]}"]
    request = parse_request(["model=forest", "split.repeats=10", *axes], multirun=True)
    if frame is not None:
        request.asked["dataset"] = [{"path": None, "target": "y"}]
    return bind(resolve_request(request), frame)[1][0]


def ours(problem: Problem, threads: int) -> float:
    """Also gives training and out-of-bag scores and importances, which the peer is spared."""
    (results,) = run_sweep([(problem, Grid())], Engine("local", threads), None, Observer()).results
    return float(results.frame()["accuracy"].mean())


def grid_search(problem: Problem, sizes: Sequence[int], threads: int) -> float:
    """A fixed `random_state` would give every split the same luck, which sways small forests."""
    np.random.seed(0)
    search = GridSearchCV(
        RandomForestClassifier(criterion="entropy"),
        {"max_depth": DEPTHS, "n_estimators": sizes},
        scoring=SCORERS,
        cv=[(split.train, split.test) for split in problem.splits],
        refit=False,
        n_jobs=threads,
    )
    with threadpool_limits(threads), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        search.fit(problem.dataset.features, problem.dataset.target)
    return float(search.cv_results_["mean_test_accuracy"].mean())


def main(options: Options) -> None:
    cases = {
        "wdbc": (None, (10, 25, 50, 100, 200)),
        "50,000 x 30": (synthetic_frame(50_000, 30), (4, 8, 12, 16, 20)),
    }
    against, scaling = [], []
    for name, (frame, sizes) in cases.items():
        problem = forest_problem(frame, sizes)
        ours(problem, 2)  # loads the kernels
        entrants = {
            "ours": partial(ours, problem, options.threads),
            "peer": partial(grid_search, problem, sizes, options.threads),
        }
        we, they = race(entrants, options.repeats).values()
        times = [f"{we.median:.2f}", f"{they.median:.1f}", f"{we.speedup_over(they):.0f}x"]
        against.append([name, spell(sizes), *times, f"{we.value:.4f}", f"{they.value:.4f}"])
        by_cores = {str(cores): partial(ours, problem, cores) for cores in (1, 2)}
        one, two = race(by_cores, 2 * options.rounds_on(len(problem.dataset.target))).values()
        scaling.append(
            [name, f"{one.median:.2f}", f"{two.median:.2f}", f"{two.speedup_over(one):.2f}x"]
        )
    print_table(
        f"5 depths x 5 sizes x 10 splits, {options.threads} thread(s) each",
        ["data", "trees", "ours, s", "GridSearchCV, s", "ratio", "our accuracy", "theirs"],
        against,
    )
    print_table("The same sweep on two cores", ["data", "one, s", "two, s", "ratio"], scaling)
