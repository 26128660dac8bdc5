"""What drives the recommended Candidate's predictions, as a Run stores it."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from runner._records import Score, read_record
from runner._runs.folder import read_json, reading
from runner._runs.record import RunRecord

FILE = "explanation.json"


@dataclass(frozen=True)
class Importance:
    """How much worse the metric gets when these columns are shuffled, with a 95% interval."""

    columns: list[str]
    mean: Score
    low: Score
    high: Score


@dataclass(frozen=True)
class Dependence:
    """The mean prediction when every row is given each of some values of one column.

    `means` has a list for each class, or one for a regression. `places` are the values as numbers,
    where they are numbers or dates.
    """

    column: str
    labels: list[str]
    places: list[float] | None
    means: list[list[Score]]


@dataclass(frozen=True)
class Explanation:
    """`importances` has each input column, the largest first, and NaN where none was measured.

    `related` has sets of columns that were shuffled together. `rows` counts the test rows used.
    """

    splits: int
    rows: int
    importances: list[Importance]
    related: list[Importance] = field(default_factory=list)
    dependences: list[Dependence] = field(default_factory=list)


def read_explanation(folder: Path) -> Explanation | None:
    """Of the Problem with this folder. None if it was turned off, or the Run is older."""
    if not (folder / FILE).exists():
        return None
    with reading(folder / FILE):
        return read_record(Explanation, read_json(folder / FILE))


def importance_frame(run: RunRecord) -> pd.DataFrame:
    """A row for each Problem's input columns, as in importance.csv."""
    rows = [
        (problem.label, each.columns[0], each.mean, each.low, each.high)
        for problem in run.problems
        if (explanation := read_explanation(run.problem_folder(problem)))
        for each in explanation.importances
    ]
    return pd.DataFrame(rows, columns=["dataset", "column", "mean", "low", "high"])
