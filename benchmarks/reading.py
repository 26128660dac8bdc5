"""Reading and preparing a large CSV of numbers, against a bare `pandas.read_csv`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from benchmarks.harness import Options, print_table, race
from runner._data.encoders.base import TrainingRows
from runner._data.loading import load_table
from runner._data.preprocessing import fit_transform
from runner._data.splits import SplitOptions, make_splits
from runner._io.options import DatasetOptions
from runner._threads import preparing_with

ROWS, COLUMNS = 1_000_000, 50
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


def read_and_prepare(path: Path, threads: int | None = None) -> tuple[int, ...]:
    """Everything before a linear model's first fit: read, check, fingerprint, split, scale."""
    with preparing_with(threads):
        dataset = load_table(
            DatasetOptions(path.name, path=str(path), target="label"), SPLIT
        ).dataset
        dataset.describe()
        (split,) = make_splits(dataset, SPLIT, seed=0)
        target, columns = dataset.target[split.train], frozenset(dataset.schema.input_columns)
        learned, trained = fit_transform(
            TrainingRows(dataset, split.train, target, None, 0, "onehot", True, columns)
        )
        parts = [trained, learned.transform(dataset.inputs, split.test)]
    return tuple(map(len, parts))


def wide(options: Options) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wide.csv"
        frame = pd.DataFrame(np.random.default_rng(0).standard_normal((100, 20_000)).round(4))
        frame.add_prefix("x").assign(label=np.arange(100) % 2).to_csv(path, index=False)
        asked = DatasetOptions(path.name, path=str(path), target="label")
        entrants = {
            "pandas": partial(pd.read_csv, path),
            "ours": partial(load_table, asked, SPLIT),
        }
        bare, ours = race(entrants, options.repeats).values()
    row = [f"{bare.median:.2f}", f"{ours.median:.2f}", f"{bare.speedup_over(ours):.2f}x"]
    print_table("Reading 100 x 20,000 numbers", ["pandas.read_csv, s", "ours, s", "we take"], [row])


def main(options: Options) -> None:
    wide(options)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "numbers.csv"
        # Short numbers parse faster, which leaves less time for everything else.
        for decimals in (6, 16):
            write_table(path, decimals)
            for threads in (1, None):
                entrants = {
                    "pandas": partial(read_bare, path, threads),
                    "ours": partial(read_and_prepare, path, threads),
                }
                bare, ours = race(entrants, options.repeats).values()
                times = [f"{bare.median:.2f}", f"{ours.median:.2f}"]
                rows.append([decimals, threads or "all", *times, f"{bare.speedup_over(ours):.2f}x"])
    header = ["decimals", "cores", "pandas.read_csv, s", "read and prepare, s", "we take"]
    print_table(f"Reading {ROWS:,} x {COLUMNS} numbers from CSV", header, rows)
