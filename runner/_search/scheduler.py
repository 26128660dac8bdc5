"""Turning what a phase wants fitted into the proposals that the time allows."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from runner._execution.ensembling import Pool
from runner._execution.job import Proposal
from runner._models.base import Model
from runner._search.budget import Budget
from runner._search.constants import (
    A_TURN_BEHIND,
    GRACE_SHARE,
    JOBS_A_WORKER,
    NEWCOMER_WEIGHT,
    OVERRUN_DELAY,
    UNTRIED_SHARE,
)
from runner._search.costs import closing_seconds, job_seconds, refit_seconds, round_seconds
from runner._search.leaderboard import Leaderboard

T = TypeVar("T")
Rounds = Generator[list[Proposal], None, T]
_CACHE_ONLY = 0  # seconds: with no time to fit, a proposal gets only what the cache has


class Scheduler:
    """Proposes fits, keeping back the time to close the Run and, if it `saves`, to save a model."""

    def __init__(self, board: Leaderboard, budget: Budget | None, saves: bool) -> None:
        self.board, self.results, self.budget, self._saves = board, board.results, budget, saves
        self.held = 0.0  # seconds that are kept back for a later phase
        self.overran: set[int] = set()  # Candidates that were cut off before their first result

    def fit(self, positions: Sequence[int], count: int, share: float = 1) -> Rounds[list[int]]:
        """Take Candidates, in order, to `count` Splits, and return those that got there.

        They may use this share of the free time. Until one fit has succeeded, nothing is cut off.
        """
        candidates, splits = self.results.candidates, range(count)
        if self.budget is None:
            yield [Proposal(candidates[position], splits) for position in positions]
            return self.board.reached(positions, count)
        untouched = (1 - share) * max(self.free_seconds(), 0)
        for batch in self._batches(positions, count):
            allowed = math.inf
            if self.board.reached(self.board.everyone, 1):
                allowed = self.free_seconds() - untouched
                limit = min(allowed, UNTRIED_SHARE * self.free_seconds())
                batch = self._affordable(batch, count, allowed, limit)
                if any(not self.results.of(position) for position in batch):
                    allowed = limit
            yield [Proposal(candidates[position], splits, allowed) for position in batch]
            self.overran.update(position for position in batch if not self.results.of(position))
        return self.board.reached(positions, count)

    def recall(self, positions: Sequence[int], count: int) -> Rounds[list[int]]:
        """Take what the cache has of these Candidates, and return those that it has in full."""
        yield [Proposal(self.results.candidates[p], range(count), _CACHE_ONLY) for p in positions]
        return self.board.reached(positions, count)

    def free_seconds(self) -> float:
        """What is left for fits, once the work after the Search is provided for."""
        if self.budget is None:
            return math.inf
        return self.budget.left - closing_seconds(self.results) - self._saving_seconds() - self.held

    def refit_seconds(self, weights: Mapping[int, float]) -> float:
        """The seconds to save Candidates of these weights."""
        if not (self._saves and self.budget):
            return 0.0
        return refit_seconds(self.results, weights, self.budget.cores)

    def too_slow_to_save(self) -> list[int]:
        """The Candidates that the ensemble must do without, for its members to be saved in time."""
        unblended: list[int] = []
        if self.budget and self._saves:
            left = (
                self.budget.left + GRACE_SHARE * self.budget.seconds - closing_seconds(self.results)
            )
            while len(weights := Pool(self.results, unblended).weights()) > 1:
                if self.refit_seconds(weights) <= left:
                    break
                costs = {
                    p: self.refit_seconds({p: weight}) / weight for p, weight in weights.items()
                }
                # The first member is the heaviest, and always stays.
                unblended.append(max(list(costs)[1:], key=costs.__getitem__))
        return unblended

    def turn_penalties(self) -> dict[Model, float]:
        """How many times longer each model waits for a turn, for being behind the leader or slower.

        Of one without a result, it is known only whether it overran, and how many classes it fits.
        """
        results, bests = self.results, dict[Model, int]()
        classes = max(len(results.problem.dataset.schema.classes) / 2, 1)
        turn_penalties = {
            c.model: classes if c.model.fits_each_class else 1 for c in results.candidates
        }
        for position in self.overran:
            turn_penalties[results.candidates[position].model] *= OVERRUN_DELAY
        for position in self.board.ranked(self.board.everyone, 1):
            bests.setdefault(results.candidates[position].model, position)
        losses = self.board.mean_losses(list(bests.values()), 1)
        if bests and np.isfinite(losses[0]):
            seconds = np.array([job_seconds(results, best) for best in bests.values()]) + 0.01
            behind = (losses - losses[0]) / (abs(losses[0]) or 1)
            waits = (1 + behind / A_TURN_BEHIND) * np.maximum(seconds / seconds[0], 1) ** 0.5
            turn_penalties.update(zip(bests, waits.tolist(), strict=True))
        return turn_penalties

    @property
    def jobs_a_round(self) -> int:
        """How many Jobs keep the workers busy."""
        workers = self.budget.workers if self.budget else 1
        return workers * min(workers, JOBS_A_WORKER)

    def _saving_seconds(self) -> float:
        """For the ensemble or for the best Candidate alone, since either may win."""
        best = self.board.best()
        return max(
            self.refit_seconds(self.board.weights_to_save()),
            self.refit_seconds({} if best is None else {best: 1}),
        )

    def _affordable(
        self, batch: list[int], count: int, allowed: float, if_untried: float
    ) -> list[int]:
        """The Candidates of a batch that can be fitted on `count` Splits in the seconds `allowed`.

        A round with an untried one has only `if_untried` seconds.
        One that would finish all Splits may be saved, so it must have time for that too.
        """
        assert self.budget
        chosen: list[int] = []
        to_save, reserved = self.board.weights_to_save(), self._saving_seconds()
        for position in batch:
            together = [*chosen, position]
            newcomers = [p for p in together if count == self.board.splits and p not in to_save]
            as_members = dict.fromkeys(newcomers if self.board.blends else [], NEWCOMER_WEIGHT)
            as_best = [self.refit_seconds({p: 1}) - reserved for p in newcomers]
            saving = max([self.refit_seconds(as_members), *as_best])
            fits = round_seconds(self.results, together, count, self.budget.workers)
            is_in_time = fits <= if_untried or all(map(self.results.of, together))
            if allowed > 0 and is_in_time and fits + saving <= allowed:
                chosen.append(position)
        return chosen

    def _batches(self, positions: Sequence[int], count: int) -> Iterator[list[int]]:
        """Candidates that share a fit stay together, and a batch has Jobs for every worker."""
        families: dict[object, list[int]] = defaultdict(list)
        for position in positions:
            candidate = self.results.candidates[position]
            if len(self.results.of(position)) < count:
                shared = candidate.model.shared(candidate.settings)
                families[candidate.model, candidate.preparation, shared].append(position)
        batch, jobs = [], 0
        for family in families.values():
            batch += family
            jobs += count - len(self.results.of(family[0]))
            if jobs >= self.jobs_a_round:
                yield batch
                batch, jobs = [], 0
        if batch:
            yield batch
