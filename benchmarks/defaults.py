"""A file and a target alone: how often a run stops, and whether its promise holds on new rows."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics

import runner
from benchmarks.harness import Options, print_table
from benchmarks.public import MORE, NAMES, RICH, TARGET, PublicTable, public_tables

MOST_TRAINED, LEAST_TRAINED = 1500, 150
UNDATED = ("bikeshare", "airquality")  # these come again, held back by time
MODELS = ("default", "boost")


def studies(table: PublicTable, count: int) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Rows to train on and rows to score on: later ones, other subjects', or many others."""
    frame = table.frame
    for seed in range(count if table.later is None and table.subjects is None else 4 * count):
        random = np.random.default_rng(seed)
        if table.later is not None:
            is_trained = table.later <= np.quantile(table.later, random.uniform(0.55, 0.92))
            later = frame[~is_trained].iloc[np.argsort(table.later[~is_trained], kind="stable")]
            yield frame[is_trained], later
            continue
        if table.subjects is not None:
            codes, names = pd.factorize(table.subjects)
            is_trained = random.permutation(len(names))[codes] % 3 == 0
        else:
            is_trained = random.permutation(len(frame)) < min(MOST_TRAINED, len(frame) // 6)
        if is_trained.sum() >= LEAST_TRAINED:
            yield frame[is_trained], frame[~is_trained]


def true_score(run: runner.Run, metric: str, new: pd.DataFrame) -> float:
    said, truth = run.predict(new, force=True), new[TARGET]
    if metric == "roc_auc":
        return metrics.roc_auc_score(truth, said["probability_1"])
    measures = {
        "rmse": metrics.root_mean_squared_error,
        "poisson_deviance": metrics.mean_poisson_deviance,
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
    }
    return measures[metric](truth, said["prediction"])


def findings(table: PublicTable, options: Options, folder: Path) -> Iterator[dict[str, object]]:
    kind = (
        "dated"
        if table.later is not None
        else "independent"
        if table.subjects is None
        else "grouped"
    )
    for trained, new in studies(table, options.repeats):
        for model in MODELS:
            words = [f"dataset.target={TARGET}", f"output_dir={folder}", "tracking=none"]
            words += ["explain.importance=false", f"engine.workers={options.threads}"]
            words += [f"model={model}", "split.repeats=5"] * (model != "default")
            found: dict[str, object] = {"kind": kind, "table": table.name, "stops": 0}
            try:
                run = runner.run(words, data=trained)
            except runner.DataError:
                yield found | {"stops": 100}
                continue
            (problem,) = run.info["problems"]
            # A promise for dated rows reaches as far ahead as one test window.
            tested = new.head(round(problem["split"]["test_rows"])) if kind == "dated" else new
            true, promised = true_score(run, problem["metric"], tested), problem["expected_score"]
            covers = 100 * (promised["low"] <= true <= promised["high"])
            yield found | {"covers": covers, "scheme": problem["split"]["scheme"]}


def main(options: Options) -> None:
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        tables = public_tables(
            options.data, [n for n in (*NAMES, *RICH, *MORE) if n not in UNDATED]
        )
        found = pd.DataFrame(row for t in tables for row in findings(t, options, Path(scratch)))
    for by in ("all", "kind", "table"):
        groups = found.assign(all="all").groupby(by, sort=False)
        table = groups[["covers", "stops"]].mean().round().assign(studies=groups.size())
        table["splits"] = groups["scheme"].agg(lambda own: ", ".join(own.dropna().unique()))
        header = [by, "interval covers, %", "stops, %", "studies", "splits chosen"]
        print_table(f"Default settings, by {by}", header, table.reset_index().to_numpy().tolist())
