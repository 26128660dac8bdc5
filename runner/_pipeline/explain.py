"""Finding out what drives a Candidate, or taking that from the cache."""

from threadpoolctl import threadpool_limits

from runner._digest import digest, source_digest
from runner._execution.cache import Cache
from runner._execution.refit import fit_key
from runner._execution.results import Results
from runner._explain.explaining import explain
from runner._pipeline.assess import design_for
from runner._store import explanation
from runner._store.folder import to_json
from runner._threads import thread_budget


def explanation_files(
    results: Results, position: int, workers: int | None, cache: Cache | None
) -> dict[str, bytes]:
    """The files that explain the Candidate at `position`, by name."""
    problem, candidate = results.problem, results.candidates[position]
    key = digest(
        fit_key(results, candidate),
        [candidate.name, list(results.undecided(position))],
        repr([problem.metric, problem.user_metrics]),
        source_digest("runner/_explain"),
    )
    if problem.metric.of_rows:  # a scorer is known by its name alone
        cache = None
    if cache and (files := cache.files(key)):
        return files

    with threadpool_limits(1, user_api="blas"):  # so that the machine changes nothing
        found = explain(results, position, design_for(problem), thread_budget(workers))
    files = {explanation.FILE: to_json(found).encode()}
    if cache:
        cache.store_files(key, files)
    return files
