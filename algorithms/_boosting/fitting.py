"""Fitting boosters to binned rows. Nothing here imports scikit-learn."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorithms._boosting.dataset import BinnedData
from algorithms._boosting.fitted import Booster
from algorithms._boosting.grower import Grower, Workspace, join
from algorithms._boosting.layout import GIVEN, SQUARED
from algorithms._boosting.objective_grower import ObjectiveGrower
from algorithms._boosting.settings import TreeSettings
from algorithms._boosting.stopping import (
    MOST_ROUNDS,
    UNVALIDATED_ROUNDS,
    last_improvement,
    patience,
    scaled_rounds,
)
from algorithms._boosting.targets import read_target
from algorithms._objectives import Objective, SquaredError
from algorithms._tree_base.validation import check_integer


@dataclass(frozen=True)
class LossCurves:
    """The loss after each round of fits that held rows out. Squared error is shown as its root."""

    training: np.ndarray
    validation: np.ndarray
    n_folds: int
    best_rounds: int
    has_stopped: bool  # false if the validation loss was still falling at the last round


class Trainer:
    """One way of boosting some rows. No result depends on `threads`.

    `y` holds class codes below `n_classes`, or numbers when that is 0. `class_weight` has a weight
    for each code. `monotone` has 1 for each feature that may only raise the output, -1 for only
    lower, and else 0. Work left at the `deadline`, a `time.monotonic()`, raises TimeoutError.
    """

    def __init__(
        self,
        binned: BinnedData,
        y: np.ndarray,
        settings: TreeSettings,
        *,
        n_classes: int,
        class_weight: np.ndarray | None = None,
        sample_weight: np.ndarray | None = None,
        objective: Objective | None = None,
        monotone: np.ndarray | None = None,
        seed: int = 0,
        threads: int = 1,
        deadline: float = math.inf,
    ) -> None:
        self._bins, self._deadline = binned.bins, deadline
        self._target = read_target(
            y, binned.n_rows, n_classes, class_weight, sample_weight, objective or SquaredError()
        )
        directions = np.zeros(len(binned.bins.edges), np.float32)
        if monotone is not None:
            directions[:] = monotone
        self._workspace = Workspace(binned.table, self._target, settings, directions, seed, threads)
        self._grower = ObjectiveGrower if self._target.loss == GIVEN else Grower

    def fit(self, n_rounds: int) -> tuple[Booster, np.ndarray]:
        """The booster of all the rows, and their loss after each round."""
        n_rounds = check_integer("n_estimators", n_rounds, 1)
        grower, parts, target = self._grower(self._workspace), [], self._target
        while grower.n_rounds < n_rounds:
            parts.append(grower.grow(self._next_rounds(n_rounds - grower.n_rounds)))
        trees, sums = join([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
        booster = Booster(
            target.n_classes,
            self._bins,
            trees,
            grower.base,
            target.center,
            target.unit,
            target.objective.link,
        )
        return booster, self._shown(sums[:, 0] / target.weights.sum(dtype=np.float64))

    def choose_rounds(self, folds: Sequence[np.ndarray]) -> tuple[int, LossCurves | None]:
        """The rounds to fit all the rows for, and the curves that they were chosen by."""
        curves = self.validate(folds)
        if curves is None:
            return UNVALIDATED_ROUNDS, None
        n_rows = len(self._target.weights)
        kept = n_rows - sum(map(len, folds)) / len(folds)
        return scaled_rounds(curves.best_rounds, n_rows / kept), curves

    def validate(
        self, folds: Sequence[np.ndarray], n_rounds: int | None = None
    ) -> LossCurves | None:
        """Fit without each fold of row numbers, for `n_rounds` or until their pooled loss stalls.

        None if no fold both holds some weight and leaves some.
        """
        weights = self._target.weights
        weighty = np.count_nonzero(weights)
        folds = [fold for fold in folds if 0 < np.count_nonzero(weights[fold]) < weighty]
        if not folds:
            return None
        growers = [self._grower(self._workspace, fold) for fold in folds]
        wait = patience(self._workspace.rules.learning_rate)
        sums, best = np.zeros((0, 2)), 0
        while wanted := (n_rounds or min(best + 1 + wait, MOST_ROUNDS)) - len(sums):
            step = self._next_rounds(wanted)
            sums = np.concatenate([sums, sum(grower.grow(step)[1] for grower in growers)])
            best = last_improvement(sums[:, 1], wait)
        held = sum(weights[fold].sum(dtype=np.float64) for fold in folds)
        losses = self._shown(sums / [len(folds) * weights.sum(dtype=np.float64) - held, held])
        return LossCurves(
            losses[:, 0], losses[:, 1], len(folds), best + 1, len(losses) > best + wait
        )

    def _shown(self, means: np.ndarray) -> np.ndarray:
        return np.sqrt(means) * self._target.unit if self._target.loss == SQUARED else means

    def _next_rounds(self, wanted: int) -> int:
        if time.monotonic() > self._deadline:
            raise TimeoutError("The time for this fit ran out.")
        return min(wanted, self._workspace.rounds_per_call)
