"""The sweep: a loop that asks each Search what to fit, and gets it from the cache or an engine."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from runner._config.experiment import Engine
from runner._errors import ConfigError
from runner._execution.cache import Cache
from runner._execution.local_engine import RunTasks, load_models, run_locally
from runner._execution.plan import plan_jobs
from runner._execution.problems import Problem, named
from runner._execution.results import Results
from runner._execution.search import Search
from runner._observer import Observer


@dataclass(frozen=True)
class Sweep:
    """Each Problem's Results, and how many of them all were fitted and reused."""

    results: list[Results]
    fitted: int
    reused: int


def require_engine(engine: Engine) -> None:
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
    tables = [(Results(problem), search) for problem, search in searches]
    fitted, run_tasks = 0, None
    with ExitStack() as stack:
        while asked := [(t, next_up) for t, search in tables if (next_up := search.propose(t))]:
            planned = [job for pair in asked for job in plan_jobs(*pair, cache)]
            if not planned:
                continue
            if not engine.address:  # local Dask workers, too, then find the kernels compiled
                load_models({work.job.model for work in planned}, observer)
            tasks = [(work.results.problem.dataset, work.job) for work in planned]
            with observer.working("Fitting", sum(work.size for work in planned)) as advance:
                run_tasks = run_tasks or _start(engine, searches, observer, stack)
                with closing(run_tasks(tasks)) as finished:
                    for index, done in finished:
                        planned[index].deliver(done, cache)
                        advance(planned[index].size)
                        fitted += planned[index].size
    total = 0
    for results, _ in tables:
        results.candidates = named(results.candidates)
        total += sum(len(results.of(position)) for position in range(len(results.candidates)))
    return Sweep([results for results, _ in tables], fitted, total - fitted)


def _start(
    engine: Engine, searches: Sequence[tuple[Problem, Search]], observer: Observer, stack: ExitStack
) -> RunTasks:
    if engine.kind == "local":
        return partial(run_locally, workers=engine.workers)
    from runner._execution.dask_engine import dask_cluster

    datasets = [problem.dataset for problem, _ in searches]
    return stack.enter_context(dask_cluster(datasets, engine, observer))
