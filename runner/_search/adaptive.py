"""The Search that races, samples and keeps to a budget, as a list of phases."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from runner._config.experiment import Experiment
from runner._config.keys import MOST_CANDIDATES
from runner._config.search_keys import KINDS
from runner._config.spaces import SearchOptions
from runner._data.splits import Split
from runner._execution.job import Proposal
from runner._execution.results import Results
from runner._models.candidate import Candidate
from runner._notices import Notice
from runner._search.base import Conclusion, Grid, Search
from runner._search.budget import Budget
from runner._search.constants import (
    ABLATION_SHARE,
    ALSO_RANS_SHARE,
    AMPLE_TEST_ROWS,
    BATCH,
    ENOUGH_TEST_ROWS,
    EXTRA_SPLITS_SHARE,
    FIRST_SPLIT_SHARE,
    LEAST_SAMPLING_SECONDS,
    MOST_MISSED_BATCHES,
    SPLITS_SHARE,
    TELLING_SPLIT_SHARE,
    TELLING_TEST_ROWS,
)
from runner._search.costs import round_seconds
from runner._search.halving import successive_halving, superseded
from runner._search.leaderboard import Leaderboard
from runner._search.origins import family, listed_candidates, suited
from runner._search.racing import challenge, race, stages
from runner._search.scheduler import Rounds, Scheduler
from runner._threads import thread_budget
from runner._wording import counted, figure

if TYPE_CHECKING:
    from runner._search.sampling import Sampler


class Adaptive(Search):
    """A search that races and samples Candidates, within a time budget if it has one.

    It keeps time to save a model if it `saves`.
    """

    is_stepwise = True

    def __init__(self, options: SearchOptions, budget: Budget | None, saves: bool) -> None:
        self.options, self.budget, self.blends, self._saves = (
            options,
            budget,
            options.ensemble,
            saves,
        )
        self._rounds: Iterator[list[Proposal]] | None = None
        self._sampler: Sampler | None = None
        self._trials, self._progress = 0, "starting"

    def propose(self, results: Results) -> Sequence[Proposal]:
        if self._rounds is None:
            self._results, self._board = results, Leaderboard(results, self.blends)
            self._scheduler = Scheduler(self._board, self.budget, self._saves)
            self._rounds = filter(None, self._phases())
        self._progress = self._describe()
        return next(self._rounds, [])

    def _phases(self) -> Rounds[None]:
        """The whole search, in order. One that `samples` draws settings from ranges."""
        self._planned = self._plan_splits()
        self._listed = list(
            map(self._results.enter, listed_candidates(self._results.problem, self.options))
        )
        first = starters = self._listed or self._draw()
        if self.budget:
            starters = yield from self._try_on_one_split(first)
        yield from self._complete(starters, drawn=[] if self._listed else first)
        if self.budget and not self.options.samples:
            yield from self._try_the_rest()
        if self.options.samples and starters:
            yield from self._sample()
        if self.options.samples:
            yield from self._ablate()

    @property
    def _chooses_splits(self) -> bool:
        """Whether the user left the number of Splits open, and any of them would do."""
        return self.options.chooses_splits and self._results.problem.dataset.row_info.times is None

    @property
    def _one_split_tells(self) -> bool:
        """Whether one Split has enough test rows to show which Candidates are of no use."""
        return self._chooses_splits and len(self._planned[0].test) >= TELLING_TEST_ROWS

    def _plan_splits(self) -> Sequence[Split]:
        """The Splits that are worth their time: many rows need few, and no repeats."""
        problem = self._results.problem
        if self._chooses_splits:
            count, folds = (
                math.ceil(AMPLE_TEST_ROWS / len(problem.splits[0].test)),
                problem.options.split.folds or 1,
            )
            self._results.use_splits(
                problem.splits[: count if count < folds else count // folds * folds]
            )
        elif self.budget and problem.dataset.row_info.times is not None:
            self._results.use_splits(problem.splits[::-1])  # the latest window says the most
        return self._results.problem.splits

    def _try_on_one_split(self, positions: list[int]) -> Rounds[list[int]]:
        """Learn what the Candidates cost, and keep as many Splits as there is time for."""
        assert self.budget
        if self.options.samples and len(self._variants(positions[0])) > 1:
            self._scheduler.held = ABLATION_SHARE * self.budget.seconds
        self._results.use_splits(self._planned[:1])
        share = TELLING_SPLIT_SHARE if self._one_split_tells else FIRST_SPLIT_SHARE
        reorders = bool(self._listed) and self.options.samples
        positions = yield from successive_halving(self._scheduler, positions, share, reorders)
        self._useful = [
            position for position in positions if position in self._board.weights_to_save()
        ]
        needed = self._useful if self._chooses_splits else positions[:1]
        self._results.use_splits(self._planned[: self._affordable_splits(needed)])
        yield from self._scheduler.fit(positions[:1], self._board.splits)
        return positions

    def _affordable_splits(self, needed: list[int]) -> int:
        """How many Splits these Candidates have time for. If the number is open, whole repeats."""
        assert self.budget
        folds = (self._results.problem.options.split.folds or 1) if self._chooses_splits else 1
        free, test_rows = self._scheduler.free_seconds(), len(self._planned[0].test)
        for count in range(len(self._planned), 1, -1):
            is_extra = self._chooses_splits and (count - 1) * test_rows >= ENOUGH_TEST_ROWS
            allowed = free * (EXTRA_SPLITS_SHARE if is_extra else SPLITS_SHARE)
            seconds = round_seconds(self._results, needed, count, self.budget.workers)
            if needed and (count < folds or count % folds == 0) and seconds <= allowed:
                return count
        return 1

    def _complete(self, positions: list[int], drawn: list[int]) -> Rounds[None]:
        """Take the first Candidates to all the Splits: by a race, or the most useful first."""
        scheduler, splits = self._scheduler, self._board.splits
        if drawn:
            yield from self._race_drawn(drawn, positions)
        elif self.options.kind == "race":
            yield from race(scheduler, positions)
        elif self.budget and self._one_split_tells:
            yield from scheduler.fit(self._useful, splits)
            yield from scheduler.fit(positions, splits, ALSO_RANS_SHARE)
        else:
            yield from scheduler.fit(positions, splits)

    def _try_the_rest(self) -> Rounds[None]:
        """Give the time that is left to the grid's Candidates that have had no turn."""
        results, scheduler = self._results, self._scheduler
        begun = [p for p in self._board.everyone if results.of(p) or p in scheduler.overran]
        places = {results.candidates[position].origin["grid"] for position in begun}
        for position in self._listed:
            if results.candidates[position].origin["grid"] not in places:
                tried = yield from scheduler.fit([position], 1)
                yield from scheduler.fit(tried, self._board.splits)

    def _sample(self) -> Rounds[None]:
        """Draw and race batches, until the trials, the time or the Candidates run out."""
        misses = 0  # a batch may be too dear where the next one is not
        while misses < MOST_MISSED_BATCHES and (drawn := self._draw()):
            has_run = yield from self._race_drawn(drawn, drawn)
            misses = 0 if has_run else misses + 1

    def _race_drawn(self, drawn: list[int], positions: list[int]) -> Rounds[bool]:
        """Race sampled Candidates against all before them. Return whether any ran a whole stage.

        The sampler learns from the first stage alone, on which all its trials are equal.
        """
        first_stage = stages(self._board.splits)[0]
        entered = yield from self._scheduler.fit(positions, first_stage)
        losses = dict(zip(entered, self._board.mean_losses(entered, first_stage), strict=True))
        assert self._sampler
        for position in drawn:
            self._sampler.tell(self._results.candidates[position], losses.get(position, math.inf))
        yield from challenge(self._scheduler, entered)
        return any(len(self._results.of(position)) >= first_stage for position in positions)

    def _ablate(self) -> Rounds[None]:
        """Under prepare.without=each, fit the best Candidate without each column."""
        self._scheduler.held = 0
        if (best := self._board.best()) is not None:
            variants = list(map(self._results.enter, self._variants(best)))
            yield from self._scheduler.fit(variants, self._board.splits)

    def conclude(self, results: Results) -> Conclusion:
        board, notices = self._board, []
        # Whatever the clock or a lost worker did, the answer is from the Splits that finished.
        finished = next(
            (n for n in range(board.splits, 0, -1) if board.reached(board.everyone, n)),
            board.splits,
        )
        results.use_splits(results.problem.splits[:finished])
        if finished < len(self._planned) and not self._chooses_splits:
            notices.append(
                Notice("splits_cut", facts={"fitted": finished, "planned": len(self._planned)})
            )
        tried = {results.candidates[p].origin.get("grid") for p in board.everyone if results.of(p)}
        if not self.options.samples and len(tried) < len(self._listed):
            facts = {"untried": len(self._listed) - len(tried), "listed": len(self._listed)}
            notices.append(Notice("candidates_untried", facts=facts))
        results.forget([*superseded(results), *(p for p in board.everyone if not results.of(p))])
        self._scheduler.board = board = Leaderboard(results, self.blends)
        if (best := board.best()) is not None and "rung" in results.candidates[best].origin:
            notices.append(
                Notice(
                    "rows_cut", facts={"share": results.candidates[best].preparation.train_share}
                )
            )
        return Conclusion(self._scheduler.too_slow_to_save() if self.blends else [], notices)

    def status(self) -> str:
        return (
            f"{max(self.budget.left, 0):.0f} s left; {self._progress}"
            if self.budget
            else self._progress
        )

    def _describe(self) -> str:
        board, results, trials = self._board, self._results, self.options.trials
        tried = board.reached(board.everyone, 1)
        progress = (
            f"trial {self._trials} of {trials}" if trials else counted(len(tried), "candidate")
        )
        count = max((len(results.of(position)) for position in tried), default=1)
        if not (ranked := board.ranked(tried, count)):
            return progress
        metric, loss = results.problem.metric, board.mean_losses(ranked[:1], count)[0]
        score = figure(-loss if metric.higher_is_better else loss)
        return (
            f"{progress}; best so far {metric.name} {score} "
            f"({results.candidates[ranked[0]].model.name})"
        )

    def _variants(self, position: int) -> list[Candidate]:
        return family(
            self._results.candidates[position].origin, self._results.problem, self.options
        )

    def _draw(self) -> list[int]:
        """The next batch, or none if the trials, the time or the Candidates have run out."""
        board, results = self._board, self._results
        least = 0 if self._sampler else LEAST_SAMPLING_SECONDS
        if results.candidates and self._scheduler.free_seconds() <= least:
            return []
        self._sampler = self._sampler or self._start_sampler()
        first_stage = stages(board.splits)[0]
        tried, losses = board.reached(board.everyone, first_stage), dict[str, float]()
        for position, loss in zip(tried, board.mean_losses(tried, first_stage), strict=True):
            name = results.candidates[position].model.name
            losses[name] = min(loss, losses.get(name, math.inf))
        turn_penalties = (
            {m.name: wait for m, wait in self._scheduler.turn_penalties().items()}
            if self.budget
            else {}
        )
        # Under a budget the draws depend on the machine anyway, so a cluster gets enough of them.
        size = max(BATCH, self._scheduler.jobs_a_round // first_stage) if self.budget else BATCH
        batch = []
        for _ in range(min(size, (self.options.trials or MOST_CANDIDATES) - self._trials)):
            if candidate := self._sampler.draw(results.identities, losses, turn_penalties):
                batch.append(results.enter(candidate))
                self._trials += 1
        return batch

    def _start_sampler(self) -> "Sampler":
        from runner._search.sampling import Sampler

        problem = self._results.problem
        models = {candidate.model for candidate in problem.candidates}
        return Sampler(
            [s for s in self.options.spaces if not s.listed and s.option.model in models],
            lambda candidate: next(iter(suited(candidate, problem)), None),
            guided=self.options.kind == "tpe",
            seed=problem.options.seed,
        )


_REGISTERED: dict[str, Callable[[], Search]] = {}


def register(kind: str, make: Callable[[], Search]) -> None:
    """Let `search={kind: KIND}` choose another Search."""
    KINDS.append(kind)
    _REGISTERED[kind] = make


def search_for(experiment: Experiment, spent: float) -> Search:
    """A new Search for one Problem, of whose budget `spent` seconds are gone."""
    options = experiment.search
    if options.kind in _REGISTERED:
        return _REGISTERED[options.kind]()
    if options.is_plain_grid:
        return Grid(options.ensemble)
    cores = thread_budget(experiment.engine.workers)
    budget = Budget(options.budget, cores, spent) if options.budget else None
    return Adaptive(options, budget, saves=experiment.save_model != "none")
