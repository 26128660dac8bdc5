"""The scale on which a model is fitted to a numeric target."""

from dataclasses import dataclass

import numpy as np

from runner._predictions import Predictions

_LARGEST_LOGARITHM = 300.0  # a wild extrapolation must still have a finite squared error


@dataclass(frozen=True)
class TargetScale:
    """`log(target + offset)` if `logarithm`, and else the target itself."""

    logarithm: bool = False
    offset: float = 0.0

    def forward(self, values: np.ndarray) -> np.ndarray:
        if not self.logarithm:
            return values
        return np.log(np.maximum(values + self.offset, np.finfo(float).tiny))

    def back(self, values: np.ndarray) -> np.ndarray:
        if not self.logarithm:
            return values
        return np.exp(np.minimum(values, _LARGEST_LOGARITHM)) - self.offset

    def restore(self, predictions: Predictions) -> Predictions:
        """A model's predictions in the target's own units."""
        return Predictions(self.back(predictions.values)) if self.logarithm else predictions
