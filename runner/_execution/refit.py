"""Fitting one Candidate on all rows, to be saved."""

from dataclasses import replace

import numpy as np

from runner._digest import digest, source_digest
from runner._execution.deciding import final_rule
from runner._execution.plan import code_versions
from runner._execution.results import Results
from runner._models.candidate import Candidate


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
        [
            code_versions(candidate.model),
            source_digest("runner/_store", "runner/_pipeline/refit.py"),
        ],
    )


def final_candidate(results: Results, position: int, weight: float = 1) -> Candidate:
    """The Candidate, with the settings and the rule that its fits on the Splits call for."""
    problem, candidate, own = results.problem, results.candidates[position], results.of(position)
    learned = [result.learned for result in own.values() if not result.failure]
    growth = len(problem.dataset.target) / np.mean([len(problem.splits[s].train) for s in own])
    settings = candidate.model.final_settings(candidate.settings, learned, float(growth), weight)
    decision = final_rule(problem, candidate.decision, results.undecided(position))
    return replace(candidate, settings=settings, decision=decision)
