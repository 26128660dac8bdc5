"""The target and the row weights of a fit, in the form that the kernels read."""

from dataclasses import dataclass

import numpy as np

from algorithms._boosting.layout import (
    BLOCK,
    LOGISTIC,
    SOFTMAX,
    SQUARED,
    Rows,
    aligned_zeros,
    padded,
)


@dataclass(frozen=True)
class Target:
    """`values` holds class codes, or the numbers as (y - center) / unit."""

    n_classes: int
    values: np.ndarray  # float32 (padded rows)
    weights: np.ndarray  # float32 (rows), with a mean of 1
    center: float = 0.0
    unit: float = 1.0

    @property
    def loss(self) -> int:
        return {0: SQUARED, 2: LOGISTIC}.get(self.n_classes, SOFTMAX)

    def starting_rows(self, held_out: np.ndarray | None) -> tuple[Rows, np.ndarray]:
        """The rows before any tree, and the constant scores that fit the training rows best."""
        n_rows = len(self.weights)
        weight = aligned_zeros(self.values.shape, np.float32)
        weight[:n_rows] = self.weights
        if held_out is not None:
            weight[held_out] = 0
        base = self._best_constant(weight)
        if held_out is not None:
            weight[held_out] = -self.weights[held_out]
        scores = aligned_zeros((len(base), len(weight)), np.float64)
        scores += base[:, None]
        block_sums = np.zeros((-(-len(weight) // BLOCK), 1 + len(base), 2))
        residuals = aligned_zeros(scores.shape, np.float32)
        return Rows(self.values, weight, scores, residuals, block_sums), base

    def _best_constant(self, weight: np.ndarray) -> np.ndarray:
        total = weight.sum(dtype=np.float64)
        if not total:
            raise ValueError("No row with a weight above zero is left to train on.")
        if not self.n_classes:
            return np.array([(weight * self.values).sum(dtype=np.float64) / total])
        shares = np.bincount(self.values.astype(np.intp), weight, self.n_classes) / total
        scores = np.log(np.where(shares > 0, shares, 0.1 / total))  # an absent class is unlikely
        return np.diff(scores) if self.n_classes == 2 else scores


def read_target(
    y: np.ndarray, n_classes: int, class_weight: np.ndarray | None, n_rows: int
) -> Target:
    y = np.asarray(y)
    if y.shape != (n_rows,):
        raise ValueError(f"y must have a value for each of {n_rows} rows; its shape is {y.shape}.")
    values, weights = (
        aligned_zeros((padded(n_rows),), np.float32),
        np.broadcast_to(np.float32(1), n_rows),
    )
    if n_classes:
        values[:n_rows] = y
        if class_weight is not None and not np.all(class_weight == 1):
            weights = _row_weights(np.asarray(class_weight, np.float64), y)
        return Target(n_classes, values, weights)
    if not np.isfinite(y).all():
        raise ValueError("The target must be finite.")
    # Rounding to single precision removes the last-digit differences between units.
    center = float(np.partition(y, n_rows // 2)[n_rows // 2])
    deviations = np.subtract(y, center, dtype=np.float64)
    unit = float(np.abs(deviations).max()) or 1.0
    values[:n_rows] = deviations / unit
    return Target(0, values, weights, center, unit)


def _row_weights(class_weight: np.ndarray, y: np.ndarray) -> np.ndarray:
    if not (np.isfinite(class_weight).all() and (class_weight >= 0).all()):
        raise ValueError("Class weights must be finite and not negative.")
    weights = class_weight[y]
    if not weights.any():
        raise ValueError("Every class in y has a weight of zero.")
    weights /= weights.max()
    return (weights / weights[weights > 0].mean()).astype(np.float32)
