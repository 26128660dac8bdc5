"""Putting a field of Candidates on Splits: at once, or a few at a time while a budget lasts.

A *field* is a list of positions in the Results. *Rounds* yield what to fit next, and find its
Results filled in when they resume.
"""

import math
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import TypeVar

import numpy as np

from runner._execution.budget import Budget, refit_seconds
from runner._execution.ensembling import Pool
from runner._execution.results import Results
from runner._execution.search import Proposal

T = TypeVar("T")
Rounds = Generator[list[Proposal], None, T]
Field = list[int]

_UNTRIED_SHARE = 0.6  # of the time left; a fit that takes longer could not be made again to save
_GRACE = 0.04  # of the budget, by which saving a better ensemble may overrun it
# What the verdict, the ensemble and the Run's tables take: in all, and for each test prediction.
_CLOSING_SECONDS, _CLOSING_SECONDS_EACH = 0.3, 1e-6


class Pacing:
    """`saves` says whether time must be kept for a saved model, and `blends` for an ensemble."""

    def __init__(self, results: Results, budget: Budget | None, saves: bool, blends: bool) -> None:
        self.results, self.budget, self._saves, self._blends = results, budget, saves, blends
        self.held = 0.0  # seconds that are kept back for a later step
        self._kept: tuple[object, Field] = (None, [])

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

    def kept(self) -> Field:
        """The Candidates that would be saved now: the ensemble's members, or else the best."""
        complete = self.results.complete()
        if self._kept[0] != (state := (complete, self.splits)):
            members = list(Pool(self.results).weights()) if self._blends else []
            self._kept = state, members or self.ranked(complete, self.splits)[:1]
        return self._kept[1]

    def refit_seconds(self, field: Sequence[int]) -> float:
        return self._saves * sum(refit_seconds(self.results, position) for position in field)

    def free_seconds(self) -> float:
        """What is left for fits, once the work after the Search is provided for."""
        if self.budget is None:
            return math.inf
        reserve = self._closing_seconds() + self.refit_seconds(self.kept()) + self.held
        return self.budget.left - reserve

    def too_slow_to_save(self) -> list[int]:
        """The Candidates that the ensemble must do without, for its members to be saved in time."""
        barred: list[int] = []
        if self.budget:
            left = self.budget.left + _GRACE * self.budget.seconds - self._closing_seconds()
            while len(weights := Pool(self.results, barred).weights()) > 1:
                if self.refit_seconds(list(weights)) <= left:
                    break
                lighter = list(weights)[1:]
                barred.append(max(lighter, key=lambda p: self.refit_seconds([p]) / weights[p]))
        return barred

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
        return self.reached(field, count)

    def _affordable(self, group: Field, count: int, allowed: float) -> Field:
        """One that would finish all Splits may be saved, so it must have time for that too."""
        assert self.budget
        chosen: Field = []
        for position in group:
            saved = [position] if count == self.splits and position not in self.kept() else []
            fits = self.budget.for_splits(self.results, [*chosen, position], count)
            if allowed > 0 and fits + self.refit_seconds(saved) <= allowed:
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
