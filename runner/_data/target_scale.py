"""The scale on which a model is fitted to a numeric target, and the range of its predictions."""

from dataclasses import dataclass, replace

import numpy as np

from runner._predictions import Predictions

_LARGEST_LOGARITHM = 300.0  # a wild extrapolation must still have a finite squared error
_MOST_GROWTH = 3  # times the largest training value, where predictions grow exponentially
_NEAR_ZERO = 0.25  # standard deviations


@dataclass(frozen=True)
class TargetScale:
    """How a target becomes what a model is fitted to, and a prediction comes back.

    The target is divided by the exposure if it `is_rate`. Then, with `logarithm`, it becomes
    `log(target + offset)`. Predicted values or rates are kept from `low` to `high`.
    """

    logarithm: bool = False
    offset: float = 0.0
    is_rate: bool = False
    low: float | None = None
    high: float | None = None

    def forward(self, values: np.ndarray, exposure: np.ndarray | None = None) -> np.ndarray:
        """The target on the scale that is fitted."""
        if self.is_rate and exposure is not None:
            values = values / np.maximum(exposure, np.finfo(float).tiny)
        if not self.logarithm:
            return values
        return np.log(np.maximum(values + self.offset, np.finfo(float).tiny))

    def back(self, values: np.ndarray, exposure: np.ndarray | None = None) -> np.ndarray:
        """Fitted values in the target's own units, and within what it can be."""
        if self.logarithm:
            values = np.exp(np.minimum(values, _LARGEST_LOGARITHM)) - self.offset
        values = self.within_range(values)
        return values * exposure if self.is_rate and exposure is not None else values

    def within_range(self, values: np.ndarray) -> np.ndarray:
        """The values, raised to `low` and lowered to `high`."""
        values = values if self.low is None else np.maximum(values, self.low)
        return values if self.high is None else np.minimum(values, self.high)

    @property
    def for_errors(self) -> "TargetScale":
        """The scale on which intervals are found: whole amounts, within the target's bounds."""
        is_share = self.high in (1, 100)
        low = None if self.low is None else 0.0
        return replace(self, is_rate=False, low=low, high=self.high if is_share else None)

    def restore(self, predictions: Predictions, exposure: np.ndarray | None) -> Predictions:
        """A model's predictions in the target's own units."""
        if predictions.probabilities is not None:
            return predictions
        return Predictions(self.back(predictions.values, exposure))


def learn_scale(
    target: np.ndarray, exposure: np.ndarray | None, logarithm: bool, is_exponential: bool
) -> TargetScale:
    """The scale for these training values. A log link `is_exponential`, as a logarithm is.

    A target that was never negative stays so, and one that lay within 0 to 1, or reached exactly
    100 from below, is taken for a share.
    """
    values = target if exposure is None else target / exposure
    lowest, highest, low, high = float(values.min()), float(values.max()), None, None
    if lowest >= 0:
        # A price of 0 is no better than a negative one, so one near 0 stays at the lowest seen.
        low = lowest if lowest < _NEAR_ZERO * values.std() and not logarithm else 0.0
        if exposure is None and (0.9 < highest <= 1 or highest == 100):
            high = float(np.ceil(highest))
        elif logarithm or is_exponential:
            high = _MOST_GROWTH * highest
    return TargetScale(logarithm, float(logarithm and lowest == 0), exposure is not None, low, high)
