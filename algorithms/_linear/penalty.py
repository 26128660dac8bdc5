"""The elastic-net penalty, `l1 · |theta| + l2 · theta² / 2`, with a factor for each parameter."""

import numpy as np


class Penalty:
    """The L1 and L2 penalties on the coefficients."""

    def __init__(self, l1: np.ndarray, l2: np.ndarray) -> None:
        self.l1, self.l2 = l1, l2
        self._is_smooth = not l1.any()

    def value(self, theta: np.ndarray) -> float:
        smooth = float((self.l2 * theta) @ theta) / 2
        return smooth if self._is_smooth else smooth + float(self.l1 @ np.abs(theta))

    def shrink(self, theta: np.ndarray, rate: float) -> np.ndarray:
        """The L1 part's share of a step of descent: towards 0, and no further."""
        return theta if self._is_smooth else soft_threshold(theta, rate * self.l1)

    def slope(self, theta: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The objective's smallest subgradient, given the gradient of all but the L1 part."""
        if self._is_smooth:
            return gradient
        at_zero = soft_threshold(gradient, self.l1)
        return np.where(theta == 0, at_zero, gradient + np.copysign(self.l1, theta))


def soft_threshold(values: np.ndarray, by: np.ndarray | float) -> np.ndarray:
    """Return the values moved toward 0 by this much, and no further."""
    return values - np.minimum(np.maximum(values, -by), by)
