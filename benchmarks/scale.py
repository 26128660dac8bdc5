"""Time, peak memory and disk space as rows, Candidates and splits grow. MLflow is off."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.harness import Options, print_table
from benchmarks.processes import python, sweep

TEN_C = "C=0.01,0.03,0.1,0.3,1,3,10,30,100,300"
FORESTS = ["model=forest", "depth=4,8,12", "n_estimators=10,25,50"]
# In a process of its own: on Linux a child's peak memory starts from its parent's.
WRITE_TABLE = (
    "import sys; from benchmarks.grids import synthetic_frame; "
    "synthetic_frame(int(sys.argv[1]), 50).to_parquet(f'{sys.argv[1]}.parquet')"
)
WRITE_TEXTS = """
import numpy as np, pandas as pd
random = np.random.default_rng(0)
effects = random.normal(size=30_000)
for rows in 20_000, 200_000:
    words = random.zipf(1.2, (rows, 30)) % 30_000
    texts = [" ".join(f"w{word}x word" for word in row) for row in words.tolist()]
    y = effects[words].sum(axis=1) + random.normal(size=rows)
    pd.DataFrame({"review": texts, "y": y}).to_parquet(f"text-{rows}.parquet")
for levels in 300, 30_000:
    codes = random.integers(levels, size=200_000)
    y = effects[codes] + random.normal(size=len(codes))
    products = pd.DataFrame({"product": [f"p{code}" for code in codes], "y": y})
    products.to_parquet(f"levels-{levels}.parquet")
"""


def rows_of(count: int | str, splits: int = 5) -> list[str]:
    return [f"dataset={count}.parquet", "dataset.target=y", f"split.repeats={splits}"]


CASES = {
    "100,000 x 50, 10 `C`, 5 splits": [*rows_of(100_000), TEN_C],
    "1,000,000 x 50, 10 `C`, 5 splits": [*rows_of(1_000_000), TEN_C],
    "100,000 x 50, 10 `C`, 50 splits": [*rows_of(100_000, 50), TEN_C],
    "100,000 x 50, 3 x 3 forests, 5 splits": [*rows_of(100_000), *FORESTS],
    "1,000,000 x 50, 3 x 3 forests, 5 splits": [*rows_of(1_000_000), *FORESTS],
    "20,000 texts of 60 words, 5 splits": rows_of("text-20000"),
    "200,000 such texts": rows_of("text-200000"),
    "200,000 rows of 300 products, 5 splits": rows_of("levels-300"),
    "the same with 30,000 products": rows_of("levels-30000"),
    "wdbc, 3 `C`, 20 splits": ["C=0.1,1,10"],
    "wdbc, 100 `C`, 20 splits": ["C=range(0.1,10.1,0.1)"],
    "wdbc, 1,000 `C`, 20 splits": ["C=range(0.01,10.01,0.01)"],
}


def megabytes(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in folder.rglob('*') if path.is_file()) / 1e6:.1f}"


def main(options: Options) -> None:
    table = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, outputs = Path(scratch), Path(scratch, "outputs")
        for count in (100_000, 1_000_000):
            python(["-c", WRITE_TABLE, str(count)], folder)
        python(["-c", WRITE_TEXTS], folder)
        sweep(["model=tree", "tracking=none"], folder)  # compiles
        for name, words in CASES.items():
            shutil.rmtree(outputs)
            done = sweep([*words, "tracking=none"], folder)
            sizes = [megabytes(outputs / "runs"), megabytes(outputs / "cache")]
            table.append([name, f"{done.seconds:.1f}", f"{done.peak_bytes / 1e9:.2f}", *sizes])
    print_table("Scale, on all cores", ["sweep", "s", "peak, GB", "Run, MB", "cache, MB"], table)
