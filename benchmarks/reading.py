"""Reading and preparing a large CSV of numbers, against a bare `pandas.read_csv`."""

import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from benchmarks.harness import Options, print_table, race
from runner._data.loading import load_dataset
from runner._data.options import DatasetOptions, SplitOptions
from runner._data.preprocessing import learn_preprocessor
from runner._data.splits import make_splits

ROWS, COLUMNS = 1_000_000, 50
BARE = "pandas.read_csv, one thread"
SPLIT = SplitOptions("random", repeats=1, test_size=0.35, stratify=True)


def write_table(path: Path, decimals: int) -> None:
    values = np.random.default_rng(0).standard_normal((COLUMNS, ROWS)).round(decimals)
    columns = {f"x{position}": column for position, column in enumerate(values)}
    columns["label"] = (values[0] + values[1] > 0).astype(np.int64)
    pyarrow.csv.write_csv(pyarrow.table(columns), path)


def read_bare(path: Path, threads: int | None) -> tuple[int, ...]:
    """From 3.1, pandas reads a large file on several threads unless it is told not to."""
    if not hasattr(pd.options.mode, "max_threads"):
        return pd.read_csv(path).shape
    with pd.option_context("mode.max_threads", threads):
        return pd.read_csv(path).shape


def read_and_prepare(path: Path) -> tuple[int, ...]:
    """Everything before a linear model's first fit: read, check, fingerprint, split, scale."""
    dataset = load_dataset(DatasetOptions(path.name, path=str(path), target="label"), SPLIT)
    dataset.describe()
    (split,) = make_splits(dataset, SPLIT, seed=0)
    learned = learn_preprocessor(dataset, split.train, encoding="onehot", standardize=True)
    parts = [learned.transform(dataset.features, rows) for rows in (split.train, split.test)]
    return tuple(map(len, parts))


def peak_megabytes(entrant: Callable[[], object]) -> float:
    """Of what Python and numpy allocate. Tracing is slow, so this is a call of its own."""
    tracemalloc.start()
    try:
        entrant()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def compare(path: Path, decimals: int, repeats: int) -> None:
    write_table(path, decimals)
    entrants: dict[str, Callable[[], object]] = {
        BARE: lambda: read_bare(path, threads=1),
        "read and prepare, one thread": lambda: read_and_prepare(path),
        "pandas.read_csv, its default threads": lambda: read_bare(path, threads=None),
    }
    timings = race(entrants, repeats)
    size = path.stat().st_size / 1e6
    print_table(
        f"Reading {ROWS:,} x {COLUMNS} numbers with {decimals} decimals ({size:.0f} MB of CSV)",
        ["", "seconds", "times the first row", "peak MB"],
        [
            [
                name,
                f"{timing.median:.2f}",
                f"{timings[BARE].speedup_over(timing):.2f}",
                f"{peak_megabytes(entrants[name]):.0f}",
            ]
            for name, timing in timings.items()
        ],
    )


def main(options: Options) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Short numbers parse faster, which leaves less time for everything else.
        for decimals in (6, 16):
            compare(Path(folder) / "numbers.csv", decimals, options.repeats)
