"""A Candidate: a preparation, a Model with its settings, and a decision rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from runner._digest import digest
from runner._models.base import Model, Settings
from runner._predictions import Predictions


@dataclass(frozen=True)
class Preparation:
    """What is done to the training rows before a Model sees them."""

    standardize: bool = True


@dataclass(frozen=True)
class DecisionRule:
    """How a Model's output becomes the answer. It needs no fit of its own.

    With a `threshold`, a row is positive from that probability on; else the Model's class stands.
    """

    threshold: float | None = None

    def apply(self, predictions: Predictions, positive: int | None) -> Predictions:
        if self.threshold is None or positive is None or predictions.probabilities is None:
            return predictions
        flagged = predictions.probabilities[..., positive] >= self.threshold
        values = np.where(flagged, positive, 1 - positive).astype("int16")
        return replace(predictions, values=values)


@dataclass(frozen=True)
class Candidate:
    """`written` gives, for a setting that may be a secret, the text to store in its place."""

    model: Model
    settings: Settings
    preparation: Preparation = field(default_factory=Preparation)
    decision: DecisionRule = field(default_factory=DecisionRule)
    written: Mapping[str, str] = field(default_factory=dict)
    name: str = ""

    @cached_property
    def settings_key(self) -> str:
        """A digest of the settings, in which 1 and 1.0 differ."""
        return digest(repr(sorted(self.settings.items())))

    @cached_property
    def identity(self) -> str:
        """A digest that is equal for Candidates that are the same but for their names."""
        return digest(repr((self.model, self.preparation, self.decision)), self.settings_key)

    @property
    def complexity(self) -> tuple[float, ...]:
        """Its place in the order of simplicity: smaller is simpler."""
        return (self.model.rank, *self.model.complexity(self.settings))

    @property
    def public_settings(self) -> dict[str, Any]:
        """The Model's settings as they may be stored and printed."""
        return {key: self.written.get(key, value) for key, value in self.settings.items()}
