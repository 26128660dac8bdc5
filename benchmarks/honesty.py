"""Whether the promised score comes true: sweep a small sample, and score on the rows left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks import defaults, faults
from benchmarks.harness import Options, print_table
from benchmarks.public import TARGET, PublicTable, public_tables
from benchmarks.sweeps import Swept, small_grid, sweep
from runner._data.new_rows import Wanted, read_frame
from runner._evaluation.metrics import METRICS
from runner._pipeline.refit import fit_on_all_rows

SIZES = (300, 1500)
MOST_LEFT_OUT, LEAST_LEFT_OUT = 10_000, 1000
RARE_SHARE = 0.02
KINDS = {
    "two classes": (("telco", "adult", "magic04"), ("accuracy", "roc_auc")),
    "rare class": (("caravan", "adult 2%", "magic04 2%"), ("average_precision", "roc_auc")),
    "many classes": (("digits", "pendigits", "letter"), ("accuracy",)),
    "regression": (("cpu", "bikeshare", "airquality", "ames", "winequality"), ("rmse", "r2")),
}
CROWD = ["model=logreg,forest", "depth=range(1,11)", "n_estimators=range(2,42,2)"]
CROWD += ["C=" + ",".join(f"{value:.3g}" for value in np.geomspace(0.01, 1e4, 100))]


@dataclass(frozen=True)
class Study:
    """`saved` has each Candidate's true scores once refitted, and `as_tested` as on a Split."""

    kind: str
    table: str
    rows: int
    swept: Swept
    saved: dict[str, np.ndarray]
    as_tested: dict[str, np.ndarray]


def samples(table: PublicTable, rows: int, count: int) -> Iterator[list[pd.DataFrame]]:
    """A sample, with its share of each class, and the rows that it leaves out."""
    for seed in range(count if len(table.y) - rows >= LEAST_LEFT_OUT else 0):
        classes = None if table.is_regression else table.y
        both = train_test_split(table.frame, train_size=rows, random_state=seed, stratify=classes)
        yield [both[0], both[1].head(MOST_LEFT_OUT)]


def tables(names: tuple[str, ...], options: Options) -> Iterator[PublicTable]:
    for name in names:
        for table in public_tables(options.data, [name.split()[0]]):
            if name.endswith("%"):
                common, rare = (table.frame[table.y == code] for code in (0, 1))
                kept = rare.sample(round(len(common) * RARE_SHARE), random_state=0)
                table = replace(table, name=name, frame=pd.concat([common, kept]))
            yield table


def as_tested(swept: Swept, new: pd.DataFrame) -> dict[str, np.ndarray]:
    by_split = [swept.true_scores(new, split) for split in range(4)]
    return {name: np.mean([own[name] for own in by_split], axis=0) for name in METRICS}


def studies(options: Options) -> Iterator[Study]:
    for kind, (names, _) in KINDS.items():
        for table in tables(names, options):
            for rows in SIZES:
                for sample, new in samples(table, rows, 3 * options.repeats):
                    grid = small_grid(table.is_regression)
                    swept = sweep(sample, table.is_regression, grid, options.threads)
                    tested = as_tested(swept, new) if kind == "rare class" else {}
                    yield Study(kind, table.name, rows, swept, swept.true_scores(new), tested)


def findings(study: Study) -> Iterator[dict[str, object]]:
    """In points, or for an error in percent. A positive bias is optimism."""
    for metric in KINDS[study.kind][1]:
        record, truths = study.swept.judged(metric), study.saved[metric]
        true, best = (truths[record.candidate(n).position] for n in (record.selected, record.best))
        unit = 100 if record.higher_is_better else -100 / true
        promised = record.expected_score
        tested = study.as_tested.get(metric)
        yield {
            "kind": study.kind,
            "table": study.table,
            "rows": study.rows,
            "metric": metric,
            "covers": 100 * (promised["low"] <= true <= promised["high"]),
            "bias": unit * (promised["estimate"] - true),
            "behind": unit * (best - true),
            "each covers": np.nan
            if tested is None
            else 100 * np.mean([c.low <= tested[c.position] <= c.high for c in record.candidates]),
        }


def summarize(found: pd.DataFrame) -> None:
    header = ["studies", "interval covers, %", "bias"]
    header += ["recommended behind best", "a candidate's interval covers, %"]
    measures = {"covers": "mean", "bias": "mean", "behind": "mean"}
    for by in (["all"], ["kind", "metric", "rows"], ["table"]):
        groups = found.assign(all="all").groupby(by, sort=False)
        table = groups.agg(measures | {"each covers": "mean"}).round(2).fillna("")
        table.insert(0, "studies", groups.size())
        rows = table.reset_index().to_numpy().tolist()
        print_table(f"expected_score by {' and '.join(by)}", [*by, *header], rows)


def crowd(options: Options) -> None:
    rows = []
    for table in tables(("magic04", "adult", "pendigits", "digits"), options):
        tied, wronged = [], []
        for sample, new in samples(table, SIZES[0], 2 * options.repeats):
            swept = sweep(sample, False, CROWD, options.threads)
            truths = as_tested(swept, new.head(3000))["accuracy"]
            for candidate in swept.judged().candidates:
                behind = truths.max() - truths[candidate.position]
                tied += [candidate.verdict != "worse"] * bool(0.07 <= behind <= 0.09)
                wronged += [candidate.verdict == "worse"] * bool(behind <= 0.002)
        rows.append([table.name, f"{np.mean(tied):.0%}", f"{np.mean(wronged):.1%}"])
    header = ["table", "7 to 9 points behind, and called tied", "as good as any, and called worse"]
    print_table("300 candidates on 300 rows", header, rows)


def intervals(options: Options) -> None:
    rows = []
    for table in tables(KINDS["regression"][0], options):
        for model in ("linreg", "boost"):
            covered, widths = [], []
            for sample, new in samples(table, min(1500, len(table.y) // 4), options.repeats):
                results = sweep(sample, True, [f"model={model}"], options.threads).results
                fitted = fit_on_all_rows(results, 0, options.threads)
                features, truth = (
                    read_frame(new, fitted.schema, Wanted()).inputs,
                    new[TARGET].to_numpy(),
                )
                said = fitted.predict(features).values
                low, high = fitted.interval(features, said, 0.9)
                covered.append(np.mean((low <= truth) & (truth <= high)))
                errors = np.abs(said - truth)[np.argsort(high - low)]
                widths.append(np.divide(*(part.mean() for part in np.array_split(errors, 3)[::-2])))
            rows.append([table.name, model, f"{np.mean(covered):.1%}", f"{np.mean(widths):.1f}"])
    header = ["table", "model", "covers", "error in the widest third / the narrowest"]
    print_table("predict --interval 0.9", header, rows)


def main(options: Options) -> None:
    defaults.main(options)
    summarize(pd.DataFrame(row for study in studies(options) for row in findings(study)))
    crowd(options)
    intervals(options)
    faults.main(options)
