"""Whether a race finds the grid's winner, a budget holds, and a search stays honest on noise."""

import tempfile
import time

import numpy as np

import runner
from benchmarks.grids import synthetic_frame
from benchmarks.harness import Options, print_table
from benchmarks.public import TARGET, public_tables
from benchmarks.sweeps import sweep

GRIDS = [
    ["model=LINEAR", "C=0.001,0.01,0.03,0.1,0.3,1,3,10,30,100,300,1000"],
    ["model=tree", "depth=2,3,4,6,8,12", "min_samples_leaf=1,5,20"],
    ["model=LINEAR,forest", "C=0.1,1,10,100", "depth=2,4,8,null", "n_estimators=5,30"],
]
TABLES = ("wdbc", "diabetes", "credit", "titanic", "pima", "winequality", "digits", "hitters")
AUTO = {"experiment": "auto", "tracking": "none", "cache": False}


def races(options: Options) -> None:
    shares, same, tied = [], [], []
    for table in public_tables(options.data, TABLES):
        linear = "linreg" if table.is_regression else "logreg"
        for grid in GRIDS:
            for seed in range(options.repeats):
                words = [f"seed={seed}", *(word.replace("LINEAR", linear) for word in grid)]
                whole, race = (
                    sweep(table.frame, table.is_regression, [*words, how], options.threads)
                    for how in ("search=grid", "search=race")
                )
                verdict = whole.judged().candidate(race.judged().best).verdict
                shares.append(len(race.results.frame()) / len(whole.results.frame()))
                same.append(verdict == "best")
                tied.append(verdict != "worse")
    cells = [f"{x:.0%}" for x in (np.mean(shares), max(shares), np.mean(same), np.mean(tied))]
    header = ["races", "fits, mean", "fits, most", "the grid's winner", "that or one tied with it"]
    print_table("search=race on grids of 12 to 18", header, [[len(shares), *cells]])


def noise(options: Options) -> None:
    expected, means, counts = [], [], []
    words = ["experiment=auto", "metric=roc_auc", "search.budget=null", "search.trials=200"]
    words += ["split.repeats=1", "model=boost,logreg"]
    for table in public_tables(options.data, ["pima"]):
        for seed in range(7 * options.repeats):
            frame = table.frame.sample(300, random_state=seed)
            frame[TARGET] = np.random.default_rng(seed).integers(2, size=len(frame))
            record = sweep(frame, False, words, options.threads).judged()
            expected.append(record.expected_score["estimate"])
            means.append(record.candidates[0].means["roc_auc"])
            counts.append(len(record.candidates))
    cells = [len(counts), min(counts), f"{np.mean(means):.3f}", f"{np.mean(expected):.3f}"]
    header = ["searches", "candidates", "the best mean", "expected_score"]
    print_table("roc_auc on coin-flip labels, 300 rows", header, [cells])


def budgets(options: Options) -> None:
    rows = []
    for size in (2000, 50_000, 1_000_000):
        frame = synthetic_frame(size, 30)
        for budget in (10, 30):
            with tempfile.TemporaryDirectory() as scratch:
                keys = {"dataset.target": "y", "search.budget": budget, "output_dir": scratch}
                start = time.time()
                run = runner.run(AUTO | keys, frame)
                saved = (run.path / "model" / "1" / "model.json").stat().st_mtime - start
                (problem,) = run.info["problems"]
            scores = problem["expected_score"]["estimate"], problem["baseline"]
            rows.append([f"{size:,}", budget, f"{saved:.1f}", *(f"{x:.3f}" for x in scores)])
    header = ["rows", "budget, s", "the model is saved after, s", "expected log_loss", "baseline"]
    print_table("experiment=auto on 30 columns, with all cores", header, rows)


def main(options: Options) -> None:
    races(options)
    noise(options)
    budgets(options)
