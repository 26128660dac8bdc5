"""What a Run folder says, as values. docs/formats.md describes the files.

A new field takes a default, which is what a Run that lacks it means.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from runner._evaluation.user_metrics import UserMetrics
from runner._models.base import Model
from runner._models.naming import varied_keys
from runner._models.table import model_class
from runner._records import Limit, Score

FORMAT = 2
VOIDING_CHECKS = ("baseline", "leak", "groups", "time", "duplicates", "few_positives")


@dataclass(frozen=True, kw_only=True)
class CandidateRecord:
    """One Candidate's settings, scores and verdict. An undefined number is NaN, and null on disk.

    The Problem's tables refer to it by `position`. `means` and `stds` are over its Splits, for
    each metric and for train_score, oob_score and fit_time. `low` and `high` bound the ranking
    metric. `verdict` is None where the Splits support no test, and "dropped" if it missed a Split.
    """

    position: int
    name: str
    model: str
    kind: str
    settings: dict[str, Any]
    complexity: list[Limit]
    code: str
    verdict: str | None = None
    means: dict[str, Score]
    stds: dict[str, Score]
    low: Score = math.nan
    high: Score = math.nan
    p_value: Score = math.nan
    converged: bool = True
    warnings: list[str] = field(default_factory=list)
    failure: str | None = None
    splits: int | None = None  # how many it ran on
    origin: dict[str, Any] = field(default_factory=dict)  # where a Search got it
    members: dict[str, float] = field(default_factory=dict)  # an ensemble's weights, by name
    work: float | None = None  # the seconds of all a Search's Jobs, up to its last

    @property
    def model_class(self) -> type[Model]:
        return model_class(self.kind)

    @cached_property
    def spelled(self) -> dict[str, str]:
        """Its settings as text."""
        return {key: self.model_class.spell(value) for key, value in self.settings.items()}

    @property
    def is_judged(self) -> bool:
        """Whether it has a Result on every Split, so that it can be compared."""
        return self.verdict not in ("failed", "dropped")


@dataclass(frozen=True)
class Contrast:
    """How much worse a variant of a Candidate is on the same Splits, with a 95% interval.

    `verdict` is worse, better, close (at most a little worse) or unclear.
    """

    reference: str
    variant: str
    verdict: str
    mean: Score
    low: Score
    high: Score


@dataclass(frozen=True, kw_only=True)
class ProblemRecord:
    """One Problem's data, Splits and answer.

    `candidates` are ranked, best first. `best` and `recommended` are None if none has a score.
    `split` holds the split.* keys and `count`, `train_rows` and `test_rows` (means over Splits).
    `method` is how the verdict was reached: corrected_t, row_bootstrap, paired_t or none.
    `expected_score` is that of the Candidate `expected_for`, once fitted on all rows. `threshold`
    is the recommended Candidate's, if it has one. `findings` answer what else was asked.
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
    label_type: str | None = None
    features: list[str]
    description: list[str]
    columns: list[dict[str, Any]]
    seed: int
    split: dict[str, Any]
    splits_digest: str
    metric: str
    margin: float
    margin_within_kind: bool = True
    method: str
    best: str | None = None
    recommended: str | None = None
    expected_for: str | None = None
    expected_score: dict[str, Score] = field(
        default_factory=lambda: dict.fromkeys(("estimate", "low", "high"), math.nan)
    )
    selection_score: dict[str, Score]
    baseline: Score = math.nan
    more_splits_help: bool | None = None
    checks: list[dict[str, str]] = field(default_factory=list)
    saved_model: str | None = None
    search: str = "grid"
    budget: float | None = None
    remarks: list[str] = field(default_factory=list)  # what the Search had to leave undone
    user_metrics: UserMetrics = field(default_factory=UserMetrics)
    threshold: float | None = None
    column_worth: list[Contrast] = field(default_factory=list)
    row_worth: list[Contrast] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    candidates: list[CandidateRecord] = field(default_factory=list)

    def candidate(self, name: str | None) -> CandidateRecord:
        return next(candidate for candidate in self.candidates if candidate.name == name)

    @property
    def selected(self) -> str | None:
        """The name of the one Candidate that the Run is about, and saves."""
        return self.saved_model or self.expected_for or self.recommended

    @property
    def objections(self) -> list[str]:
        """The codes of the checks that keep the selected model from being put into service."""
        return [check["code"] for check in self.checks if check["code"] in VOIDING_CHECKS]

    @property
    def is_sampled(self) -> bool:
        return self.search not in ("grid", "race")

    @property
    def higher_is_better(self) -> bool:
        return self.user_metrics.metric(self.metric).higher_is_better

    @cached_property
    def varied(self) -> list[str]:
        """The settings that take several values within some model."""
        in_grid_order = sorted(self.candidates, key=lambda candidate: candidate.position)
        by_model = varied_keys([(c.model, c.spelled) for c in in_grid_order])
        return list(dict.fromkeys(key for keys in by_model.values() for key in keys))


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """One Run. `status` is "running" until every file is in place, and then "finished"."""

    path: Path
    run_name: str | None = None
    status: str
    created: str
    command: str
    seconds: float
    fitted: int
    reused: int
    warnings: list[str] = field(default_factory=list)
    provenance: dict[str, Any]
    tracking: dict[str, str | None] | None = None
    problems: list[ProblemRecord]

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def title(self) -> str:
        """Its run_name, if it has one, with its name."""
        return f"{self.run_name} ({self.name})" if self.run_name else self.name

    @property
    def has_failures(self) -> bool:
        return any(c.failure for problem in self.problems for c in problem.candidates)

    def problem_folder(self, problem: ProblemRecord) -> Path:
        return self.path / "problems" / str(problem.number)

    def model_folder(self, problem: ProblemRecord) -> Path:
        return self.path / "model" / str(problem.number)


@dataclass(frozen=True)
class Diagnostics:
    """What the report draws from the fits on the first Split. Each part names its `candidate`."""

    loss_curves: dict[str, Any] = field(default_factory=dict)
    tree: dict[str, Any] | None = None
    out_of_bag: dict[str, Any] | None = None
    curves: list[dict[str, Any]] = field(default_factory=list)
