"""Real tables of many kinds as frames, read by pandas so that they favour no entrant."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.io import arff
from sklearn import datasets
from sklearn.model_selection import train_test_split

Task = Literal["binary", "multiclass", "regression"]
TARGET = "target"


@dataclass(frozen=True)
class PublicTable:
    name: str
    frame: (
        pd.DataFrame
    )  # floats, dates and `category` columns, with gaps as NaN, and the target last
    task: Task
    target: str = TARGET  # holds class codes from 0, or numbers
    later: np.ndarray | None = None  # if rows are dated, each one's time
    subjects: np.ndarray | None = None

    def held_back(self, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Two thirds to train on, and the rest: later rows, other subjects, or a random draw."""
        if self.later is not None:
            is_test = self.later > np.quantile(self.later, 2 / 3, method="lower")
        elif self.subjects is not None:
            codes, names = pd.factorize(self.subjects)
            is_test = np.random.default_rng(seed).permutation(len(names))[codes] % 3 == 0
        else:
            classes = None if self.is_regression else self.y
            train, test = train_test_split(
                self.frame, test_size=1 / 3, random_state=seed, stratify=classes
            )
            return train, test
        return self.frame[~is_test], self.frame[is_test]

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
    time: str | None = None
    subject: str | None = None
    dates: Sequence[str] = ()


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
_PAY = ["2016 Gross Pay Received", "2016 Overtime Pay"]
_SHAPES = [
    "rownames",
    "apex",
    "base",
    "shape",
    *(f"{e}_edge" for e in ("denate", "lobed", "smooth", "toothed", "undulate")),
]
# These keep their texts, codes, dates and subjects.
_RICH_FILES = {
    "sms": _File("sms.tsv", 0, "binary", options={"sep": "\t", "header": None, "quoting": 3}),
    "books": _File("book_prices.xlsx", "Price", "regression"),
    "salaries": _File(
        "employee_salaries_2016.csv",
        "Current Annual Salary",
        "regression",
        _PAY,
        dates=["Date First Hired"],
    ),
    "amazon": _File("amazon_employee_access.csv", "ACTION", "binary"),
    "cars": _File("cardekho_used_cars.csv", "selling_price", "regression"),
    "walmart": _File(
        "walmart_store_sales.csv",
        "Weekly_Sales",
        "regression",
        options={"parse_dates": ["Date"], "dayfirst": True},
        time="Date",
    ),
    "bikes by day": _File(
        "Bikeshare.csv", "bikers", "regression", ["casual", "registered"], time="day"
    ),
    "parkinsons": _File(
        "parkinsons_telemonitoring.data",
        "total_UPDRS",
        "regression",
        ["motor_UPDRS"],
        subject="subject#",
    ),
    "passengers": _File("titanic_train.csv", "Survived", "binary", ["PassengerId"]),
    "students": _File("students_dropout.zip", "Target", "multiclass", options={"sep": ";"}),
    "shoppers": _File("online_shoppers.csv", "Revenue", "binary"),
    "cards": _File("credit_card_default.csv", "default_payment_next_month", "binary", ["ID"]),
}
_RICH_FILES["air by day"] = replace(
    _FILES["airquality"],
    drop=(),
    time="Date",
    options={**_FILES["airquality"].options, "parse_dates": ["Date"], "dayfirst": True},
)
_MORE_FILES = {
    "concrete": _File("concrete.csv", "strength", "regression"),
    "diamonds": _File("diamonds.csv", "price", "regression"),
    "molecules": _File("qsar_biodeg.csv", "experimental_class", "binary"),
    "mortgages": _File("boston_hmda.csv", "deny", "binary", ["rownames"]),
    "leaves": _File("leaf_flavia.csv", "species", "multiclass", _SHAPES),
    "voices": _File("pd_speech.csv", "class", "binary", ["rownames"]),
}
RICH, MORE = tuple(_RICH_FILES), tuple(_MORE_FILES)


def public_tables(folder: Path, names: Sequence[str] = NAMES) -> Iterator[PublicTable]:
    """The named tables; one whose file `folder` lacks is named and skipped."""
    for name in names:
        if name in _BUNDLED:
            load, task = _BUNDLED[name]
            yield _tidy(name, *load(return_X_y=True, as_frame=True), task)
        elif (folder / (file := (_FILES | _RICH_FILES | _MORE_FILES)[name]).name).is_file():
            frame = _read(folder / file.name, file.options).dropna(subset=[file.target])
            X = frame.drop(columns=[file.target, *file.drop])
            X = X.assign(**{column: pd.to_datetime(X[column]) for column in file.dates})
            table = _tidy(name, X, frame[file.target], file.task)
            later = file.time and frame[file.time].rank(method="dense").to_numpy()
            yield replace(
                table, later=later, subjects=file.subject and frame[file.subject].to_numpy()
            )
        else:
            print(f"Skipping {name}: {file.name} is not in {folder}.")


def _read(path: Path, options: dict[str, Any]) -> pd.DataFrame:
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine")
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
    labels = X.select_dtypes(exclude=["number", "datetime"]).columns
    frame = X.astype(dict.fromkeys(numbers, float) | dict.fromkeys(labels, "category"))
    if task == "regression" and not pd.api.types.is_numeric_dtype(y):
        y = y.str.removeprefix("$")
    frame = frame.rename(columns=lambda column: column if isinstance(column, str) else f"x{column}")
    target = y.to_numpy(float) if task == "regression" else pd.factorize(y, sort=True)[0]
    return PublicTable(name, frame.reset_index(drop=True).assign(**{TARGET: target}), task)
