"""One Candidate's Results, summed up over its Splits."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from runner._models.base import Model
from runner._models.table import model_class
from runner._records import Limit, Score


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
