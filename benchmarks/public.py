"""Real tables of many kinds as frames, read by pandas so that they favour no entrant."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.io import arff
from sklearn import datasets

Task = Literal["binary", "multiclass", "regression"]
TARGET = "target"


@dataclass(frozen=True)
class PublicTable:
    name: str
    frame: pd.DataFrame  # floats and `category` columns, with gaps as NaN, and the target last
    task: Task
    target: str = TARGET  # holds class codes from 0, or numbers

    @property
    def X(self) -> pd.DataFrame:
        return self.frame.drop(columns=self.target)

    @property
    def y(self) -> np.ndarray:
        return self.frame[self.target].to_numpy()

    @property
    def is_regression(self) -> bool:
        return self.task == "regression"


@dataclass(frozen=True)
class _File:
    name: str
    target: str | int
    task: Task
    drop: Sequence[str | int] = ()  # identifiers, free text, and columns that give the target away
    options: dict[str, Any] = field(default_factory=dict)  # for pandas.read_csv


_BARE = {"header": None, "skipinitialspace": True, "na_values": "?"}
_FILES = {
    "hitters": _File("Hitters.csv", "Salary", "regression"),
    "penguins": _File("penguins.csv", "species", "multiclass"),
    "vote": _File("vote.arff", "Class", "binary"),
    "pima": _File("pima-indians-diabetes.csv", 8, "binary", options=_BARE),
    "titanic": _File(
        "titanic_train.csv", "Survived", "binary", ["PassengerId", "Name", "Ticket", "Cabin"]
    ),
    "credit": _File("credit-g.arff", "class", "binary"),
    "ames": _File("ames_train.csv", "SalePrice", "regression", ["Id"]),
    "winequality": _File("winequality-red.csv", "quality", "regression", options={"sep": ";"}),
    "caravan": _File("Caravan.csv", "Purchase", "binary"),
    "telco": _File(
        "Telco-Customer-Churn.csv", "Churn", "binary", ["customerID"], {"na_values": " "}
    ),
    "airquality": _File(
        "AirQualityUCI.csv",
        "CO(GT)",
        "regression",
        ["Date"],
        {"sep": ";", "decimal": ",", "na_values": ["-200", "-200,0"], "usecols": range(15)},
    ),
    "cpu": _File("cpu.act.arff", "usr", "regression"),
    "bikeshare": _File("Bikeshare.csv", "bikers", "regression", ["casual", "registered"]),
    "pendigits": _File("pendigits.arff", "class", "multiclass"),
    "magic04": _File("magic04.data", 10, "binary", options=_BARE),
    "letter": _File("letter-recognition.data", 0, "multiclass", options=_BARE),
    "adult": _File("adult.data", 14, "binary", options=_BARE),
}
_BUNDLED: dict[str, tuple[Callable[..., Any], Task]] = {
    "wine": (datasets.load_wine, "multiclass"),
    "diabetes": (datasets.load_diabetes, "regression"),
    "wdbc": (datasets.load_breast_cancer, "binary"),
    "digits": (datasets.load_digits, "multiclass"),
}
NAMES = (*_BUNDLED, *_FILES)


def public_tables(folder: Path, names: Sequence[str] = NAMES) -> Iterator[PublicTable]:
    """The named tables; one whose file `folder` lacks is named and skipped."""
    for name in names:
        if name in _BUNDLED:
            load, task = _BUNDLED[name]
            yield _tidy(name, *load(return_X_y=True, as_frame=True), task)
        elif (folder / (file := _FILES[name]).name).is_file():
            frame = _read(folder / file.name, file.options).dropna(subset=[file.target])
            X = frame.drop(columns=[file.target, *file.drop])
            yield _tidy(name, X, frame[file.target], file.task)
        else:
            print(f"Skipping {name}: {file.name} is not in {folder}.")


def _read(path: Path, options: dict[str, Any]) -> pd.DataFrame:
    if path.suffix != ".arff":
        return pd.read_csv(path, **options)
    unpadded = re.sub(r", +", ",", path.read_text())  # scipy keeps the spaces before a label
    frame = pd.DataFrame(arff.loadarff(io.StringIO(unpadded))[0])
    for column in frame.select_dtypes(exclude="number"):
        labels = frame[column].str.decode("utf-8")
        frame[column] = labels.mask(labels == "?")
    return frame


def _tidy(name: str, X: pd.DataFrame, y: pd.Series, task: Task) -> PublicTable:
    numbers = X.select_dtypes("number").columns
    frame = X.astype({column: float if column in numbers else "category" for column in X})
    frame = frame.rename(columns=lambda column: column if isinstance(column, str) else f"x{column}")
    target = y.to_numpy(float) if task == "regression" else pd.factorize(y, sort=True)[0]
    return PublicTable(name, frame.reset_index(drop=True).assign(**{TARGET: target}), task)
