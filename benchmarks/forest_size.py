"""The saved size and the peak memory of a full-depth regression forest, by the whole command."""

import tempfile
from pathlib import Path

from benchmarks.harness import Options, print_table
from benchmarks.processes import python, sweep
from benchmarks.scale import megabytes

# In a process of its own: on Linux a child's peak memory starts from its parent's.
WRITE_TABLE = (
    "import pandas; from benchmarks.datasets import synthetic_regression; "
    "X, y = synthetic_regression(100_000, 10); "
    "pandas.DataFrame(X).add_prefix('x').assign(y=y).to_parquet('rows.parquet')"
)
DATA = ["dataset=rows.parquet", "dataset.target=y", "split.repeats=3"]


def main(options: Options) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        python(["-c", WRITE_TABLE], folder)
        python(["-c", "import algorithms._trees.compiling as c; c.compile_kernels()"], folder)
        done = sweep([*DATA, "model=forest", "tracking=none"], folder)
        (run,) = (folder / "outputs" / "runs").glob("2*")
        used = python(["-m", "runner", "predict", run.name, "rows.parquet"], folder)
        row = [
            f"{done.seconds:.1f}",
            f"{done.peak_bytes / 1e6:.0f}",
            megabytes(run / "model"),
            f"{used.peak_bytes / 1e6:.0f}",
        ]
    header = ["s", "peak, MB", "saved model, MB", "peak of `predict`, MB"]
    print_table("100 trees on 100,000 x 10, with 3 splits, on all cores", header, [row])
