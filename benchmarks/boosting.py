"""Gradient boosting against LightGBM, XGBoost, scikit-learn and CatBoost.

Each round fits on another random 65% of the rows and is scored on the rest, by log-loss
or rmse. Every library gets the same frame, splits its categories natively, and bins it itself.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from threadpoolctl import threadpool_limits

from benchmarks import grids
from benchmarks.boosters import (
    LEAF_ROWS,
    LEAVES,
    MODULES,
    PENALTY,
    ROUNDS,
    booster,
    equal_booster,
)
from benchmarks.datasets import synthetic_classification, synthetic_frequencies
from benchmarks.harness import Options, Timing, installed, print_table, race
from benchmarks.processes import print_compiling, python
from benchmarks.public import PublicTable, public_tables
from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from runner._keys import spell
from runner._pipeline.bind import bind

REAL = ("wdbc", "credit", "ames", "caravan", "telco", "cpu", "bikeshare", "pendigits", "magic04")
LARGER = ("letter", "adult")
BATCH_ROWS = 50_000
GRID = {
    "learning_rate": (0.03, 0.1, 0.3),
    "leaves": (7, 15, 31),
    "n_estimators": (25, 50, 100, 150, 200),
}
# Both in processes of their own: on Linux a child's peak memory starts from its parent's.
WRITE_LARGE = (
    "import numpy; from benchmarks.datasets import synthetic_classification; "
    "X, y = synthetic_classification(1_100_000, 30); numpy.save('X', X); numpy.save('y', y)"
)
FIT_LARGE = """
import sys, time, numpy
from sklearn.metrics import log_loss
from benchmarks.boosters import equal_booster
X, y, n = numpy.load("X.npy"), numpy.load("y.npy"), 1_000_000
model = equal_booster(sys.argv[1], False, int(sys.argv[2])).fit(X[:100], y[:100])
start = time.perf_counter()
model.fit(X[:n], y[:n])
print(time.perf_counter() - start, log_loss(y[n:], model.predict_proba(X[n:])))
"""

Fit = Callable[[pd.DataFrame, np.ndarray], Any]


def synthetic_tables() -> Iterator[PublicTable]:
    """Yield a table that is mostly zeros, and a large one of continuous columns."""
    for name, (X, y) in {
        "frequencies 5,000 x 57": synthetic_frequencies(5000, 57),
        "synthetic 100,000 x 30": synthetic_classification(100_000, 30),
    }.items():
        yield PublicTable(name, pd.DataFrame(X).add_prefix("x").assign(target=y), "binary")


def predict(table: PublicTable, model: Any, X: pd.DataFrame) -> np.ndarray:
    """Return numbers for regression, and otherwise probabilities."""
    return model.predict(X) if table.is_regression else model.predict_proba(X)


def fit_and_score(
    table: PublicTable, fits: Mapping[str, Fit], rounds: int
) -> tuple[dict[str, Timing], dict[str, float]]:
    """Return each library's times, with its last model, and its mean test loss."""
    X, y = table.X, table.y
    loss = root_mean_squared_error
    if not table.is_regression:
        loss = partial(log_loss, labels=np.unique(y))
    timings, losses = {}, dict.fromkeys(fits, 0.0)
    for train, test in ShuffleSplit(rounds, test_size=0.35, random_state=0).split(X):
        rows = X.iloc[train]
        for name, fit in fits.items():
            start = time.perf_counter()
            model = fit(rows, y[train])
            seconds = time.perf_counter() - start
            earlier = timings[name].seconds if name in timings else []
            timings[name] = Timing([*earlier, seconds], model)
            losses[name] += loss(y[test], predict(table, model, X.iloc[test])) / rounds
    return timings, losses


def print_ratios(
    title: str, header: list[str], rows: Mapping[str, tuple[float, list[float]]], n_speeds: int
) -> None:
    """Print a table of our seconds, `n_speeds` ratios of times, and then ratios of losses."""

    def formatted(ratios: Any) -> list[str]:
        return [f"{r:.1f}x" if i < n_speeds else f"{r - 1:+.1%}" for i, r in enumerate(ratios)]

    lines = [
        [name, f"{seconds:.3f}", *formatted(ratios)] for name, (seconds, ratios) in rows.items()
    ]
    columns = zip(*(ratios for _, ratios in rows.values()), strict=True)
    means = ["geometric mean", "", *formatted(map(statistics.geometric_mean, columns))]
    print_table(title, ["data", "ours, s", *header], [*lines, means])


def speedups(timings: Mapping[str, Timing]) -> list[float]:
    """Return how many times longer each peer takes than we do."""
    ours = timings["ours"]
    return [ours.speedup_over(timing) for name, timing in timings.items() if name != "ours"]


