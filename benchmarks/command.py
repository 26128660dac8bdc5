"""The whole command, with everything on, against the script that it replaces."""

import statistics
import tempfile
from pathlib import Path

import numpy as np

import runner
from benchmarks.harness import Options, print_table
from benchmarks.processes import Finished, python, sweep

HUNDRED = ",".join(f"{value:.4g}" for value in np.geomspace(0.01, 100, 100))
CASES = {
    "`C=0.1,1,10`": ["model=logreg", "C=0.1,1,10"],
    "100 values of `C`": ["model=logreg", f"C={HUNDRED}"],
    "5 x 5 forests": ["model=forest", "depth=3,5,8,12,null", "n_estimators=10,25,50,100,200"],
}


def one_round(words: list[str], seed: int, folder: Path) -> tuple[Finished, Finished]:
    """A new seed makes a new sweep, which MLflow does not have yet.

    Both have the whole machine. The script spreads forests over the cores; for logistic
    regression it is quicker without.
    """
    jobs = -1 if "model=forest" in words else 1
    usual = ["-m", "benchmarks.usual_script", "-m", *words, f"seed={seed}", f"jobs={jobs}"]
    return sweep([*words, f"seed={seed}", "cache=false"], folder), python(usual, folder)


def main(options: Options) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        one_round(["model=forest", "n_estimators=1"], 0, folder)  # makes both stores
        for name, words in CASES.items():
            rounds = [one_round(words, seed, folder) for seed in range(1, options.repeats + 1)]
            times = [(we.seconds, we.first("baseline")[0], they.seconds) for we, they in rounds]
            ours, table, theirs = map(statistics.median, zip(*times, strict=True))
            ratio = statistics.median(peer / whole for whole, _, peer in times)
            they = rounds[-1][1]
            our_best = runner.load(output_dir=folder / "outputs").summary["accuracy"].max()
            their_best = max(line.split()[1] for _, line in they.lines if line[:8] == "accuracy")
            seconds = [f"{value:.1f}" for value in (ours, table, theirs)]
            rows.append([name, *seconds, f"{ratio:.1f}x", f"{our_best:.4f}", their_best])
    header = ["wdbc, 20 splits", "ours, s", "our table, s", "script, s", "ratio"]
    print_table("The whole command", [*header, "our best accuracy", "theirs"], rows)
