"""The whole validated, frozen request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runner._config.keys import short_name
from runner._data.options import DatasetOptions, SplitOptions
from runner._models.base import Model, Settings


@dataclass(frozen=True)
class Candidate:
    """`written` gives, for a setting taken from the environment, the text to store in its place."""

    model: Model
    settings: Settings
    standardize: bool
    written: Mapping[str, str] = field(default_factory=dict)
    name: str = ""

    @property
    def shown(self) -> dict[str, Any]:
        """The settings as they may be stored and printed."""
        scaling = {"standardize": self.standardize} if self.model.scale_matters else {}
        hidden = {key: text for key, text in self.written.items() if key in self.settings}
        settings = {**self.settings, **hidden}
        return {**{short_name(f"model.{k}"): v for k, v in settings.items()}, **scaling}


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
    """`config` is the request as YAML, safe to store. `secrets` maps each to its stand-in."""

    problems: tuple[ProblemOptions, ...]
    candidates: tuple[Candidate, ...]
    metric: str | None
    margin: float
    save_model: str
    output_dir: Path
    cache: bool
    engine: Engine
    tracking: Tracking | None
    config: str
    secrets: Mapping[str, str] = field(repr=False)
    warnings: tuple[str, ...]
