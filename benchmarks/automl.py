"""`experiment=auto` against automatic tools, each with one core, on a third held back.

AUTOGLUON_PYTHON names the interpreter of AutoGluon's environment, which must lack Ray.
AUTOML_RESULTS may name a folder that keeps the peers' results between runs.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

from benchmarks.harness import Options, print_table
from benchmarks.processes import ROOT
from benchmarks.public import PublicTable, public_tables

# The portfolio in conf/experiment/auto.yaml was chosen mostly on the other public tables.
REPORTED = (
    *("vote", "diabetes", "pima", "titanic", "winequality"),
    *("digits", "caravan", "bikeshare", "letter", "adult"),
)
PEERS = ("CatBoost", "Optuna+LightGBM", "FLAML", "AutoGluon")
BUDGET, SHORT_BUDGET = 30, 5
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Entry = dict[str, float]  # loss and cpu; for ours, expected too


def enter(entrant: str, table: PublicTable, seconds: float) -> Entry:
    classes = None if table.is_regression else table.y
    train, test = train_test_split(table.frame, test_size=1 / 3, random_state=0, stratify=classes)
    python = os.environ["AUTOGLUON_PYTHON"] if entrant == "AutoGluon" else sys.executable
    with tempfile.TemporaryDirectory() as scratch:
        train.to_parquet(Path(scratch, "train.parquet"), index=False)
        test.drop(columns=table.target).to_parquet(Path(scratch, "test.parquet"), index=False)
        words = ["-m", "benchmarks.automl_entrants", entrant, table.task, str(seconds), scratch]
        environment = {**os.environ, **_ONE_THREAD, "PYTHONPATH": str(ROOT)}
        subprocess.run([python, *words], cwd=scratch, env=environment, check=True)
        found = dict(np.load(Path(scratch, "result.npz")))
    measure = root_mean_squared_error if table.is_regression else log_loss
    predicted = found.pop("predicted")
    if predicted.ndim == 2:
        predicted /= predicted.sum(axis=1, keepdims=True)  # some peers round to float32
    return {"loss": measure(test[table.target], predicted)} | {k: float(found[k]) for k in found}


def peer_entry(peer: str, table: PublicTable) -> Entry:
    if not (folder := os.environ.get("AUTOML_RESULTS")):
        return enter(peer, table, BUDGET)
    kept = Path(folder, f"{table.name}-{peer}.json")
    if not kept.exists():
        kept.write_text(json.dumps(enter(peer, table, BUDGET)))
    return json.loads(kept.read_text())


def main(options: Options) -> None:
    peers = [peer for peer in PEERS if peer != "AutoGluon" or "AUTOGLUON_PYTHON" in os.environ]
    if len(peers) < len(PEERS):
        print("Skipping AutoGluon: AUTOGLUON_PYTHON is not set.")
    short, rows, ratios, optimism = f"ours in {SHORT_BUDGET} s", [], [], []
    against: dict[str, list[float]] = {peer: [] for peer in peers}
    for table in public_tables(options.data, REPORTED):
        entries = {peer: peer_entry(peer, table) for peer in peers}
        best = min(entry["loss"] for entry in entries.values())
        entries["ours"] = ours = enter("ours", table, BUDGET)
        entries[short] = enter("ours", table, SHORT_BUDGET)
        ratios.append(ours["loss"] / best)
        optimism.append(ours["loss"] / ours["expected"])
        for peer in peers:
            against[peer].append(entries[short]["loss"] / entries[peer]["loss"])
        cells = [f"{entry['loss']:.4g} ({entry['cpu']:.0f})" for entry in entries.values()]
        rows.append([table.name, *cells, f"{ratios[-1]:.3f}", f"{ours['expected']:.4g}"])
    header = ["table", *peers, "ours", short, "ours / best peer", "expected_score"]
    print_table(f"Log-loss or rmse in {BUDGET} s (CPU seconds used)", header, rows)
    summary = {
        "ours / each table's best peer": geometric_mean(ratios),
        "the same on the worst table": max(ratios),
        **{f"{short} / {peer} in {BUDGET} s": geometric_mean(against[peer]) for peer in peers},
        "held-back loss / expected_score": geometric_mean(optimism),
    }
    rows = [[name, f"{ratio:.3f}"] for name, ratio in summary.items()]
    print_table("Geometric means over the tables", ["", "ratio"], rows)