def equal_settings(libraries: list[str], options: Options) -> None:
    """Print the times to fit and to predict when all libraries grow trees of one size."""
    fitting, predicting, peers = {}, {}, libraries[1:]
    for table in *public_tables(options.data, REAL + LARGER), *synthetic_tables():
        models = {
            name: equal_booster(name, table.is_regression, options.threads) for name in libraries
        }
        fits = {name: model.fit for name, model in models.items()}
        if not fitting:
            fit_and_score(table, fits, 1)  # loads each library's code
        timings, losses = fit_and_score(table, fits, options.rounds_on(len(table.y)))
        ratios = [*speedups(timings), losses["ours"] / losses["LightGBM"]]
        fitting[table.name] = timings["ours"].median, ratios
        batch = table.X.sample(BATCH_ROWS, replace=True, random_state=0)
        calls = {name: partial(predict, table, models[name], batch) for name in libraries}
        timings = race(calls, options.repeats)
        predicting[table.name] = timings["ours"].median, speedups(timings)
    title = f"Fitting {ROUNDS} rounds of {LEAVES} leaves, {options.threads} thread(s) each"
    print_ratios(title, [*peers, "our loss against LightGBM's"], fitting, len(peers))
    print_ratios(f"Predicting {BATCH_ROWS:,} rows", peers, predicting, len(peers))


def million_rows(options: Options) -> None:
    """Print the time, loss and peak memory of one large fit, against LightGBM."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        python(["-c", WRITE_LARGE], Path(scratch))
        for threads in "12":
            runs: dict[str, list[list[float]]] = {"ours": [], "LightGBM": []}
            for library in [*runs] * options.repeats:
                done = python(["-c", FIT_LARGE, library, threads], Path(scratch))
                runs[library].append([*map(float, done.lines[-1][1].split()), done.peak_bytes])
            ours, theirs = (np.median(each, axis=0) for each in runs.values())
            losses = f"{ours[1]:.4f}, {theirs[1]:.4f}"
            peaks = f"{ours[2] / 1e6:.0f}, {theirs[2] / 1e6:.0f}"
            rows.append([threads, f"{ours[0]:.1f}", f"{theirs[0] / ours[0]:.1f}x", losses, peaks])
    header = ["threads", "ours, s", "LightGBM", "log-loss: ours, theirs", "peak, MB: ours, theirs"]
    print_table("The same fit on 1,000,000 x 30, which itself takes 264 MB", header, rows)


class CatBoostDefaults:
    """CatBoost at its defaults, given category columns as the codes that it needs."""

    def __init__(self, table: PublicTable, threads: int) -> None:
        self.categorical = list(table.X.select_dtypes("category"))
        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": threads}
        self.model = booster(
            "CatBoost", table.is_regression, cat_features=self.categorical, **quiet
        )

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "CatBoostDefaults":
        self.model.fit(self._coded(X), y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict(self._coded(X))

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict_proba(self._coded(X))

    def _coded(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: X[name].cat.codes for name in self.categorical})


def defaults(options: Options) -> None:
    """Print our defaults' time and loss against CatBoost's."""
    rows = {}
    for table in public_tables(options.data, REAL + LARGER):
        ours = booster("ours", table.is_regression, n_jobs=options.threads, random_state=0)
        fits = {"ours": ours.fit, "CatBoost": CatBoostDefaults(table, options.threads).fit}
        timings, losses = fit_and_score(table, fits, options.repeats)
        ratios = [*speedups(timings), losses["ours"] / losses["CatBoost"]]
        rows[table.name] = timings["ours"].median, ratios
    title = "Our defaults, early stopping included, against CatBoost's"
    print_ratios(title, ["CatBoost", "our loss against CatBoost's"], rows, 1)


def grid(options: Options) -> None:
    """Print the time of a grid of settings against GridSearchCV over LightGBM."""
    rows, n_splits = {}, 3
    equal = {"min_samples_leaf": LEAF_ROWS, "leaf_penalty": PENALTY, "subsample": 1}
    overrides = [f"{key}={spell(values)[1:-1]}" for key, values in GRID.items()]
    overrides += [f"{key}={value}" for key, value in {**equal, "max_features": "all"}.items()]
    for table in public_tables(options.data, ["wdbc", "telco", "magic04"]):
        request = parse_request(
            ["model=boost", f"split.repeats={n_splits}", *overrides], multirun=True
        )
        request.asked["dataset"] = [{"path": None, "target": table.target}]
        problem = bind(resolve_request(request), table.frame)[1][0]
        search = GridSearchCV(
            equal_booster("LightGBM", False, options.threads),
            {key.replace("leaves", "num_leaves"): values for key, values in GRID.items()},
            scoring="neg_log_loss",
            cv=[(split.train, split.test) for split in problem.splits],
            refit=False,
        )
        searches = {
            "ours": partial(grids.ours, problem, options.threads),
            "GridSearchCV": partial(search.fit, table.X, table.y),
        }
        timings = race(searches, options.repeats)
        rows[table.name] = timings["ours"].median, speedups(timings)
    title = f"3 learning rates x 3 leaf counts x 5 sizes, on {n_splits} splits"
    print_ratios(title, ["`GridSearchCV` over LightGBM"], rows, 1)


def main(options: Options) -> None:
    print_compiling("_boosting")
    libraries = installed(MODULES)
    if "LightGBM" in libraries:
        million_rows(options)  # first, while this process is small
    with threadpool_limits(options.threads):
        if "LightGBM" in libraries:
            equal_settings([name for name in libraries if name != "CatBoost"], options)
            grid(options)
        if "CatBoost" in libraries:
            defaults(options)
