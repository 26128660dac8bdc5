"""Putting a field of Candidates on Splits: at once, or a few at a time while a budget lasts.

A *field* is a list of positions in the Results. *Rounds* yield what to fit next, and find its
Results filled in when they resume.
"""

import math
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from runner._execution.ensembling import Pool
from runner._execution.job import Proposal
from runner._execution.results import Results
from runner._models.base import Model
from runner._search.budget import Budget, job_seconds, refit_seconds

T = TypeVar("T")
Rounds = Generator[list[Proposal], None, T]
Field = list[int]

_UNTRIED_SHARE = 0.6  # of the time left; a fit that takes longer could not be made again to save
_A_TURN_BEHIND = 0.1  # of the leader's loss, for a model to wait twice as long
_OVERRUN_DELAY = 4  # for each fit that was cut off, of a model that has no result yet
_LIGHT = 0.25  # the weight in an ensemble that a newcomer is taken to get
_GRACE = 0.04  # of the budget, by which saving a better ensemble may overrun it
# What the verdict, the ensemble and the Run's tables take: in all, and for each test prediction.
_CLOSING_SECONDS, _CLOSING_SECONDS_EACH = 0.3, 1e-6


class Pacing:
    """`saves` says whether time must be kept for a saved model, and `blends` for an ensemble."""

    def __init__(self, results: Results, budget: Budget | None, saves: bool, blends: bool) -> None:
        self.results, self.budget, self._saves, self._blends = results, budget, saves, blends
        self.held = 0.0  # seconds that are kept back for a later step
        self.overran: set[int] = set()  # Candidates that were cut off before their first result
        self._kept: tuple[object, dict[int, float]] = (None, {})

    @property
    def splits(self) -> int:
        return len(self.results.problem.splits)

    def losses(self, field: Sequence[int], count: int) -> np.ndarray:
        """The ranking metric as (field, first Splits), with less as better. A hole is NaN."""
        metric = self.results.problem.metric
        table = np.full((len(field), count), np.nan)
        for line, position in zip(table, field, strict=True):
            for split, result in self.results.of(position).items():
                if split < count:
                    line[split] = result.scores.get(metric.name, math.nan)
        return -table if metric.higher_is_better else table

    def reached(self, field: Sequence[int], count: int) -> Field:
        """Those that have been fitted on the first `count` Splits without failing."""
        results = self.results
        return [
            position
            for position in field
            if all(results.has(position, split) for split in range(count))
            and not results.failure(position)
        ]

    def mean_losses(self, field: Sequence[int], count: int) -> np.ndarray:
        """Over the Splits where the metric is defined; infinite if it is on none."""
        return np.ma.masked_invalid(self.losses(field, count)).mean(axis=1).filled(math.inf)

    def ranked(self, field: Sequence[int], count: int) -> Field:
        """Those that have reached `count` Splits, best first."""
        field = self.reached(field, count)
        return [field[index] for index in np.argsort(self.mean_losses(field, count), kind="stable")]

    def kept(self) -> dict[int, float]:
        """What would be saved now, with weights: the ensemble's members, or else the best."""
        complete = self.results.complete()
        if self._kept[0] != (state := (complete, self.splits)):
            members = Pool(self.results).weights() if self._blends else {}
            self._kept = state, members or dict.fromkeys(self.ranked(complete, self.splits)[:1], 1)
        return self._kept[1]

    def refit_seconds(self, weights: Mapping[int, float]) -> float:
        return self._saves * sum(refit_seconds(self.results, *own) for own in weights.items())

    def _saving_seconds(self) -> float:
        """For the ensemble or for the best Candidate alone, since either may win."""
        best = self.ranked(self.results.complete(), self.splits)[:1]
        return max(self.refit_seconds(self.kept()), self.refit_seconds(dict.fromkeys(best, 1)))

    def free_seconds(self) -> float:
        """What is left for fits, once the work after the Search is provided for."""
        if self.budget is None:
            return math.inf
        return self.budget.left - self._closing_seconds() - self._saving_seconds() - self.held

    def too_slow_to_save(self) -> list[int]:
        """The Candidates that the ensemble must do without, for its members to be saved in time."""
        barred: list[int] = []
        if self.budget:
            left = self.budget.left + _GRACE * self.budget.seconds - self._closing_seconds()
            while len(weights := Pool(self.results, barred).weights()) > 1:
                if self.refit_seconds(weights) <= left:
                    break
                costs = {p: self.refit_seconds({p: own}) / own for p, own in weights.items()}
                barred.append(max(list(costs)[1:], key=costs.__getitem__))
        return barred

    def delays(self) -> dict[Model, float]:
        """How much longer each model should wait for a turn, for being behind the leader or slower.

        Of one without a result, it is known only whether it overran, and how many classes it fits.
        """
        results, bests = self.results, dict[Model, int]()
        classes = max(len(results.problem.dataset.schema.classes) / 2, 1)
        delays = {
            own.model: (classes if own.model.fits_each_class else 1) for own in results.candidates
        }
        for position in self.overran:
            delays[results.candidates[position].model] *= _OVERRUN_DELAY
        for position in self.ranked(range(len(results.candidates)), 1):
            bests.setdefault(results.candidates[position].model, position)
        losses = self.mean_losses(list(bests.values()), 1)
        if bests and np.isfinite(losses[0]):
            seconds = np.array([job_seconds(results, best) for best in bests.values()]) + 0.01
            behind = (losses - losses[0]) / (abs(losses[0]) or 1)
            waits = (1 + behind / _A_TURN_BEHIND) * np.maximum(seconds / seconds[0], 1) ** 0.5
            delays.update(zip(bests, waits.tolist(), strict=True))
        return delays

    def _closing_seconds(self) -> float:
        results, problem = self.results, self.results.problem
        outputs = max(len(problem.dataset.schema.classes), 2) * len(problem.splits[0].test)
        fits = sum(len(results.of(position)) for position in range(len(results.candidates)))
        return _CLOSING_SECONDS + _CLOSING_SECONDS_EACH * fits * outputs

    def fit(self, field: Sequence[int], count: int, share: float = 1) -> Rounds[Field]:
        """Take the field, in order, to `count` Splits, within this share of the free time.

        It returns those that got there. Until one fit has succeeded, the clock stops nothing.
        """
        candidates, splits = self.results.candidates, range(count)
        if self.budget is None:
            yield [Proposal(candidates[position], splits) for position in field]
            return self.reached(field, count)
        untouched = (1 - share) * max(self.free_seconds(), 0)
        for group in self._groups(field, count):
            allowed, deadline = self.free_seconds() - untouched, math.inf
            if self.reached(range(len(candidates)), 1):
                group = self._affordable(group, count, allowed)
                if any(not self.results.of(position) for position in group):
                    allowed = min(allowed, _UNTRIED_SHARE * self.free_seconds())
                deadline = time.time() + allowed
            yield [Proposal(candidates[position], splits, deadline) for position in group]
            self.overran.update(position for position in group if not self.results.of(position))
        return self.reached(field, count)

    def _affordable(self, group: Field, count: int, allowed: float) -> Field:
        """One that would finish all Splits may be saved, so it must have time for that too."""
        assert self.budget
        chosen: Field = []
        kept, reserved = self.kept(), self._saving_seconds()
        for position in group:
            saving = 0.0
            if count == self.splits and position not in kept:
                alone = self.refit_seconds({position: 1}) - reserved
                saving = max(alone, self._blends * self.refit_seconds({position: _LIGHT}))
            fits = self.budget.for_splits(self.results, [*chosen, position], count)
            if allowed > 0 and fits + saving <= allowed:
                chosen.append(position)
        return chosen

    def _groups(self, field: Sequence[int], count: int) -> Iterator[Field]:
        """Candidates that share a fit stay together, and a group has a Job for every lane."""
        assert self.budget
        families: dict[object, Field] = defaultdict(list)
        for position in field:
            own = self.results.candidates[position]
            if len(self.results.of(position)) < count:
                families[own.model, own.preparation, own.model.shared(own.settings)].append(
                    position
                )
        group, jobs = [], 0
        for family in families.values():
            group += family
            jobs += count - len(self.results.of(family[0]))
            if jobs >= self.budget.lanes:
                yield group
                group, jobs = [], 0
        if group:
            yield group
