"""Decision rules: how a model's probabilities become the answer."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from runner._evaluation.thresholds import flagged
from runner._postfit.calibration import Calibration
from runner._predictions import Predictions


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
