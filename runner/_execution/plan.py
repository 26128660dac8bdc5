"""Which Candidates share a fit, and the keys under which their Results are stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from runner._config.experiment import Candidate
from runner._data.splits import Split
from runner._digest import digest, digest_bytes, source_digest
from runner._execution.job import Job
from runner._execution.problems import Problem
from runner._models.base import Model


@dataclass(frozen=True)
class Family:
    """The Candidates of a Problem, by position, that can share a fit on one Split.

    `key` digests all that decides their Results but each one's own settings.
    """

    problem: Problem
    split: int
    members: tuple[int, ...]
    key: str

    def jobs(self, members: Sequence[int]) -> Iterator[tuple[Sequence[int], Job]]:
        """The Jobs that fit these of the members, each with those that it fits."""
        candidates = self.problem.candidates
        first = candidates[self.members[0]]
        step = first.model.largest_grid or len(self.members)
        ordered = sorted(members, key=lambda m: first.model.complexity(candidates[m].settings))
        for start in range(0, len(ordered), step):
            chosen = ordered[start : start + step]
            job = Job(
                first.model,
                tuple(candidates[member].settings for member in chosen),
                first.standardize,
                self.problem.splits[self.split],
                fit_seed(self.problem.options.seed, self.split),
                exhibit=self.split == 0,
            )
            yield chosen, job


def families(problem: Problem) -> Iterator[Family]:
    sharing: dict[str, list[int]] = defaultdict(list)
    versions = {model: code_versions(model) for model in {c.model for c in problem.candidates}}
    for position, candidate in enumerate(problem.candidates):
        model = candidate.model
        shared = (model.kind, model.encoding, versions[model], model.shared(candidate.settings))
        sharing[digest(shared, candidate.standardize)].append(position)
    for index, split in enumerate(problem.splits):
        rows = (problem.dataset.fingerprint, split_digest(split), problem.options.seed, index)
        for shared_key, members in sharing.items():
            yield Family(problem, index, tuple(members), digest(rows, shared_key))


def count_fits(problem: Problem) -> int:
    jobs = (job for family in families(problem) for _, job in family.jobs(family.members))
    return sum(job.model.count_fits(job.grid) for job in jobs)


def settings_key(candidate: Candidate) -> str:
    return digest(repr(sorted(candidate.settings.items())))


def fit_seed(seed: int, split: int | None) -> int:
    """The seed of the fits on one Split, or of the refit on all rows."""
    return int(digest(seed, split)[:15], 16)


def split_digest(split: Split) -> str:
    return digest(
        [digest_bytes(rows.astype("<i8").tobytes()) for rows in (split.train, split.test)]
    )


def code_versions(model: Model) -> dict[str, str]:
    return {**_runner_versions(), **model.code_versions()}


@cache
def _runner_versions() -> dict[str, str]:
    own = source_digest("runner/_analysis", "runner/_data", "runner/_execution", "runner/_models")
    return {"runner": own, "numpy": version("numpy"), "scipy": version("scipy")}
