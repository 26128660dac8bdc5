"""What a Run folder says, as values. docs/formats.md describes the files."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from runner._runs.naming import varied_keys

FORMAT = 1


@dataclass(frozen=True)
class CandidateRecord:
    """A number that is undefined is NaN here, and null on disk.

    `position` is its place in the grid, by which the Problem's tables refer to it. `means` and
    `stds` are over Splits, for each metric and for train_score, oob_score and fit_time. `low` and
    `high` bound the ranking metric. `verdict` is None where the Splits support no test.
    """

    position: int
    name: str
    model: str
    kind: str
    settings: dict[str, Any]
    complexity: list[float]
    code: str
    verdict: str | None
    means: dict[str, float]
    stds: dict[str, float]
    low: float
    high: float
    p_value: float
    converged: bool
    warnings: list[str]
    failure: str | None


@dataclass(frozen=True)
class ProblemRecord:
    """`candidates` are ranked, best first. `best` and `recommended` are None if none has a score.

    `split` holds the split.* keys and `count`, `train_rows` and `test_rows` (means over Splits).
    `method` is how the verdict was reached: corrected_t, row_bootstrap or none.
    """

    number: int
    dataset: str
    label: str
    swept: dict[str, Any]
    source: dict[str, Any]
    fingerprint: str
    rows: int
    task: str
    target: str
    classes: list[str]
    positive: str | None
    features: list[str]
    description: list[str]
    columns: list[dict[str, Any]]
    seed: int
    split: dict[str, Any]
    splits_digest: str
    metric: str
    margin: float
    method: str
    best: str | None
    recommended: str | None
    selection_score: dict[str, float]
    baseline: float
    more_splits_help: bool | None
    checks: list[dict[str, str]]
    saved_model: str | None
    candidates: list[CandidateRecord]

    def candidate(self, name: str | None) -> CandidateRecord:
        return next(candidate for candidate in self.candidates if candidate.name == name)

    @cached_property
    def varied(self) -> list[str]:
        """The settings that take several values within some model."""
        in_grid_order = sorted(self.candidates, key=lambda candidate: candidate.position)
        by_model = varied_keys([(c.model, c.settings) for c in in_grid_order])
        return list(dict.fromkeys(key for keys in by_model.values() for key in keys))


@dataclass(frozen=True)
class RunRecord:
    """`status` is "running" until every file is in place, and then "finished"."""

    path: Path
    status: str
    created: str
    command: str
    seconds: float
    fitted: int
    reused: int
    warnings: list[str]
    provenance: dict[str, Any]
    tracking: dict[str, str | None] | None
    problems: list[ProblemRecord]

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def has_failures(self) -> bool:
        return any(c.failure for problem in self.problems for c in problem.candidates)

    def problem_folder(self, problem: ProblemRecord) -> Path:
        return self.path / "problems" / str(problem.number)

    def model_folder(self, problem: ProblemRecord) -> Path:
        return self.path / "model" / str(problem.number)
