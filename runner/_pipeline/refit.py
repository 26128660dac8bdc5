"""Fitting the selected Candidate on all rows, to be saved."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from runner._config.experiment import shown_settings
from runner._execution.cache import Cache
from runner._execution.deciding import final_conformal
from runner._execution.local_engine import interruptibly
from runner._execution.plan import fit_seed
from runner._execution.refit import final_candidate, fit_key
from runner._execution.results import Results
from runner._models.base import FitFailed
from runner._models.fitted import Fitted, fit_candidate
from runner._observer import Observer
from runner._store.model_files import model_files
from runner._threads import thread_budget


def refit(
    results: Results, position: int, workers: int | None, cache: Cache | None, observer: Observer
) -> dict[str, bytes]:
    """The files of the saved model, by name."""
    candidate = final_candidate(results, position)
    if any(
        not isinstance(candidate.settings.get(key, 0), int | float) for key in candidate.written
    ):
        raise FitFailed("Its file would hold a setting that comes from the environment.")
    key = fit_key(results, candidate)
    if cache and (files := cache.files(key)):
        return files

    def fit() -> dict[str, bytes]:
        candidate.model.prepare(observer.note)
        fitted = fit_on_all_rows(results, position, thread_budget(workers))
        return model_files(fitted, candidate.model, shown_settings(candidate))

    files = interruptibly(fit)
    if cache:
        cache.store_files(key, files)
    return files


def fit_on_all_rows(results: Results, position: int, threads: int) -> Fitted:
    problem, candidate = results.problem, final_candidate(results, position)
    dataset, seed = candidate.preparation.view(problem.dataset), problem.options.seed
    rows = np.arange(len(dataset.target))
    with threadpool_limits(1 if candidate.model.needs_serial_blas else threads, user_api="blas"):
        fitted = fit_candidate(dataset, rows, candidate, fit_seed(seed, None), threads)
    if dataset.schema.classes:
        return fitted
    said = results.undecided(position)
    return replace(fitted, conformal=final_conformal(problem, candidate.preparation, said))
