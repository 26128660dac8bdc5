"""The target and the row weights of a fit, in the form that the kernels read."""

from dataclasses import dataclass, field

import numpy as np

from algorithms._boosting.layout import (
    BLOCK,
    GIVEN,
    LOGISTIC,
    SOFTMAX,
    SQUARED,
    TWEEDIE,
    Rows,
    aligned_zeros,
    padded,
)
from algorithms._objectives import Gamma, Objective, Poisson, SquaredError, Tweedie


@dataclass(frozen=True)
class Target:
    """`values` holds class codes, or the numbers as (y - center) / unit."""

    n_classes: int
    values: np.ndarray  # float32 (padded rows)
    weights: np.ndarray  # float32 (rows), with a mean of 1
    center: float = 0.0
    unit: float = 1.0
    objective: Objective = field(default_factory=SquaredError)  # for numbers

    @property
    def loss(self) -> int:
        """The kernels' code for the loss."""
        if self.n_classes:
            return LOGISTIC if self.n_classes == 2 else SOFTMAX
        in_kernel = {SquaredError: SQUARED, Poisson: TWEEDIE, Gamma: TWEEDIE, Tweedie: TWEEDIE}
        return in_kernel.get(type(self.objective), GIVEN)

    @property
    def stores_hessians(self) -> bool:
        """Whether the loss is one whose Hessians do not follow from its gradients."""
        return self.loss in (TWEEDIE, GIVEN)

    @property
    def power(self) -> float:
        """The power of the Tweedie family that the loss has, if it is of that family."""
        return {Poisson: 1.0, Gamma: 2.0}.get(type(self.objective), self.objective.power)

    @property
    def longest_step(self) -> float:
        """The limit on a leaf's step, which nearly no curvature would make endless."""
        if self.n_classes:
            return 10.0
        return 2.0 if self.objective.link == "log" else np.inf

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
        hessians = aligned_zeros((len(weight) if self.stores_hessians else 0,), np.float32)
        return Rows(self.values, weight, scores, residuals, hessians, block_sums), base

    def _best_constant(self, weight: np.ndarray) -> np.ndarray:
        total = weight.sum(dtype=np.float64)
        if not total:
            raise ValueError("No row with a weight above zero is left to train on.")
        if self.stores_hessians:
            return np.array([self.objective.best_constant(self.values, weight.astype(float))])
        if not self.n_classes:
            return np.array([(weight * self.values).sum(dtype=np.float64) / total])
        shares = np.bincount(self.values.astype(np.intp), weight, self.n_classes) / total
        scores = np.log(np.where(shares > 0, shares, 0.1 / total))  # an absent class is unlikely
        return np.diff(scores) if self.n_classes == 2 else scores


def read_target(
    y: np.ndarray,
    n_rows: int,
    n_classes: int,
    class_weight: np.ndarray | None,
    sample_weight: np.ndarray | None,
    objective: Objective,
) -> Target:
    """Return the checked Target. A row's weight is its own times its class's."""
    y = np.asarray(y)
    if y.shape != (n_rows,):
        raise ValueError(f"y must have a value for each of {n_rows} rows; its shape is {y.shape}.")
    values = aligned_zeros((padded(n_rows),), np.float32)
    if n_classes:
        values[:n_rows] = y
        if class_weight is not None and not np.all(class_weight == 1):
            if not (np.isfinite(class_weight).all() and (class_weight >= 0).all()):
                raise ValueError("Class weights must be finite and not negative.")
            sample_weight = class_weight[y] * (1.0 if sample_weight is None else sample_weight)
        return Target(n_classes, values, _with_mean_one(sample_weight, n_rows))
    if not np.isfinite(y).all():
        raise ValueError("The target must be finite.")
    if objective.link == "log":  # a typical event has the size 1, so that the penalty suits it
        center, unit = 0.0, float(y[y > 0].mean()) if y.any() else 1.0
    else:
        center = float(np.partition(y, n_rows // 2)[n_rows // 2])
        unit = float(np.abs(np.subtract(y, center, dtype=np.float64)).max()) or 1.0
    # Rounding to single precision removes the last-digit differences between units.
    values[:n_rows] = np.subtract(y, center, dtype=np.float64) / unit
    weights = _with_mean_one(objective.row_weights(y, sample_weight), n_rows)
    return Target(0, values, weights, center, unit, objective)


def _with_mean_one(weights: np.ndarray | None, n_rows: int) -> np.ndarray:
    if weights is None:
        return np.broadcast_to(np.float32(1), n_rows)
    if not weights.any():
        raise ValueError("Every class in y has a weight of zero.")
    weights = weights / weights.max()
    return (weights / weights[weights > 0].mean()).astype(np.float32)
