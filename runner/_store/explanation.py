"""What drives the recommended Candidate's predictions, as a Run stores it."""

from pathlib import Path

import pandas as pd

from runner._explain.explanation import Explanation
from runner._records import read_record
from runner._store.folder import read_json, reading
from runner._store.record import RunRecord

FILE = "explanation.json"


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
