"""How the Candidates that have been fitted rank, on the Splits that they share."""

import math
from collections.abc import Sequence

import numpy as np

from runner._evaluation.comparison import mean_of_defined
from runner._execution.ensembling import Pool
from runner._execution.results import Results


class Leaderboard:
    """Reads the Results, and never changes them. If it `blends`, an ensemble would be saved."""

    def __init__(self, results: Results, blends: bool) -> None:
        self.results, self.blends = results, blends
        self._kept: tuple[object, dict[int, float]] = (None, {})

    @property
    def splits(self) -> int:
        """How many Splits a Candidate needs in order to be compared."""
        return len(self.results.problem.splits)

    @property
    def everyone(self) -> range:
        """The positions of all Candidates that were proposed."""
        return range(len(self.results.candidates))

    def losses(self, positions: Sequence[int], count: int) -> np.ndarray:
        """The ranking metric as (positions, first Splits), with less as better. A hole is NaN."""
        metric = self.results.problem.metric
        table = np.full((len(positions), count), np.nan)
        for line, position in zip(table, positions, strict=True):
            for split, result in self.results.of(position).items():
                if split < count:
                    line[split] = result.scores.get(metric.name, math.nan)
        return -table if metric.higher_is_better else table

    def mean_losses(self, positions: Sequence[int], count: int) -> np.ndarray:
        """The means over the Splits where the metric is defined; infinite if it is on none."""
        return np.nan_to_num(mean_of_defined(self.losses(positions, count)), nan=math.inf)

    def reached(self, positions: Sequence[int], count: int) -> list[int]:
        """Those that have been fitted on the first `count` Splits without failing."""
        results = self.results
        fitted = (p for p in positions if all(results.has(p, split) for split in range(count)))
        return [position for position in fitted if not results.failure(position)]

    def ranked(self, positions: Sequence[int], count: int) -> list[int]:
        """Those that have reached `count` Splits, best first."""
        reached = self.reached(positions, count)
        return [
            reached[index] for index in np.argsort(self.mean_losses(reached, count), kind="stable")
        ]

    def best(self) -> int | None:
        """The best of those that ran on every Split, if any did."""
        return next(iter(self.ranked(self.everyone, self.splits)), None)

    def weights_to_save(self) -> dict[int, float]:
        """What would be saved now, with weights: the ensemble's members, or else the best."""
        if self._kept[0] != (state := (self.results.complete(), self.splits)):
            members, best = Pool(self.results).weights() if self.blends else {}, self.best()
            self._kept = state, members or ({} if best is None else {best: 1.0})
        return self._kept[1]

    def by_usefulness(self, positions: Sequence[int]) -> list[int]:
        """On the first Split: the best, then the others that would be saved, then the rest."""
        ranked, kept = self.ranked(positions, 1), self.weights_to_save()
        return [*ranked[:1], *sorted(ranked[1:], key=lambda position: position not in kept)]
