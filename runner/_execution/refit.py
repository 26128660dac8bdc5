"""Fitting one Candidate on all rows, to be saved."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from runner._config.experiment import shown_settings
from runner._digest import digest, source_digest
from runner._execution.cache import Cache
from runner._execution.deciding import final_conformal, final_rule
from runner._execution.local_engine import interruptibly
from runner._execution.plan import code_versions, fit_seed
from runner._execution.results import Results
from runner._models.base import FitFailed
from runner._models.candidate import Candidate
from runner._models.fitted import Fitted, fit_candidate
from runner._observer import Observer
from runner._runs.model_files import model_files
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


def fit_key(results: Results, candidate: Candidate) -> str:
    """A digest of all that decides a complete Candidate's fits, and what its Splits teach."""
    problem, dataset = results.problem, results.problem.dataset
    return digest(
        [
            dataset.fingerprint,
            dataset.schema.to_json(),
            dataset.frame is not None and dataset.frame_digest,
        ],
        [problem.options.seed, [split.digest for split in problem.splits]],
        [candidate.identity, sorted(candidate.written.items())],
        [code_versions(candidate.model), source_digest("runner/_runs")],
    )


def final_candidate(results: Results, position: int, weight: float = 1) -> Candidate:
    """The Candidate, with the settings and the rule that its fits on the Splits call for."""
    problem, candidate, own = results.problem, results.candidates[position], results.of(position)
    learned = [result.learned for result in own.values() if not result.failure]
    growth = len(problem.dataset.target) / np.mean([len(problem.splits[s].train) for s in own])
    settings = candidate.model.final_settings(candidate.settings, learned, float(growth), weight)
    decision = final_rule(problem, candidate.decision, results.undecided(position))
    return replace(candidate, settings=settings, decision=decision)
