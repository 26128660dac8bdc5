"""How much work an explanation gets: a small part of the sweep's, decided without the clock.

It is counted in fits and in rows predicted, so the same Candidate on the same Splits has the same
importances on any machine.
"""

import math
from dataclasses import dataclass

import numpy as np

from runner._data.dataset import Dataset
from runner._execution.refit import explained_splits

# Rows predicted for each row that the Candidate's Splits handled, by a quick or a slow model.
_QUICK_SHARE, _SLOW_SHARE = 0.3, 0.08
# Any command's start-up pays for this much: rows, cells, and pairs of a test and a training row.
_FREE_ROWS, _FREE_CELLS, _FREE_PAIRS = 60_000, 3_000_000, 20_000_000
_SLOW_ROWS = 20_000  # with fewer, even the main columns would be ranked by chance
_LEAST_ROWS, _MOST_ROWS = 60, 5000  # for each column
_LEAST_COLUMNS, _MOST_COLUMNS = 30, 300
_SCREENING_SHARE = 1 / 3  # of the rows for importance
_LEAST_FINALISTS = 12


@dataclass(frozen=True)
class Effort:
    """The work of one explanation. Rows are those predicted for one column, over all `splits`.

    Up to `columns` are measured. If there are more than `finalists`, each first gets
    `screening_rows`. The finalists then get `rows`.
    """

    splits: int
    columns: int
    screening_rows: int
    finalists: int
    rows: int

    @property
    def screens(self) -> bool:
        """Whether only some of the columns get all the rows."""
        return self.columns > self.finalists


def plan_effort(dataset: Dataset, splits: int, test_rows: int, slow_to_predict: bool) -> Effort:
    """The Effort for a Candidate that was fitted on so many Splits, with `test_rows` each."""
    budget = _rows_to_predict(dataset, splits, slow_to_predict)
    most_columns = _within(budget / _LEAST_ROWS, _LEAST_COLUMNS, _MOST_COLUMNS)
    columns = min(len(dataset.schema.inputs), most_columns)

    # One more copy of the rows is predicted as it is.
    finalists, rows = columns, budget / (columns + 1)
    screening_rows = max(int(_SCREENING_SHARE * rows), _LEAST_ROWS)
    rest = budget - screening_rows * (columns + 1)
    most_fits = explained_splits(splits, test_rows)
    enough = min(most_fits * test_rows, _MOST_ROWS)
    if rows < enough and rest / (_LEAST_FINALISTS + 1) > rows:
        finalists = max(int(rest / enough) - 1, _LEAST_FINALISTS)
        rows = rest / (finalists + 1)
    return Effort(
        splits=min(most_fits, math.ceil(min(rows, _MOST_ROWS) / test_rows)),
        columns=columns,
        screening_rows=screening_rows,
        finalists=finalists,
        rows=_within(rows, _LEAST_ROWS, _MOST_ROWS),
    )


def _rows_to_predict(dataset: Dataset, splits: int, slow_to_predict: bool) -> float:
    rows, width = dataset.features.shape
    free = min(_FREE_ROWS, _FREE_CELLS // width)
    if slow_to_predict:
        return max(min(free, _FREE_PAIRS // rows), _SLOW_SHARE * splits * rows, _SLOW_ROWS)
    return max(free, _QUICK_SHARE * splits * rows)


def _within(number: float, least: int, most: int) -> int:
    return int(np.clip(number, least, most))
