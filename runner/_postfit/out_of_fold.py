"""Learning from stored test predictions, without scoring a row by what was learned from it.

The Splits' test rows are laid end to end. Each is an *entry*, so a row has as many entries as it
had tests. Rows, or whole groups, are dealt into folds, and all of a row's entries share a fold.
Each fold is predicted by what is learned from the others; in time order, from the earlier ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from runner._data.row_info import RowInfo, effective_rows
from runner._predictions import Predictions

FOLDS = 5

Learned = TypeVar("Learned")


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Stored test predictions of one or more models, with their rows and folds.

    `stored` is by model and then by Split, and `tests` has each Split's rows. `target` and
    `row_info` are the Dataset's. `taken` narrows it to some entries, in ascending order.
    """

    stored: Sequence[Sequence[Predictions]]
    tests: Sequence[np.ndarray]
    target: np.ndarray
    row_info: RowInfo
    seed: int
    taken: np.ndarray | None = None

    @cached_property
    def entries(self) -> np.ndarray:
        """The number of each entry, among those of all the Splits."""
        return np.arange(self._starts[-1]) if self.taken is None else self.taken

    @cached_property
    def rows(self) -> np.ndarray:
        """Each entry's row of the Dataset."""
        return np.concatenate(self.tests)[self.entries]

    @property
    def truth(self) -> np.ndarray:
        """Each entry's target."""
        return self.target[self.rows]

    @property
    def weights(self) -> np.ndarray | None:
        """Each entry's weight, if rows have any."""
        return self.row_info.weights_of(self.rows)

    @property
    def distinct_rows(self) -> int:
        """How much evidence there is, since a row that was tested ten times is still one row."""
        rows = np.flatnonzero(np.bincount(self.rows))
        return round(effective_rows(self.row_info.weights_of(rows), len(rows)))

    @property
    def has_classes(self) -> bool:
        """Whether the predictions are a classifier's."""
        return self.stored[0][0].probabilities is not None

    @cached_property
    def folds(self) -> np.ndarray:
        """Each entry's fold. Classes are spread evenly, unless groups or times decide."""
        rows, groups, times = np.concatenate(self.tests), self.row_info.groups, self.row_info.times
        if times is not None:
            folds = _time_folds([times[test] for test in self.tests])
        elif groups is not None:
            folds = _dealt_folds(groups[rows], None, self.seed)
        else:
            folds = _dealt_folds(rows, self.target[rows] if self.has_classes else None, self.seed)
        return folds[self.entries]

    def predictions(self, model: int = 0) -> Predictions:
        """One model's prediction for each entry."""
        pairs = zip(self.stored[model], self._places_in_splits, strict=True)
        return Predictions.concatenate([predictions[places] for predictions, places in pairs])

    def take(self, mask: np.ndarray) -> "OutOfFold":
        """The entries where `mask` is true."""
        return replace(self, taken=self.entries[mask])

    def cross_fit(
        self,
        learn: Callable[["OutOfFold"], Learned],
        apply: Callable[[Learned, "OutOfFold"], Predictions],
    ) -> list[Predictions]:
        """By Split, what `apply` makes of each fold with what `learn` found in the other folds.

        `learn` must give a neutral answer for no entries, as the first fold in time has none.
        """
        in_time_order, parts = self.row_info.times is not None, []
        for fold in np.unique(self.folds):
            training = self.folds < fold if in_time_order else self.folds != fold
            parts.append(apply(learn(self.take(training)), self.take(self.folds == fold)))
        joined = Predictions.concatenate(parts)
        place_in_joined = np.argsort(np.argsort(self.folds, kind="stable"))
        return [joined[places] for places in self._by_split(place_in_joined)]

    @cached_property
    def _starts(self) -> np.ndarray:
        """The first entry of each Split, and then the number of entries."""
        return np.cumsum([0, *map(len, self.tests)])

    @cached_property
    def _places_in_splits(self) -> list[np.ndarray]:
        pairs = zip(self._by_split(self.entries), self._starts[:-1], strict=True)
        return [entries - start for entries, start in pairs]

    def _by_split(self, by_entry: np.ndarray) -> list[np.ndarray]:
        return np.split(by_entry, np.searchsorted(self.entries, self._starts[1:-1]))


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
