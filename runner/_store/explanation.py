"""What drives a model's predictions, as a Run stores it."""

from dataclasses import replace
from pathlib import Path
from statistics import NormalDist

import pandas as pd

from runner._explain.explanation import FALSE_DRIVER_RATE, Explanation, Importance
from runner._records import read_record
from runner._store.folder import read_json, reading
from runner._store.record import RunRecord

FILE = "explanation.json"


def read_explanation(folder: Path) -> Explanation | None:
    """The Explanation in a Problem's folder. None if it was turned off, or the Run is older."""
    if not (folder / FILE).exists():
        return None
    with reading(folder / FILE):
        document = read_json(folder / FILE)
        explanation = read_record(Explanation, document)
    return explanation if "candidate" in document else _upgraded(explanation)


def _upgraded(old: Explanation) -> Explanation:
    """Release 1.1.0 marked no drivers. Its intervals tell them, if they are taken to be normal."""
    quantile = NormalDist().inv_cdf
    widening = quantile(FALSE_DRIVER_RATE / len(old.importances)) / quantile(0.025)

    def marked(importances: list[Importance]) -> list[Importance]:
        return [
            replace(each, is_driver=each.mean > widening * (each.mean - each.low))
            for each in importances
        ]

    return replace(old, importances=marked(old.importances), related=marked(old.related))


def importance_frame(run: RunRecord) -> pd.DataFrame:
    """A row for each Problem's input columns, as in importance.csv."""
    rows = [
        (problem.label, each.columns[0], each.mean, each.low, each.high)
        for problem in run.problems
        if (explanation := read_explanation(run.problem_folder(problem)))
        for each in explanation.importances
    ]
    return pd.DataFrame(rows, columns=["dataset", "column", "mean", "low", "high"])
