"""The data sets of the benchmarks, as plain numbers, so that every entrant gets the same matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, make_classification, make_friedman1

from benchmarks.public import public_tables

# Name: the file, and the position of its target.
PUBLIC_FILES = {
    "letter": ("letter-recognition.data", 0),
    "adult": ("adult.data", 14),
    "magic04": ("magic04.data", 10),
}


@dataclass(frozen=True)
class Table:
    name: str
    X: np.ndarray
    y: np.ndarray  # class codes from 0, or numbers
    is_regression: bool = False


def synthetic_classification(
    rows: int, columns: int, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Two classes on continuous columns, half of them informative, with 1% of labels at random."""
    X, y = make_classification(
        rows, columns, n_informative=max(2, columns // 2), n_redundant=0, random_state=seed
    )
    return np.ascontiguousarray(X), y


def synthetic_regression(rows: int, columns: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Friedman's first problem: five columns matter, and the noise has a deviation of 1."""
    X, y = make_friedman1(rows, columns, noise=1.0, random_state=seed)
    return X, y


def synthetic_frequencies(rows: int, columns: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Two classes of texts, by the percentage of each word. About four values in five are zero."""
    random = np.random.default_rng(seed)
    y, lengths = random.integers(2, size=rows), random.lognormal(5, 1, rows).round() + 10
    rates = random.lognormal(-6.3, 1, columns) * random.lognormal(0, 0.8, (2, columns))
    counts = random.poisson(lengths[:, None] * rates[y] * random.gamma(0.5, 2, (rows, columns)))
    return (100 * counts / lengths[:, None]).round(2), y


def read_public(path: Path, target: int) -> tuple[np.ndarray, np.ndarray]:
    """Text columns become integer codes, which every entrant treats as numbers."""
    frame = pd.read_csv(path, header=None, skipinitialspace=True)
    for column in frame.select_dtypes(exclude="number"):
        frame[column] = pd.factorize(frame[column], sort=True)[0]
    y = frame.pop(target).to_numpy()
    return np.ascontiguousarray(frame.to_numpy(np.float64)), y


def tables(folder: Path) -> Iterator[Table]:
    """Every data set that is at hand; a public file that `folder` lacks is named and skipped."""
    yield Table("wdbc", *load_breast_cancer(return_X_y=True))
    X, y = load_digits(return_X_y=True)
    yield Table("digits", np.ascontiguousarray(X), y)
    for name, (file, target) in PUBLIC_FILES.items():
        if (folder / file).is_file():
            yield Table(name, *read_public(folder / file, target))
        else:
            print(f"Skipping {name}: {file} is not in {folder}.")
    for table in public_tables(folder, ["caravan", "cpu", "bikeshare"]):
        codes = {name: table.X[name].cat.codes for name in table.X.select_dtypes("category")}
        X = np.ascontiguousarray(table.X.assign(**codes), np.float64)
        yield Table(table.name, X, table.y, table.is_regression)
    yield Table("frequencies 5,000 x 57", *synthetic_frequencies(5000, 57))
    yield Table("synthetic 50,000 x 30", *synthetic_classification(50_000, 30))
    yield Table("friedman 20,000 x 20", *synthetic_regression(20_000, 20), is_regression=True)
