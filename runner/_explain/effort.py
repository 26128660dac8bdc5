"""How much work an explanation gets: a small part of the sweep's, decided without the clock.

It is counted in fits and in rows predicted, so the same command gives the same importances on
any machine.
"""

from dataclasses import dataclass

import numpy as np

from runner._data.dataset import Dataset

_SPLITS_A_FIT, _MOST_FITS = 7, 5
# Rows predicted for each row that the Candidate's own Splits handled, by a quick or a slow model.
_QUICK_SHARE, _SLOW_SHARE = 0.3, 0.08
# Any command's start-up pays for this much: rows, cells, and pairs of a test and a training row.
_FREE_ROWS, _FREE_CELLS, _FREE_PAIRS = 60_000, 3_000_000, 20_000_000
_LEAST_ROWS, _MOST_ROWS = 60, 2500  # for each column
_LEAST_COLUMNS, _MOST_COLUMNS = 30, 300
_MOST_SHUFFLES = 3
_DEPENDENCE_COPIES, _MOST_DEPENDENCE_ROWS = 40, 200


@dataclass(frozen=True)
class Effort:
    """Each of `columns` is shuffled `shuffles` times among `rows` test rows of each of `splits`."""

    splits: int
    rows: int
    shuffles: int
    columns: int
    dependence_rows: int


def plan_effort(dataset: Dataset, splits: int, test_rows: int, slow_to_predict: bool) -> Effort:
    rows, width = dataset.features.shape
    free = min(_FREE_ROWS, _FREE_CELLS // width)
    if slow_to_predict:
        budget = max(min(free, _FREE_PAIRS // rows), _SLOW_SHARE * splits * rows)
    else:
        budget = max(free, _QUICK_SHARE * splits * rows)
    most = int(np.clip(budget // _LEAST_ROWS, _LEAST_COLUMNS, _MOST_COLUMNS))
    columns = min(len(dataset.schema.inputs), most)
    each = int(np.clip(0.8 * budget / (columns + 1), _LEAST_ROWS, _MOST_ROWS))
    fits = int(np.clip(min(splits // _SPLITS_A_FIT, -(-each // test_rows)), 1, _MOST_FITS))
    return Effort(
        splits=fits,
        rows=each // fits,
        shuffles=int(np.clip(each // (fits * test_rows), 1, _MOST_SHUFFLES)),
        columns=columns,
        dependence_rows=int(np.clip(0.2 * budget / _DEPENDENCE_COPIES, 20, _MOST_DEPENDENCE_ROWS)),
    )
