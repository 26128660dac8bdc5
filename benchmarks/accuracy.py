"""The default forest's test error against published figures."""

import tempfile
import warnings

import runner
from benchmarks.harness import Options, print_table

# Breiman (2001), table 2: 100 trees, a random tenth held out, 100 times.
BREIMAN = {
    "breast-cancer-wisconsin.data": (2.9, ["dataset.target=10", "dataset.drop=[0]"]),
    "pima-indians-diabetes.csv": (24.2, ["dataset.target=8"]),
    "german.data": (24.4, ["dataset.target=20"]),
    "vote.arff": (4.1, ["dataset.target=Class"]),
}
HIS_PROTOCOL = ["split.test_size=0.1", "split.repeats=100", "split.stratify=false"]
C45_ON_ADULT = 15.54


def error(words: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore", runner.RunnerWarning)
        plain = ["model=forest", "tracking=none", "save_model=none", f"output_dir={scratch}"]
        return float(100 * (1 - runner.run([*plain, *words]).summary["accuracy"].item()))


def main(options: Options) -> None:
    cases = {name: (known, [*words, *HIS_PROTOCOL]) for name, (known, words) in BREIMAN.items()}
    test_file = f"split.test_path={options.data / 'adult.test'}"
    cases["adult.data"] = (C45_ON_ADULT, ["dataset.target=14", "split=holdout", test_file])
    rows = [
        [name, f"{error([f'dataset={options.data / name}', *words]):.2f}", known]
        for name, (known, words) in cases.items()
        if (options.data / name).exists()
    ]
    print_table("Test error in %", ["file", "our forest", "published"], rows)
