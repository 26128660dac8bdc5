"""What a Run folder says, as values. docs/formats.md describes the files.

A new field takes a default, which is what a Run that lacks it means. Any other change raises
FORMAT, and adds a step to `upgrades`.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from runner._evaluation.user_metrics import UserMetrics
from runner._execution.candidate_record import CandidateRecord
from runner._explain.subgroups import Subgroup
from runner._models.naming import varied_keys
from runner._notices import Notice
from runner._records import Score

FORMAT = 3
# The checks under which a model is not put into service: it is useless, or its score is unsound.
# Earlier releases warned of leak, groups, time and duplicates, which are now settled first.
VOIDING_CHECKS = ("baseline", "leak", "groups", "time", "duplicates", "few_positives")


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


def no_estimate() -> dict[str, float]:
    """An expected score that is not known."""
    return dict.fromkeys(("estimate", "low", "high"), math.nan)


@dataclass(frozen=True)
class Selection:
    """The one Candidate that a Run is about, why it is that one, and what to expect of it.

    The `reason` is that it has the best mean, is the simplest that is as good, is an ensemble that
    is tied with the best, or was named by the user. `expected_score` is for new rows, once it has
    been fitted on `rows` rows.
    """

    candidate: str
    reason: Literal["best", "simplest", "ensemble", "named"]
    rows: int
    expected_score: dict[str, Score] = field(default_factory=no_estimate)


@dataclass(frozen=True, kw_only=True)
class ProblemRecord:
    """One Problem's data, Splits and answer.

    `candidates` are ranked, best first. If none has a score, there is no `selection`. `best` and
    `recommended` name those that save_model=best and save_model=recommended would select.
    `split` holds the split.* keys and `count`, `train_rows` and `test_rows` (means over Splits).
    `method` is how the verdict was reached: corrected_t, row_bootstrap, paired_t or none.
    The sentences in `notices`, `checks` and `remarks` quote none of the data.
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
    selection: Selection | None = None
    explained: str | None = None  # whose effects and importances are stored
    baseline: Score = math.nan
    baseline_name: str = "mean"
    horizon: str | None = None  # under a split by time, how far ahead the tests reach
    more_splits_help: bool | None = None
    notices: list[str] = field(default_factory=list)  # about the data, before any fit
    checks: list[dict[str, str]] = field(default_factory=list)  # each a code and a message
    saved_model: str | None = None
    search: str = "grid"
    budget: float | None = None
    remarks: list[str] = field(default_factory=list)  # what was left undone
    user_metrics: UserMetrics = field(default_factory=UserMetrics)
    threshold: float | None = None  # the selected Candidate's
    column_worth: list[Contrast] = field(default_factory=list)
    row_worth: list[Contrast] = field(default_factory=list)
    subgroups: list[Subgroup] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # answers to what else was asked
    candidates: list[CandidateRecord] = field(default_factory=list)

    def candidate(self, name: str | None) -> CandidateRecord:
        """The Candidate with this name."""
        return next(candidate for candidate in self.candidates if candidate.name == name)

    @property
    def selected(self) -> str | None:
        """The name of the one Candidate that the Run is about, and saves."""
        return self.selection.candidate if self.selection else None

    @property
    def expected_score(self) -> dict[str, float]:
        """The selected Candidate's `estimate`, `low` and `high`; NaN where there is none."""
        return self.selection.expected_score if self.selection else no_estimate()

    @property
    def objections(self) -> list[str]:
        """The codes of the checks that keep the selected model from being put into service."""
        return [check["code"] for check in self.checks if check["code"] in VOIDING_CHECKS]

    @property
    def is_sampled(self) -> bool:
        """Whether a search drew the Candidates, so that they form no grid."""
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
    """One Run. `status` is "running" until every file is in place, and then "finished".

    `warnings` are all that its user was told. `notices` are those about the request itself.
    """

    path: Path
    run_name: str | None = None
    status: str
    created: str
    command: str
    seconds: float
    fitted: int
    reused: int
    warnings: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)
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

    tree: dict[str, Any] | None = None
    out_of_bag: dict[str, Any] | None = None
    curves: list[dict[str, Any]] = field(default_factory=list)


def not_registered(run: RunRecord, name: str) -> list[Notice]:
    """A Notice for each Problem whose model may not be registered under this name."""
    return [
        Notice("not_registered", problem.label, {"name": name, "checks": problem.objections})
        for problem in run.problems
        if problem.objections or not problem.saved_model
    ]
