"""The unit of work, and what comes of it. Both travel to and from workers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from runner._data.splits import Split
from runner._models.base import Model, Settings


@dataclass(frozen=True)
class Job:
    """One Split and the settings that share a fit on it. `exhibit` asks for the report's extras."""

    model: Model
    grid: tuple[Settings, ...]
    standardize: bool
    split: Split
    seed: int
    exhibit: bool


@dataclass(frozen=True)
class Result:
    """One Candidate on one Split. A failure has its reason and nothing else.

    `scores` has each metric on the test rows, its `train_` and `oob_` twins, and `fit_time`.
    `effects` is (1 or classes, len(columns)).
    """

    scores: dict[str, float] = field(default_factory=dict)
    values: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    effects: np.ndarray | None = None
    columns: tuple[str, ...] = ()
    exhibits: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    converged: bool = True
    failure: str | None = None
