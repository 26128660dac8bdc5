"""Fitting one Candidate on all rows, to be saved."""

import numpy as np
from threadpoolctl import threadpool_limits

from runner._config.experiment import Candidate
from runner._digest import digest, source_digest
from runner._execution.cache import Cache
from runner._execution.evaluate import prepare_training
from runner._execution.local_engine import COMPILING, interruptibly
from runner._execution.plan import code_versions, fit_seed, settings_key
from runner._execution.problems import Problem
from runner._models.base import FitFailed
from runner._observer import Observer
from runner._runs.model_files import model_files
from runner._threads import thread_budget


def refit(
    problem: Problem,
    candidate: Candidate,
    workers: int | None,
    cache: Cache | None,
    observer: Observer,
) -> dict[str, bytes]:
    """The files of the saved model, by name."""
    model, dataset = candidate.model, problem.dataset
    if model.kind == "external" and any(
        not isinstance(candidate.settings[key], int | float) for key in candidate.written
    ):
        raise FitFailed("Its file would hold a setting that comes from the environment.")
    key = digest(
        [dataset.fingerprint, dataset.schema.to_json(), problem.options.seed],
        [model.name, model.kind, model.encoding, candidate.standardize, settings_key(candidate)],
        [code_versions(model), source_digest("runner/_runs"), sorted(candidate.written.items())],
    )
    if cache and (files := cache.files(key)):
        return files

    def fit() -> dict[str, bytes]:
        model.prepare(lambda: observer.note(COMPILING))
        threads, seed = thread_budget(workers), fit_seed(problem.options.seed, None)
        rows = np.arange(len(dataset.target))
        with threadpool_limits(threads, user_api="blas"):
            training = prepare_training(dataset, rows, model, candidate.standardize, seed, threads)
            fitted = model.refit(candidate.settings, training)
        return model_files(fitted, training, model.name, candidate.shown)

    files = interruptibly(fit)
    if cache:
        cache.store_files(key, files)
    return files
