"""`experiment=auto` against automatic tools, each with one core, on a third held back.

AUTOGLUON_PYTHON names the interpreter of AutoGluon's environment, which must lack Ray.
EARLIER_RELEASE may name a checkout of another release, which then runs too.
AUTOML_RESULTS may name a folder that keeps each entrant's results between runs.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

from benchmarks.harness import Options, print_table
from benchmarks.processes import ROOT
from benchmarks.public import RICH, PublicTable, public_tables

# Defaults and the portfolio are chosen on the first half, and the second is only reported.
HALVES = {
    "for choosing": (
        *("books", "amazon", "walmart", "passengers", "students", "sms"),
        *("telco", "concrete", "digits", "magic04", "ames", "pima"),
    ),
    "kept apart": (
        *("salaries", "cars", "bikes by day", "parkinsons", "shoppers", "cards"),
        *("adult", "molecules", "mortgages", "diamonds", "caravan", "leaves"),
    ),
}
PEERS = ("CatBoost", "Optuna+LightGBM", "skrub")
AGAINST_AUTOGLUON = ("concrete", "digits", "pima", "molecules", "mortgages", "salaries")
BUDGET, AUTOGLUON_BUDGET = 30, 300
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Entry = dict[str, float]  # loss and cpu; for ours, expected too


def enter(entrant: str, table: PublicTable, seconds: float) -> Entry:
    train, test = table.held_back()
    python = os.environ["AUTOGLUON_PYTHON"] if entrant == "AutoGluon" else sys.executable
    with tempfile.TemporaryDirectory() as scratch:
        train.to_parquet(Path(scratch, "train.parquet"), index=False)
        test.drop(columns=table.target).to_parquet(Path(scratch, "test.parquet"), index=False)
        words = [
            "-P",
            str(ROOT / "benchmarks" / "automl_entrants.py"),
            entrant,
            table.task,
            str(seconds),
            scratch,
        ]
        places = [os.environ["EARLIER_RELEASE"]] if entrant == "earlier release" else []
        places += [str(ROOT), os.environ.get("PYTHONPATH", "")]
        environment = {**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(places)}
        subprocess.run([python, *words], cwd=scratch, env=environment, check=True)
        found = dict(np.load(Path(scratch, "result.npz")))
    measure = root_mean_squared_error if table.is_regression else log_loss
    predicted = found.pop("predicted")
    if predicted.ndim == 2:
        predicted /= predicted.sum(axis=1, keepdims=True)  # some peers round to float32
    return {"loss": measure(test[table.target], predicted)} | {k: float(found[k]) for k in found}


def kept_entry(entrant: str, table: PublicTable) -> Entry:
    seconds = AUTOGLUON_BUDGET if entrant == "AutoGluon" else BUDGET
    if not (folder := os.environ.get("AUTOML_RESULTS")):
        return enter(entrant, table, seconds)
    kept = Path(folder, f"{table.name}-{entrant}.json")
    if not kept.exists():
        kept.write_text(json.dumps(enter(entrant, table, seconds)))
    return json.loads(kept.read_text())


def ratios_on(table: PublicTable) -> tuple[list[str], dict[str, float]]:
    """The table's row of losses, and our loss over each rival's."""
    entries = {entrant: kept_entry(entrant, table) for entrant in (*PEERS, "ours")}
    ours, kind = entries["ours"], "rich" if table.name in RICH else "plain"
    ratios = {f"{kind} tables / best peer": ours["loss"] / min(entries[p]["loss"] for p in PEERS)}
    cells = [f"{entry['loss']:.4g} ({entry['cpu']:.0f})" for entry in entries.values()]
    cells += [f"{ratio:.3f}" for ratio in ratios.values()]
    if kind == "plain" and "EARLIER_RELEASE" in os.environ:
        earlier = kept_entry("earlier release", table)["loss"]
        ratios["plain tables / earlier release"] = ours["loss"] / earlier
    if table.name in AGAINST_AUTOGLUON and "AUTOGLUON_PYTHON" in os.environ:
        ratios["AutoGluon's bagged preset"] = ours["loss"] / kept_entry("AutoGluon", table)["loss"]
    ratios["held-back loss / expected_score"] = ours["loss"] / ours["expected"]
    return [table.name, *cells], ratios


def main(options: Options) -> None:
    for half, names in HALVES.items():
        found = [ratios_on(table) for table in public_tables(options.data, names)]
        title = f"Tables {half}: log-loss or rmse in {BUDGET} s (CPU seconds used)"
        print_table(title, ["table", *PEERS, "ours", "ours / best peer"], [row for row, _ in found])
        rows = []
        for name, column in pd.DataFrame([ratios for _, ratios in found]).items():
            own = column.dropna()
            behind = f"{(own > 1).sum()} of {len(own)}"
            rows.append([name, f"{geometric_mean(own):.3f}", f"{own.max():.3f}", behind])
        print_table(
            f"Our loss as a ratio, on the tables {half}",
            ["against", "geometric mean", "worst", "above 1"],
            rows,
        )
