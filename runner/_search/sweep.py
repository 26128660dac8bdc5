"""The sweep: a loop that asks each Search what to fit, and gets it from the cache or an engine."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from runner._config.experiment import Engine
from runner._data.dataset import Dataset
from runner._errors import ConfigError
from runner._execution.cache import Cache
from runner._execution.ensembling import add_ensemble
from runner._execution.local_engine import load_models, run_locally
from runner._execution.plan import PlannedJob, plan_jobs
from runner._execution.problem import Problem, named
from runner._execution.results import Results
from runner._models.base import Model
from runner._notices import Notice
from runner._observer import Observer
from runner._search.base import Search
from runner._search.costs import likely_seconds


@dataclass(frozen=True)
class Sweep:
    """Each Problem's Results, and how many of them all were fitted and reused."""

    results: list[Results]
    fitted: int
    reused: int


def require_engine(engine: Engine) -> None:
    """Raise ConfigError if the engine's package is not installed."""
    if engine.kind == "dask" and find_spec("distributed") is None:
        raise ConfigError(
            "engine=dask needs the extra [dask], which is not installed. "
            "Run: pip install 'dask[distributed]'"
        )


def run_sweep(
    searches: Sequence[tuple[Problem, Search]],
    engine: Engine,
    cache: Cache | None,
    observer: Observer,
) -> Sweep:
    """Run each Problem's Search to its end, and add its ensemble if it has one."""
    tables = [(Results(problem), search) for problem, search in searches]
    total = 0
    with ExitStack() as stack:
        datasets = [problem.dataset for problem, _ in searches]
        fitter = _Fitter(datasets, engine, cache, observer, stack)
        fitter.together([(results, search) for results, search in tables if not search.is_stepwise])
        for results, search in tables:
            if search.is_stepwise:
                fitter.step_by_step(results, search)
            total += sum(len(results.of(position)) for position in range(len(results.candidates)))
            _conclude(results, search)  # now, since its clock would run on through the next search
    return Sweep([results for results, _ in tables], fitter.fitted, total - fitter.fitted)


def _conclude(results: Results, search: Search) -> None:
    conclusion = search.conclude(results)
    results.remarks += conclusion.notices
    if search.blends and not add_ensemble(results, conclusion.unblended):
        results.remarks.append(Notice("no_ensemble"))
    results.candidates = named(results.candidates)


class _Fitter:
    """Serves Searches from the cache, and from an engine that starts when it is first needed."""

    def __init__(
        self,
        datasets: Sequence[Dataset],
        engine: Engine,
        cache: Cache | None,
        observer: Observer,
        stack: ExitStack,
    ) -> None:
        self.fitted = 0
        self._datasets, self._engine, self._cache = datasets, engine, cache
        self._observer, self._stack = observer, stack
        self._loaded: set[Model] = set()

    def together(self, tables: Sequence[tuple[Results, Search]]) -> None:
        """Each round has the Jobs of all the Problems, so that no core waits."""
        while asked := [(t, next_up) for t, search in tables if (next_up := search.propose(t))]:
            if planned := [job for pair in asked for job in plan_jobs(*pair, self._cache)]:
                self._load(planned)
                total = sum(work.size for work in planned)
                with self._observer.working("Fitting", total) as advance:
                    self._fit(planned, advance)

    def step_by_step(self, results: Results, search: Search) -> None:
        """One Problem has the engine to itself, since its Search may have a clock."""

        budget = search.budget
        if budget and self._engine.address:
            budget.workers = self._cluster.workers()
        with self._observer.searching(search.status) as refresh:
            while proposals := search.propose(results):
                planned = [
                    work
                    for work in plan_jobs(results, proposals, self._cache)
                    if work.job.seconds > 0
                ]
                # The longest first, so that no worker waits for one that began last.
                planned.sort(key=lambda work: -likely_seconds(results, work.positions[0][0]))
                start = time.monotonic()
                if (
                    self._load(planned, " It does not count against the budget." if budget else "")
                    and budget
                ):
                    budget.excuse(time.monotonic() - start)
                self._fit(planned, lambda count: refresh())

    def _load(self, planned: Sequence[PlannedJob], remark: str = "") -> bool:
        """Load the models that these Jobs need, and return whether that meant waiting."""
        models, waits = {work.job.model for work in planned} - self._loaded, []
        self._loaded |= models

        def note(text: str) -> None:
            waits.append(text)
            self._observer.note(text + remark)

        if self._engine.address and models:
            self._cluster.load(models)
            return True
        load_models(models, note)  # local Dask workers, too, then find the kernels compiled
        return bool(waits)

    def _fit(self, planned: Sequence[PlannedJob], advance: Callable[[int], None]) -> None:
        if not planned:
            return
        tasks = [(work.results.problem.dataset, work.job) for work in planned]
        is_local = self._engine.kind == "local"
        running = run_locally(tasks, self._engine.workers) if is_local else self._cluster.run(tasks)
        with closing(running) as finished:
            for index, done in finished:
                if done:
                    planned[index].deliver(done, self._cache)
                    self.fitted += planned[index].size
                advance(planned[index].size)

    @cached_property
    def _cluster(self) -> Any:
        from runner._execution.dask_engine import dask_cluster

        return self._stack.enter_context(dask_cluster(self._datasets, self._engine, self._observer))
