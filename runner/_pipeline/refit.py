"""Fitting the selected Candidate on all rows, to be saved."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from runner._config.experiment import shown_settings
from runner._execution.cache import Cache
from runner._execution.plan import fit_seed
from runner._execution.refit import final_candidate, final_conformal, fit_key, with_test_predictions
from runner._execution.results import Results
from runner._models.base import FitFailed
from runner._models.fitted import Fitted, fit_candidate
from runner._store.model_files import model_files, seen_rows_file
from runner._threads import thread_budget


def refit(
    results: Results, position: int, workers: int | None, cache: Cache | None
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

    fitted = fit_on_all_rows(results, position, thread_budget(workers))
    files = model_files(fitted, candidate, shown_settings(candidate))
    files |= seen_rows_file(fitted, candidate.preparation.view(results.problem.dataset))
    if cache:
        cache.store_files(key, files)
    return files


def fit_on_all_rows(results: Results, position: int, threads: int) -> Fitted:
    """The Candidate trained on every row, with its final rule and its prediction intervals."""
    problem, candidate = results.problem, final_candidate(results, position)
    dataset, seed = candidate.preparation.view(problem.dataset), problem.options.seed
    rows = np.arange(len(dataset.target))
    is_serial = candidate.model.needs_serial_blas
    with threadpool_limits(1, user_api="blas") if is_serial else nullcontext():
        fitted = fit_candidate(dataset, rows, candidate, fit_seed(seed, None), threads)
    conformal = None if dataset.schema.classes else final_conformal(results, position, fitted)
    return with_test_predictions(replace(fitted, conformal=conformal), results, position)
