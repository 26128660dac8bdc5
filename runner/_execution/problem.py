"""A Problem: a Dataset and its Splits, within which Candidates are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from runner._config.decision_keys import shown_choices
from runner._config.experiment import ProblemOptions, shown_settings
from runner._config.groups import shipped_defaults
from runner._config.keys import short_name
from runner._data.dataset import Dataset
from runner._data.splits import Split
from runner._evaluation.metrics import Metric
from runner._evaluation.user_metrics import UserMetrics
from runner._execution.goal import Goal
from runner._models.candidate import Candidate
from runner._models.naming import candidate_names
from runner._notices import Notice


@dataclass(frozen=True)
class Problem:
    """A Dataset and its Splits, with the Candidates of the typed grid that suit it."""

    options: ProblemOptions
    label: str
    dataset: Dataset
    splits: Sequence[Split]
    candidates: tuple[Candidate, ...]
    goal: Goal
    warnings: tuple[Notice, ...]
    own_metrics: Mapping[str, Metric]  # those that the user's keys and scorers define
    subgroups: Mapping[str, Any] = field(default_factory=dict)  # explain.by: a Categorical each

    @property
    def metric(self) -> Metric:
        """The one that ranks."""
        return self.goal.metric

    @property
    def user_metrics(self) -> UserMetrics:
        """What defines `own_metrics`."""
        return self.goal.user_metrics


def named(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The Candidates, each named by its model and the settings in which it differs."""
    described = [
        (c.model.name, {key: c.model.spell(value) for key, value in shown_settings(c).items()})
        for c in candidates
    ]
    unasked = {key for c in candidates for key in shown_choices(c) if key not in c.asked}
    # Sampled Candidates vary in many keys, so their names leave out what is at its default.
    defaults = {
        (model.name, short_name(key), model.spell(value))
        for model in {c.model for c in candidates if "space" in c.origin}
        for key, value in shipped_defaults("model", model.kind).items()
    }
    sampled = {c.model.name for c in candidates if "space" in c.origin}
    names = candidate_names(described, unasked, defaults, in_full=sampled)
    return [replace(c, name=name) for c, name in zip(candidates, names, strict=True)]
