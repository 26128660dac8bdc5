"""The budgeted search alone, on made-up costs and losses and a clock that only they move."""

import numpy as np
import pytest

from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from runner._execution.job import Result
from runner._execution.results import Results
from runner._pipeline.bind import bind
from runner._search.adaptive import Adaptive
from runner._search.budget import Budget
from runner._search.costs import refit_seconds


class Simulation:
    """Serves a search as an engine with one worker would. A leaf's size stands for a Candidate."""

    def __init__(self, seconds_of, loss_of, budget, *words):
        words = ["dataset=wine", "model=tree", "metric=log_loss", f"search.budget={budget}", *words]
        experiment, (problem,) = bind(resolve_request(parse_request(words, multirun=True)), None)
        self.now, self.results = 0.0, Results(problem)
        clock = Budget(budget, cores=1, clock=lambda: self.now)
        search = Adaptive(experiment.search, clock, saves=True)
        while proposals := search.propose(self.results):
            deadline = self.now + max(proposal.seconds for proposal in proposals)
            for proposal in proposals:
                self._fit(proposal, seconds_of, loss_of, deadline)
        search.conclude(self.results)

    def _fit(self, proposal, seconds_of, loss_of, deadline):
        position, size = (
            self.results.enter(proposal.candidate),
            proposal.candidate.settings["min_samples_leaf"],
        )
        for split in proposal.splits:
            if not self.results.has(position, split):
                seconds = seconds_of(size)
                is_cut_off = self.now + seconds > deadline
                self.now = max(self.now, min(self.now + seconds, deadline))
                if not is_cut_off:
                    scores = {"log_loss": loss_of(size), "fit_time": seconds, "job_time": seconds}
                    self.results.put(position, split, Result(scores))

    @property
    def finished(self):
        return [
            self.results.candidates[p].settings["min_samples_leaf"] for p in self.results.complete()
        ]


@pytest.mark.parametrize("kind", ["grid", "race", "random"])
@pytest.mark.parametrize("seed", range(6))
def test_whatever_the_costs_there_is_an_answer_and_time_to_save_it(here, kind, seed):
    rng = np.random.default_rng(seed)
    seconds, losses = np.exp(rng.uniform(-4, 3, 13)), rng.random(13)
    seconds[slice(None) if kind == "random" else 1] /= 7  # the first fit is never cut off
    ran = Simulation(
        seconds.item, losses.item, 30, "min_samples_leaf=range(1,13)", f"search={kind}"
    )
    best = ran.results.complete()[np.argmin(losses[ran.finished])]
    assert ran.now + refit_seconds(ran.results, {best: 1}, 1) <= 30


def test_a_first_fit_that_overruns_the_budget_is_still_the_answer(here):
    ran = Simulation(lambda size: 100.0, float, 10, "min_samples_leaf=1,2,3")
    assert (ran.finished, ran.now) == ([1], 100)


def test_a_candidate_that_is_too_slow_is_cut_off_and_the_next_ones_still_run(here):
    ran = Simulation(lambda size: 500.0 if size == 2 else 0.05, float, 30, "min_samples_leaf=1,2,3")
    assert ran.finished == [1, 3]


def test_with_cheap_fits_every_candidate_gets_every_split(here):
    ran = Simulation(
        lambda size: 0.001, float, 30, "min_samples_leaf=range(1,9)", "split.repeats=7"
    )
    assert (ran.finished, len(ran.results.problem.splits)) == (list(range(1, 9)), 7)
