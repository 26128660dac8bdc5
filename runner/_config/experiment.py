"""The whole validated, frozen request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runner._config.decision_keys import shown_choices
from runner._config.keys import short_name
from runner._config.parse import Request
from runner._config.spaces import SearchOptions
from runner._data.splits import SplitOptions
from runner._evaluation.user_metrics import UserMetrics
from runner._io.options import DatasetOptions
from runner._models.candidate import Candidate
from runner._notices import Notice


def shown_settings(candidate: Candidate) -> dict[str, Any]:
    """A Candidate's config keys and their values, as they may be stored and printed."""
    shown = {short_name(f"model.{key}"): value for key, value in candidate.public_settings.items()}
    if candidate.model.scale_matters:
        shown["standardize"] = candidate.preparation.standardize
    return {**shown, **shown_choices(candidate)}


@dataclass(frozen=True)
class ProblemOptions:
    """`swept` holds this Problem's value of each swept key other than `dataset`."""

    dataset: DatasetOptions
    split: SplitOptions
    seed: int
    swept: Mapping[str, Any]
    written: Mapping[str, str]


@dataclass(frozen=True)
class Engine:
    """Where Jobs run."""

    kind: str
    workers: int | None
    address: str | None = None


@dataclass(frozen=True)
class Tracking:
    """A `uri` of None is the store in the output folder."""

    uri: str | None = field(repr=False)
    experiment: str
    register: str | None
    written: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Experiment:
    """`config` is the request as YAML, safe to store. `secrets` maps each to its stand-in.

    `given` has the keys that the user typed or set in their own YAML, spelled as they are typed.
    If the search samples, `candidates` only stand for what it may draw.
    """

    problems: tuple[ProblemOptions, ...]
    candidates: tuple[Candidate, ...]
    search: SearchOptions
    metric: str | None
    user_metrics: UserMetrics
    run_name: str | None
    margin: float | None
    save_model: str
    scorers: Mapping[str, Any] = field(repr=False, compare=False)
    tags: Mapping[str, str]
    explains: bool
    explains_by: tuple[str | int, ...]
    output_dir: Path
    cache: bool
    engine: Engine
    tracking: Tracking | None
    config: str
    secrets: Mapping[str, str] = field(repr=False)
    warnings: tuple[Notice, ...]
    given: frozenset[str]
    request: Request = field(repr=False, compare=False)  # what it was resolved from
