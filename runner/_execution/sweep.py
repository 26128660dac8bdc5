"""Getting every Result of some Problems, from the cache or else from an engine."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec

from runner._config.experiment import Engine
from runner._errors import ConfigError
from runner._execution.cache import Cache
from runner._execution.job import Job, Result
from runner._execution.local_engine import Task, load_models, run_locally
from runner._execution.plan import Family, families, settings_key
from runner._execution.problems import Problem
from runner._observer import Observer

Grid = list[list[Result]]  # by Candidate, then by Split


@dataclass(frozen=True)
class Sweep:
    """A Grid for each Problem, and how many of their Results were fitted and reused."""

    grids: list[Grid]
    fitted: int
    reused: int


@dataclass(frozen=True)
class _Pending:
    grid: Grid
    family: Family
    members: Sequence[int]
    keys: Sequence[str]
    job: Job


def require_engine(engine: Engine) -> None:
    if engine.kind == "dask" and find_spec("distributed") is None:
        raise ConfigError(
            "engine=dask needs the extra [dask], which is not installed. "
            "Run: pip install 'dask[distributed]'"
        )


def run_sweep(
    problems: Sequence[Problem], engine: Engine, cache: Cache | None, observer: Observer
) -> Sweep:
    grids, pending = look_up(problems, cache)
    fitted = sum(len(work.members) for work in pending)
    if pending:
        tasks = [(work.family.problem.dataset, work.job) for work in pending]
        if not engine.address:  # local Dask workers, too, then find the kernels compiled
            load_models({job.model for _, job in tasks}, observer)
        working = observer.working("Fitting", fitted)
        with working as advance, closing(_run(tasks, engine, observer)) as done:
            for position, results in done:
                work = pending[position]
                if cache:
                    cache.store_results(work.family.key, dict(zip(work.keys, results, strict=True)))
                for member, result in zip(work.members, results, strict=True):
                    work.grid[member][work.family.split] = result
                advance(len(results))
    total = sum(len(problem.candidates) * len(problem.splits) for problem in problems)
    return Sweep(grids, fitted, total - fitted)


def look_up(problems: Sequence[Problem], cache: Cache | None) -> tuple[list[Grid], list[_Pending]]:
    """Grids that hold what the cache has, and the work that fills the rest."""
    grids, pending = [], []
    not_fitted = Result(failure="It was not fitted.")
    for problem in problems:
        keys = [settings_key(candidate) for candidate in problem.candidates]
        grid = [[not_fitted] * len(problem.splits) for _ in keys]
        grids.append(grid)
        for family in families(problem):
            wanted = {keys[member] for member in family.members}
            stored = cache.results(family.key, wanted) if cache else {}
            for member in family.members:
                grid[member][family.split] = stored.get(keys[member], not_fitted)
            missing = [member for member in family.members if keys[member] not in stored]
            for members, job in family.jobs(missing):
                pending.append(_Pending(grid, family, members, [keys[m] for m in members], job))
    return grids, pending


def _run(
    tasks: Sequence[Task], engine: Engine, observer: Observer
) -> Generator[tuple[int, list[Result]]]:
    if engine.kind == "local":
        return run_locally(tasks, engine.workers)
    from runner._execution.dask_engine import run_on_dask

    return run_on_dask(tasks, engine, observer)
