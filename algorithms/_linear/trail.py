"""Guessing the optimum at the next strength of a path from the optima before it."""

import math

import numpy as np

POINTS = 5  # that the polynomial passes through
MAX_LEVERAGE = 100.0  # beyond it, an uneven grid would magnify the polynomial's error


class Trail:
    """The last few optima, which change smoothly with log C."""

    def __init__(self) -> None:
        self._logs: list[float] = []
        self._optima: list[np.ndarray] = []

    def __len__(self) -> int:
        return len(self._logs)

    def add(self, strength: float, theta: np.ndarray) -> None:
        self._logs = [*self._logs, math.log(strength)][-POINTS:]
        self._optima = [*self._optima, theta][-POINTS:]

    def extend(self, strength: float) -> np.ndarray | None:
        """The polynomial through as many of the optima as is safe, at least two."""
        for first in range(len(self._logs) - 1):
            weights = _lagrange_weights(self._logs[first:], math.log(strength))
            if sum(map(abs, weights)) <= MAX_LEVERAGE:
                return np.dot(weights, self._optima[first:])
        return None


def _lagrange_weights(knots: list[float], at: float) -> list[float]:
    if len(set(knots)) < len(knots):  # neighbouring floats can share a logarithm
        return [math.inf]
    return [
        math.prod((at - other) / (knot - other) for other in knots if other != knot)
        for knot in knots
    ]
