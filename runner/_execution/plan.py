"""From proposals to Jobs: which Candidates share a fit, and what the cache already has."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version

from runner._digest import digest, source_digest
from runner._execution.cache import Cache
from runner._execution.job import Job, Proposal, Result
from runner._execution.results import Results
from runner._models.base import Model
from runner._models.outside.recipe import versions_in

_STEPS_OF_A_HUGE_GRID = 5
_FEW_FITS, _MOST_KEPT_FITS = 30, 40


@dataclass(frozen=True)
class PlannedJob:
    """A Job, and where its Results go. `positions` has those of each Candidate that it fits.

    `shared_key` digests all that decides those Results but each Candidate's own settings.
    """

    job: Job
    results: Results
    split: int
    positions: Sequence[Sequence[int]]
    shared_key: str

    @property
    def size(self) -> int:
        """The number of Results that it fills in."""
        return sum(map(len, self.positions))

    def deliver(self, done: Sequence[Result], cache: Cache | None) -> None:
        if cache:
            keys = [candidate.settings_key for candidate in self.job.candidates]
            cache.store_results(self.shared_key, dict(zip(keys, done, strict=True)))
        for positions, result in zip(self.positions, done, strict=True):
            for position in positions:
                self.results.put(position, self.split, result)


def plan_jobs(
    results: Results, proposals: Sequence[Proposal], cache: Cache | None
) -> list[PlannedJob]:
    """Enter the proposals in `results`, fill in what the cache has, and return the other work."""
    planned: list[PlannedJob] = []
    seconds = max((proposal.seconds for proposal in proposals), default=math.inf)
    # The explanation would fit again on the first Split, which is felt where rounds are small.
    fits = len(proposals) * len(results.problem.splits)
    keeps = fits <= _FEW_FITS and results.kept_fits < _MOST_KEPT_FITS
    for (split, shared_key), by_settings in _wanted(results, proposals).items():
        stored = cache.results(shared_key, by_settings) if cache else {}
        for key, result in stored.items():
            for position in by_settings.pop(key):
                results.put(position, split, result)
        problem, is_first = results.problem, split == 0
        seed = fit_seed(problem.options.seed, split)
        blank = Job((), problem.splits[split], seed, is_first, is_first and keeps, seconds)
        for chosen in _in_steps(results, list(by_settings.values())):
            job = replace(blank, candidates=tuple(results.candidates[own[0]] for own in chosen))
            planned.append(PlannedJob(job, results, split, chosen, shared_key))
    return planned


def _wanted(
    results: Results, proposals: Sequence[Proposal]
) -> dict[tuple[int, str], dict[str, list[int]]]:
    """The positions that lack a Result: by Split and shared key, and then by their settings' key.

    Candidates that differ only in their name or decision rule have the same Result.
    """
    problem, versions = results.problem, results.versions
    versions |= {
        m: code_versions(m) for m in {p.candidate.model for p in proposals} - set(versions)
    }
    wanted: dict[tuple[int, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for proposal in proposals:
        candidate, position = proposal.candidate, results.enter(proposal.candidate)
        model, preparation = candidate.model, repr(candidate.preparation)
        sharing = model.shared(candidate.settings)
        inputs = problem.dataset.frame_digest if model.encoding == "frame" else model.encoding
        step = versions_in(json.loads(candidate.preparation.step or "null"))
        shared = digest(model.kind, inputs, versions[model], sharing, preparation, step)
        for split in proposal.splits:
            if not results.has(position, split):
                wanted[split, shared][candidate.settings_key].append(position)
    codes = [column.may_be_codes for column in problem.dataset.schema.inputs]
    data = (problem.dataset.fingerprint, codes, problem.options.seed)
    return {
        (split, digest(data, split, problem.splits[split].digest, shared)): wanted[split, shared]
        for split, shared in sorted(wanted, key=lambda pair: pair[0])
    }


def _in_steps(results: Results, missing: list[list[int]]) -> Iterator[list[list[int]]]:
    """Candidates that share a fit, the simplest first, in as many Jobs as their Model asks for."""
    missing.sort(key=lambda positions: results.candidates[positions[0]].complexity)
    least = len(missing) // _STEPS_OF_A_HUGE_GRID  # each step starts cold, and is stored apart
    while missing:
        step = max(results.candidates[missing[0][0]].model.largest_grid or len(missing), least)
        yield missing[:step]
        missing = missing[step:]


def fit_seed(seed: int, split: int | None) -> int:
    """The seed of the fits on one Split, or of the refit on all rows."""
    return int(digest(seed, split)[:15], 16)


def code_versions(model: Model) -> dict[str, str]:
    """Every piece of code that decides a Model's Results, with its version."""
    return {**_runner_versions(), **model.code_versions()}


@cache
def _runner_versions() -> dict[str, str]:
    parts = ("_data", "_evaluation", "_execution", "_models", "_postfit", "_predictions.py")
    own = source_digest(*(f"runner/{part}" for part in parts), "algorithms/_objectives.py")
    return {"runner": own, "numpy": version("numpy"), "scipy": version("scipy")}
