"""One full-depth forest against scikit-learn, oneDAL and YDF: fitting, predicting and scores.

Each round fits on another random 65% of the rows and is scored on the rest, so the scores
beside the times are means over splits. Every library grows 100 trees to leaves of one row and draws
the same number of features at a node. oneDAL keeps its default binning. Of the criteria for
classes, oneDAL has only gini and YDF only entropy.
"""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module

import numpy as np
from sklearn.model_selection import ShuffleSplit

from algorithms._tree_base.validation import features_per_node
from benchmarks.datasets import Table, tables
from benchmarks.harness import Options, Timing, installed, print_table, race
from benchmarks.processes import print_compiling

TREES = 100
BATCH_ROWS = 50_000
MODULES = {
    "ours": "algorithms",
    "scikit-learn": "sklearn.ensemble",
    "oneDAL": "sklearnex.ensemble",
    "YDF": "ydf",
}
UNSUPPORTED = {("oneDAL", "entropy"), ("YDF", "gini")}

Predict = Callable[[np.ndarray], np.ndarray]
Fit = Callable[[np.ndarray, np.ndarray, int], Predict]  # of X, y and a seed


def estimator_fit(
    family: str, library: str, criterion: str, max_features: int, threads: int
) -> Fit:
    """Return the Fit of a library that has scikit-learn's interface."""
    name = family + ("Regressor" if criterion == "mse" else "Classifier")
    kind = getattr(import_module(MODULES[library]), name)
    sklearn_criterion = "squared_error" if criterion == "mse" else criterion

    def fit(X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        model = kind(TREES, criterion=sklearn_criterion, max_features=max_features, n_jobs=threads)
        model.set_params(random_state=seed).fit(X, y)
        if library == "oneDAL" and not hasattr(model, "_onedal_estimator"):
            raise RuntimeError("oneDAL handed this fit to scikit-learn.")
        return model.predict

    return fit


def ydf_fit(criterion: str, max_features: int, threads: int) -> Fit:
    """Return the Fit of YDF's random forest."""
    import ydf

    ydf.verbose(0)

    def columns(X: np.ndarray) -> dict[str, np.ndarray]:
        return {f"x{i}": column for i, column in enumerate(X.T.astype(np.float32, order="C"))}

    def fit(X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        model = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.REGRESSION if criterion == "mse" else ydf.Task.CLASSIFICATION,
            num_trees=TREES,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=max_features,
            winner_take_all=False,
            compute_oob_performances=False,
            num_threads=threads,
            random_seed=seed,
        ).train({**columns(X), "y": y})

        def predict(rows: np.ndarray) -> np.ndarray:
            outputs = model.predict(columns(rows), num_threads=threads)
            if criterion == "mse":
                return outputs
            winners = outputs.argmax(axis=1) if outputs.ndim == 2 else (outputs > 0.5).astype(int)
            return np.array(model.label_classes(), int)[winners]

        return predict

    return fit


@dataclass
class ScoredCandidate:
    """Each call fits on the next split, and keeps the model to be scored outside the race."""

    fit: Fit
    training: list[tuple[np.ndarray, np.ndarray]]
    models: list[Predict] = field(default_factory=list)

    def __call__(self) -> None:
        split = len(self.models)
        self.models.append(self.fit(*self.training[split], split))


@dataclass(frozen=True)
class Comparison:
    """The times and scores of each library, on one data set with one criterion."""

    data: str
    criterion: str
    fitting: dict[str, Timing]
    predicting: dict[str, Timing]
    scores: dict[str, float]  # accuracy in %, or rmse


def score(table: Table, predict: Predict, test: np.ndarray) -> float:
    """Return the accuracy in %, or the rmse, on the test rows."""
    y_pred, y_true = predict(table.X[test]), table.y[test]
    if table.is_regression:
        return float(np.sqrt(np.mean((y_pred - y_true) ** 2)))
    return float(100 * np.mean(y_pred == y_true))


def compare_on(
    family: str, table: Table, criterion: str, libraries: list[str], options: Options
) -> Comparison:
    """Return the times and scores of the libraries on one table."""
    rounds = options.rounds_on(len(table.X))
    splits = list(ShuffleSplit(rounds, test_size=0.35, random_state=0).split(table.X))
    training = [(table.X[train], table.y[train]) for train, _ in splits]
    n_classes = 0 if table.is_regression else len(np.unique(table.y))
    rule = "all" if family == "ExtraTrees" and table.is_regression else "auto"  # the defaults
    max_features = features_per_node(rule, table.X.shape[1], n_classes)
    fitters = {}
    for library in libraries:
        if (library, criterion) not in UNSUPPORTED:
            make = ydf_fit if library == "YDF" else partial(estimator_fit, family, library)
            fit = make(criterion, max_features, options.threads)
            # A small fit and prediction load the library's code before it is timed.
            fit(training[0][0][:100], training[0][1][:100], 0)(table.X[:1])
            fitters[library] = ScoredCandidate(fit, training)

    fitting = race(fitters, rounds)
    scores = {
        library: statistics.mean(
            score(table, model, test)
            for model, (_, test) in zip(fitter.models, splits, strict=True)
        )
        for library, fitter in fitters.items()
    }
    batch = table.X[np.random.default_rng(0).choice(splits[0][1], BATCH_ROWS)]
    predictions = {name: partial(fitter.models[0], batch) for name, fitter in fitters.items()}
    return Comparison(
        table.name, criterion, fitting, race(predictions, 3 * options.repeats), scores
    )


def speed_rows(
    measured: list[tuple[Comparison, dict[str, Timing]]], peers: list[str]
) -> list[list[str]]:
    """Return table rows of our time, and of how many times longer each peer takes."""
    rows, ratios = [], {peer: list[float]() for peer in peers}
    for comparison, timings in measured:
        row = [comparison.data, comparison.criterion, f"{timings['ours'].median:.3f}"]
        for peer in peers:
            if peer in timings:
                ratios[peer].append(timings["ours"].speedup_over(timings[peer]))
            row.append(f"{ratios[peer][-1]:.1f}x" if peer in timings else "")
        rows.append(row)
    means = [f"{statistics.geometric_mean(peer_ratios):.1f}x" for peer_ratios in ratios.values()]
    return [*rows, ["geometric mean", "", "", *means]]


def score_row(comparison: Comparison, libraries: list[str]) -> list[str]:
    """Return a table row of each library's score, and of ours less scikit-learn's."""
    ours, theirs = comparison.scores["ours"], comparison.scores["scikit-learn"]
    is_rmse = comparison.criterion == "mse"
    gap = f"{ours / theirs - 1:+.2%}" if is_rmse else f"{ours - theirs:+.2f}"
    digits = 3 if is_rmse else 2
    scores = [
        f"{comparison.scores[library]:.{digits}f}" if library in comparison.scores else ""
        for library in libraries
    ]
    return [*scores, gap, str(len(comparison.fitting["ours"].seconds))]


def compare(family: str, criteria: list[str], libraries: list[str], options: Options) -> None:
    """Print the tables of one family of estimators; `criteria` are those for classes."""
    comparisons = [
        compare_on(family, table, criterion, libraries, options)
        for table in tables(options.data)
        for criterion in (["mse"] if table.is_regression else criteria)
    ]
    threads, peers = f"{options.threads} thread(s) each", libraries[1:]
    header = ["data", "criterion", "ours, s", *peers]
    print_table(
        f"{family}: fitting {TREES} trees on 65% of the rows, {threads}",
        header,
        speed_rows([(comparison, comparison.fitting) for comparison in comparisons], peers),
    )
    print_table(
        "Those forests on the other 35%: accuracy in %, or rmse",
        ["data", "criterion", *libraries, "ours less scikit-learn", "splits"],
        [
            [comparison.data, comparison.criterion, *score_row(comparison, libraries)]
            for comparison in comparisons
        ],
    )
    print_table(
        f"Predicting {BATCH_ROWS:,} rows drawn from the test rows, {threads}",
        header,
        speed_rows([(comparison, comparison.predicting) for comparison in comparisons], peers),
    )


def main(options: Options) -> None:
    print_compiling("_trees")
    compare("RandomForest", ["gini", "entropy"], installed(MODULES), options)
