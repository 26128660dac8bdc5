"""The Search that races, samples and keeps to a budget. docs/search.md describes its steps."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from runner._config.experiment import Experiment
from runner._config.keys import MOST_CANDIDATES
from runner._config.spaces import SearchOptions
from runner._execution.job import Proposal
from runner._execution.results import Results
from runner._models.candidate import Candidate
from runner._search.base import Grid, Search
from runner._search.budget import Budget
from runner._search.origins import family, listed_candidates, suited
from runner._search.pacing import Field, Pacing, Rounds
from runner._search.racing import LEAST_TO_HALVE, affordable, stages, survivors
from runner._search.scouting import affordable_splits, scout, useful_splits
from runner._threads import thread_budget
from runner._wording import counted, figure

if TYPE_CHECKING:
    from runner._search.sampling import Sampler

_BATCH = 4  # Candidates drawn at once; it must not depend on the number of cores
_MOST_LEADERS = 3  # a sampled Candidate goes on only from among these
_LEAST_SAMPLING_SECONDS = 1.5  # importing Optuna takes half of it
_TELLING_TEST_ROWS = 500  # with fewer, more Splits are worth more than more Candidates
_ALSO_RANS_SHARE = 0.25  # of the free time, for those that such a Split showed no use for
_VARIANTS_SHARE = 0.5  # of a budget, kept for prepare.without=each


class Adaptive(Search):
    """`lanes` Jobs run at once, `spent` seconds are gone, and it `saves` if a model is saved."""

    is_stepwise = True

    def __init__(self, options: SearchOptions, lanes: int, spent: float, saves: bool) -> None:
        self.options, self._saves = options, saves
        self._lanes, self._spent = lanes, spent
        self._rounds: Iterator[list[Proposal]] | None = None
        self._sampler: Sampler | None = None
        self.blends = options.ensemble
        self._trials, self._standing = 0, "starting"

    def propose(self, results: Results) -> Sequence[Proposal]:
        if self._rounds is None:
            if self.options.budget:
                self.budget = Budget(self.options.budget, self._lanes, self._spent)
            self._pacing = Pacing(results, self.budget, self._saves, self.options.ensemble)
            self._rounds = filter(None, self._search(results))
        self._standing = self._describe(results)
        return next(self._rounds, [])

    def status(self) -> str:
        if self.budget:
            return f"{max(self.budget.left, 0):.0f} s left; {self._standing}"
        return self._standing

    def _describe(self, results: Results) -> str:
        pacing, trials = self._pacing, self.options.trials
        tried = pacing.reached(range(len(results.candidates)), 1)
        said = f"trial {self._trials} of {trials}" if trials else counted(len(tried), "candidate")
        if not tried:
            return said
        count = max(len(results.of(position)) for position in tried)
        for best in pacing.ranked(tried, count)[:1]:
            metric, loss = results.problem.metric, pacing.mean_losses([best], count)[0]
            score = figure(-loss if metric.higher_is_better else loss)
            said += f"; best so far {metric.name} {score} ({results.candidates[best].model.name})"
        return said

    def _search(self, results: Results) -> Rounds[None]:
        pacing, options = self._pacing, self.options
        chooses = options.chooses_splits and results.problem.dataset.row_info.times is None
        if chooses:
            results.keep_splits(useful_splits(results.problem))
        listed = [results.enter(own) for own in listed_candidates(results.problem, options)]
        drawn = [] if listed else self._draw()
        field, share = listed or drawn, 1.0
        if self.budget:
            if options.samples and len(self._variants(field[0])) > 1:
                pacing.held = _VARIANTS_SHARE * self.budget.seconds
            is_ample = chooses and len(results.problem.splits[0].test) >= _TELLING_TEST_ROWS
            field, useful = yield from self._scout(
                field, chooses, is_ample, not drawn and options.samples
            )
            yield from pacing.fit(field[:1], pacing.splits)  # from here on, there is an answer
            if is_ample and not drawn:
                yield from pacing.fit(useful, pacing.splits)
                share = _ALSO_RANS_SHARE
        if drawn:
            yield from self._challenge(drawn, field)
        elif options.kind == "race":
            yield from self._race(field)
        else:
            yield from pacing.fit(field, pacing.splits, share)
        while field and options.samples and (field := self._draw()):
            field = yield from self._challenge(field, field)
        pacing.held = 0
        for best in pacing.ranked(results.complete(), pacing.splits)[: options.samples]:
            variants = [results.enter(variant) for variant in self._variants(best)]
            yield from pacing.fit(variants, pacing.splits)
        self._close(results, listed)

    def _close(self, results: Results, listed: Field) -> None:
        """Settle what is saved in the time left, and say what the budget cut."""
        pacing = self._pacing
        tried = {c.origin.get("grid") for p, c in enumerate(results.candidates) if results.of(p)}
        if not self.options.samples and (untried := len(listed) - len(tried)) > 0:
            results.remarks.append(
                f"The time ran out before {untried:,} of the {len(listed):,} candidates could be "
                "tried. Raise search.budget: the run goes on from the cache."
            )
        results.close_holes()
        if self.options.ensemble:
            results.unblended = pacing.too_slow_to_save()
        best = pacing.ranked(results.complete(), pacing.splits)[:1]
        if best and "rung" in (leader := results.candidates[best[0]]).origin:
            results.remarks.append(
                f"In this time the best candidate could learn from only "
                f"{100 * leader.preparation.train_share:.2g}% of the rows. Raise search.budget."
            )

    def _variants(self, position: int) -> list[Candidate]:
        results = self._pacing.results
        return family(results.candidates[position].origin, results.problem, self.options)

    def _scout(
        self, field: Field, chooses: bool, is_ample: bool, is_portfolio: bool
    ) -> Rounds[tuple[Field, Field]]:
        """Try the field on the first Split, and keep as many Splits as there is time for.

        It returns those that were tried, and those of them that would be saved.
        """
        results = self._pacing.results
        problem = results.problem
        results.keep_splits(1)
        field = yield from scout(self._pacing, field, 0.85 if is_ample else 0.5, is_portfolio)
        kept = self._pacing.kept()
        useful = [position for position in field if position in kept]
        count = affordable_splits(self._pacing, field, problem, chooses)
        results.problem = replace(problem, splits=problem.splits[:count])
        if count < len(problem.splits) and not chooses:
            results.remarks.append(
                f"There was time for only {count:,} of the {len(problem.splits):,} splits. "
                "Raise search.budget: the run goes on from the cache."
            )
        return field, useful

    def _race(self, field: Field) -> Rounds[None]:
        pacing, ends, everyone = self._pacing, stages(self._pacing.splits), list(field)
        for stage, count in enumerate(ends[:-1]):
            field = yield from pacing.fit(field, count, 0.5)
            most = len(field)
            if len(everyone) >= LEAST_TO_HALVE:
                used = sum(len(pacing.results.of(position)) for position in everyone)
                most = affordable(len(everyone) * ends[-1] / 2 - used, ends[stage:])
            field = [field[index] for index in survivors(pacing.losses(field, count), most)]
        yield from pacing.fit(field, ends[-1])

    def _challenge(self, drawn: Field, field: Field) -> Rounds[Field]:
        """Race sampled Candidates against all before them. It returns those that had time to start.

        The sampler learns from the first stage alone, on which all its trials are equal.
        """
        pacing, ends = self._pacing, stages(self._pacing.splits)
        yield from pacing.fit(field, ends[0])
        started = [p for p in field if len(pacing.results.of(p)) >= ends[0]]
        field = pacing.reached(field, ends[0])
        losses = dict(zip(field, pacing.mean_losses(field, ends[0]), strict=True))
        assert self._sampler
        for position in drawn:
            self._sampler.tell(pacing.results.candidates[position], losses.get(position, math.inf))
        for done, count in pairwise(ends):
            field = [own for own in pacing.ranked(field, done) if self._leads(own, done)]
            field = yield from pacing.fit(field, count)
        return started

    def _leads(self, position: int, count: int) -> bool:
        """An ensemble has use for the best of each model, so there each races only its own."""
        pacing, candidates = self._pacing, self._pacing.results.candidates
        rivals = [
            other
            for other, candidate in enumerate(candidates)
            if not self.options.ensemble or candidate.model == candidates[position].model
        ]
        rivals = pacing.reached(rivals, count)
        most = min(_MOST_LEADERS, math.ceil(len(rivals) / 3))
        return rivals.index(position) in survivors(pacing.losses(rivals, count), most)

    def _draw(self) -> Field:
        """The next batch, or none if the trials, the time or the Candidates have run out."""
        pacing, results = self._pacing, self._pacing.results
        least = 0 if self._sampler else _LEAST_SAMPLING_SECONDS
        if results.candidates and pacing.free_seconds() <= least:
            return []
        self._sampler = self._sampler or self._start_sampler()
        first = stages(pacing.splits)[0]
        tried = pacing.reached(range(len(results.candidates)), first)
        losses: dict[str, float] = {}
        for position, loss in zip(tried, pacing.mean_losses(tried, first), strict=True):
            name = results.candidates[position].model.name
            losses[name] = min(loss, losses.get(name, math.inf))
        waits = pacing.delays() if self.budget else {}
        delays = {model.name: wait for model, wait in waits.items()}
        batch = []
        for _ in range(min(_BATCH, (self.options.trials or MOST_CANDIDATES) - self._trials)):
            if candidate := self._sampler.draw(results.identities, losses, delays):
                batch.append(results.enter(candidate))
                self._trials += 1
        return batch

    def _start_sampler(self) -> "Sampler":
        from runner._search.sampling import Sampler

        problem = self._pacing.results.problem
        models = {candidate.model for candidate in problem.candidates}
        return Sampler(
            [s for s in self.options.spaces if not s.listed and s.option.model in models],
            lambda candidate: next(iter(suited(candidate, problem)), None),
            guided=self.options.kind == "tpe",
            seed=problem.options.seed,
        )


def search_for(experiment: Experiment, spent: float) -> Search:
    """A new Search for one Problem, of whose budget `spent` seconds are gone."""
    if experiment.search.is_plain_grid:
        return Grid(experiment.search.ensemble)
    lanes = thread_budget(experiment.engine.workers)
    return Adaptive(experiment.search, lanes, spent, saves=experiment.save_model != "none")
