"""Finding out what drives the recommended Candidate, or taking that from the cache."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from runner._digest import digest, source_digest
from runner._execution.cache import Cache
from runner._execution.local_engine import interruptibly
from runner._execution.refit import fit_key
from runner._execution.results import Results
from runner._explain.effort import plan_effort
from runner._explain.explaining import explain
from runner._explain.probing import probe
from runner._observer import Observer
from runner._pipeline.assess import design_for
from runner._store import explanation
from runner._store.folder import to_json
from runner._threads import thread_budget


def explanation_files(
    results: Results, position: int, workers: int | None, cache: Cache | None, observer: Observer
) -> dict[str, bytes]:
    problem, candidate = results.problem, results.candidates[position]
    model, threads = candidate.model, thread_budget(workers)
    key = digest(
        fit_key(results, candidate),
        repr([problem.metric, problem.user_metrics]),
        source_digest("runner/_explain"),
    )
    cache = None if problem.metric.of_rows else cache  # a scorer is known by its name alone
    if cache and (files := cache.files(key)):
        return files

    def work() -> bytes:
        model.prepare(observer.note)
        design, count = design_for(problem), len(problem.splits)
        effort = plan_effort(problem.dataset, count, len(design.tests[0]), model.slow_to_predict)
        # Under time splits the last windows are the most like the saved model.
        splits = range(count)[:: -1 if design.scheme.unit == "time" else 1][: effort.splits]
        design = replace(design, tests=[design.tests[split] for split in splits])
        with threadpool_limits(1, user_api="blas"):  # so that the machine changes nothing
            predictors = [probe(results, position, split, threads) for split in splits]
            found = explain(problem.dataset, design, predictors, effort, model.encoding == "frame")
        return to_json(found).encode()

    files = {explanation.FILE: interruptibly(work)}
    if cache:
        cache.store_files(key, files)
    return files
