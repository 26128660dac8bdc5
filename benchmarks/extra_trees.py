"""Extra trees against scikit-learn's, on the tables and by the method of the `forest` benchmark."""

from benchmarks.forest import compare
from benchmarks.harness import Options


def main(options: Options) -> None:
    compare("ExtraTrees", ["entropy"], ["ours", "scikit-learn"], options)
