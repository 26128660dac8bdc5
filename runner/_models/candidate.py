"""A Candidate: a preparation, a Model with its settings, and a decision rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from runner._data.target_scale import TargetScale
from runner._digest import digest
from runner._evaluation.thresholds import flagged
from runner._models.base import Model, Settings
from runner._postfit.calibration import Calibration
from runner._predictions import Predictions

if TYPE_CHECKING:
    from runner._data.dataset import Dataset


@dataclass(frozen=True)
class Preparation:
    """What is done to the training rows before a Model sees them.

    `without` has input columns: as they were typed and then, within a Problem, by name.
    """

    standardize: bool = True
    without: tuple[str | int, ...] = ()
    train_share: float = 1.0
    log_target: bool = False

    def view(self, dataset: "Dataset") -> "Dataset":
        """The Dataset with the columns that the Candidate may use."""
        return dataset.without(self.without) if self.without else dataset

    def scale(self, dataset: "Dataset") -> TargetScale:
        """A target that can be 0, such as a count, has 1 added before its logarithm is taken."""
        if not self.log_target:
            return TargetScale()
        return TargetScale(logarithm=True, offset=float(dataset.target.min() == 0))


@dataclass(frozen=True)
class DecisionRule:
    """How a Model's output becomes the answer. It needs no fit of its own.

    With a `threshold`, a row is positive from that probability on; else the likeliest class wins.
    Test predictions turn "auto" into a number, and `calibrate` into a `calibration`.
    """

    threshold: float | Literal["auto"] | None = None
    calibrate: bool = False
    calibration: Calibration | None = None

    @property
    def is_learned(self) -> bool:
        return self.calibrate or self.threshold == "auto"

    def apply(self, predictions: Predictions, positive: int | None) -> Predictions:
        assert self.threshold != "auto"
        if self.calibration and predictions.probabilities is not None:
            repaired = self.calibration.apply(predictions.probabilities)
            predictions = Predictions.from_probabilities(repaired)
        if self.threshold is None or positive is None or predictions.probabilities is None:
            return predictions
        is_flagged = flagged(predictions.probabilities[..., positive], self.threshold)
        values = np.where(is_flagged, positive, 1 - positive).astype("int16")
        return replace(predictions, values=values)


@dataclass(frozen=True)
class Candidate:
    """`written` gives, for a setting that may be a secret, the text to store in its place.

    `asked` has the prepare.* and decision.* keys that the request names, which tables then show.
    `origin` says where a Search got it.
    """

    model: Model
    settings: Settings
    preparation: Preparation = field(default_factory=Preparation)
    decision: DecisionRule = field(default_factory=DecisionRule)
    written: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    asked: tuple[str, ...] = ()
    origin: Mapping[str, Any] = field(default_factory=dict)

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
