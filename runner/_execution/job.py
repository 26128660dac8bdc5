"""The unit of work, and what comes of it. Both travel to and from workers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from runner._data.splits import Split
from runner._models.base import Model
from runner._models.candidate import Candidate
from runner._models.fitted import Fitted
from runner._predictions import Predictions


@dataclass(frozen=True)
class Job:
    """One Split and the Candidates that share a fit on it. `diagnose` asks for diagnostics.

    `seconds` is how long it may take, from when it starts. No time of day is in it, since the
    clocks of other machines may be wrong.
    """

    candidates: tuple[Candidate, ...]
    split: Split
    seed: int
    diagnose: bool
    keeps_fits: bool = False  # for the explanation, where a further fit would be felt
    seconds: float = math.inf

    @property
    def model(self) -> Model:
        return self.candidates[0].model


@dataclass(frozen=True)
class Result:
    """One Candidate on one Split. A failure has its reason and nothing else.

    `scores` has each metric of `predictions`, which are for the test rows and precede any decision
    rule, its `train_` and `oob_` twins, `fit_time`, and `job_time`, its share of the whole Job.
    `effects` is (1 or classes, len(columns)).
    """

    scores: dict[str, float] = field(default_factory=dict)
    predictions: Predictions | None = None
    effects: np.ndarray | None = None
    columns: tuple[str, ...] = ()
    diagnostics: dict[str, Any] = field(default_factory=dict)
    learned: dict[str, Any] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    converged: bool = True
    failure: str | None = None
    fitted: Fitted | None = None  # if the Job keeps its fits; the cache never does


@dataclass(frozen=True)
class Proposal:
    """A Candidate, and the numbers of the Splits to fit it on, if its round ends in `seconds`."""

    candidate: Candidate
    splits: Sequence[int]
    seconds: float = math.inf
