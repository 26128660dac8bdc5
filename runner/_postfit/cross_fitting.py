"""Learning from stored test predictions, without scoring a row by what was learned from it.

The Splits' test predictions are laid end to end as one *pool*, in which a row occurs as often as
it was tested. Rows, or whole groups, are dealt into folds, so all of a row's entries share a
fold. Each fold is predicted by what the other folds teach; in time order, by what the earlier
ones teach.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from runner._data.row_info import RowInfo

FOLDS = 5

Learned = TypeVar("Learned")


@dataclass(frozen=True, eq=False)
class CrossFitting:
    """The pool of a Problem's test predictions, divided into folds. Arrays are by pool entry."""

    rows: np.ndarray
    folds: np.ndarray
    split_sizes: tuple[int, ...]
    in_time_order: bool

    @property
    def everything(self) -> np.ndarray:
        """All entries, from which the saved model learns."""
        return np.arange(len(self.rows))

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each fold, the entries to learn from and its own. The former may be none."""
        for fold in np.unique(self.folds):
            teaching = self.folds < fold if self.in_time_order else self.folds != fold
            yield np.flatnonzero(teaching), np.flatnonzero(self.folds == fold)

    def predict(
        self,
        learn: Callable[[np.ndarray], Learned],
        apply: Callable[[Learned, np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """The cross-fitted output for the whole pool. Both functions take entries' positions.

        `learn` must give a neutral answer for no entries, as the first fold in time has none.
        """
        places, parts = zip(
            *((own, apply(learn(teaching), own)) for teaching, own in self), strict=True
        )
        return np.concatenate(parts)[np.argsort(np.concatenate(places))]

    def by_split(self, pooled: np.ndarray) -> list[np.ndarray]:
        """The inverse of `np.concatenate` over the Splits."""
        return np.split(pooled, np.cumsum(self.split_sizes)[:-1])


def plan_cross_fitting(
    tests: Sequence[np.ndarray],
    seed: int,
    row_info: RowInfo,
    classes: np.ndarray | None = None,
) -> CrossFitting:
    """The folds for Splits with these test rows. The keyword arrays are by row of the Dataset.

    With `times`, the Splits are windows in time order. `classes` are spread evenly over the
    folds, unless groups or times decide them.
    """
    rows, groups, times = np.concatenate(tests), row_info.groups, row_info.times
    if times is not None:
        folds = _time_folds([times[test] for test in tests])
    elif groups is not None:
        folds = _dealt_folds(groups[rows], None, seed)
    else:
        folds = _dealt_folds(rows, None if classes is None else classes[rows], seed)
    return CrossFitting(rows, folds, tuple(map(len, tests)), times is not None)


def _dealt_folds(units: np.ndarray, strata: np.ndarray | None, seed: int) -> np.ndarray:
    _, first, unit_of_entry = np.unique(units, return_index=True, return_inverse=True)
    order = np.random.default_rng([seed, len(first)]).permutation(len(first))
    if strata is not None:
        order = order[np.argsort(strata[first][order], kind="stable")]
    return (np.argsort(order) % FOLDS)[unit_of_entry]


def _time_folds(windows: Sequence[np.ndarray]) -> np.ndarray:
    """A fold for each window; few windows are cut into pieces, never within one time."""
    pieces = -(-FOLDS // len(windows))
    return np.concatenate(
        [
            number * pieces + np.searchsorted(np.sort(times), times) * pieces // len(times)
            for number, times in enumerate(windows)
        ]
    )
