"""Runs the benchmarks, each against its peers in the same run, and prints Markdown tables."""

import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Options

NAMES = (
    "forest",
    "extra_trees",
    "forest_size",
    "boosting",
    "network",
    "actuarial",
    "automl",
    "logistic",
    "paths",
    "grids",
    "command",
    "cores",
    "cluster",
    "reading",
    "scale",
    "accuracy",
    "calibration",
    "honesty",
    "searches",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all if none")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="public files")
    parser.add_argument("--repeats", type=int, default=3, help="rounds of each race")
    parser.add_argument("--threads", type=int, default=1, help="for us and for each peer")
    asked = parser.parse_args()
    for name in set(asked.names) - set(NAMES):
        parser.error(f"there is no benchmark '{name}'")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in asked.names or NAMES:
        options = Options(asked.data.absolute(), asked.repeats, asked.threads)
        import_module(f"benchmarks.{name}").main(options)


if __name__ == "__main__":
    main()
