"""A booster as a Predictor: the first rounds of a fit, and the curves that show how it went."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._models.arrays import pack, unpack
from runner._models.base import Predictor
from runner._predictions import Predictions

if TYPE_CHECKING:
    from algorithms._boosting.fitted import Booster
    from algorithms._boosting.fitting import Curves
    from runner._models.training import Training

_POINTS = 200  # of a drawn curve


@dataclass
class BoostPredictor(Predictor):
    """`losses` has the training loss after each round; `validated`, what chose the `rounds`."""

    booster: Booster
    rounds: int
    losses: np.ndarray
    validated: Curves | None = None
    seconds: float = 0.0

    def __post_init__(self) -> None:
        if self.validated and not self.validated.has_stopped:
            self.warnings = (
                f"The validation loss was still falling after {len(self.validated.validation):,} "
                "rounds, where n_estimators=auto ends. Try a larger learning_rate or more leaves.",
            )

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        return predict_sizes([self], features, threads)[0]

    def to_bytes(self) -> bytes:
        from algorithms._boosting.storage import to_arrays

        return pack(to_arrays(self.booster.first(self.rounds)))

    @classmethod
    def from_bytes(cls, content: bytes) -> BoostPredictor:
        from algorithms._boosting.storage import from_arrays

        booster = from_arrays(unpack(content))
        return cls(booster, booster.n_rounds, np.zeros(0))

    def effects(self) -> np.ndarray:
        return self.booster.first(self.rounds).importances()[None]

    def learned(self) -> dict[str, Any]:
        trials = self.validated.n_folds * len(self.validated.validation) if self.validated else 0
        return {"rounds": self.rounds, "rounds_fitted": self.rounds + trials}

    def diagnostics(self, training: Training) -> dict[str, Any]:
        if found := self.validated:
            lines = {"training": found.training, "validation": found.validation}
            caption = (
                "The validation rows are set apart from the first split's training rows. Their "
                f"loss last improved at round {found.best_rounds:,}, so all the training rows "
                f"were fitted for {self.rounds:,} rounds."
            )
        else:
            lines = {"training": self.losses[: self.rounds]}
            caption = "On the first split. No rows were set apart to stop early on."
        shown = np.unique(np.linspace(0, len(lines["training"]) - 1, _POINTS).astype(int))
        error = "rmse of the logarithm" if training.scale.logarithm else "rmse"
        curves = {
            "title": "Loss by round of boosting",
            "x_label": "round",
            "y_label": "log-loss" if training.schema.classes else error,
            "caption": caption,
            "x": (shown + 1).tolist(),
            "lines": {label: line[shown].tolist() for label, line in lines.items()},
        }
        return {"curves": curves}


def predict_sizes(
    predictors: Sequence[BoostPredictor], features: np.ndarray, threads: int
) -> Predictions:
    """The stacked predictions of several sizes of one booster, in one pass over its trees."""
    booster, sizes = predictors[0].booster, sorted({each.rounds for each in predictors})
    stages = dict(zip(sizes, booster.predict_stages(features, sizes, threads), strict=True))
    stacked = np.stack([stages[each.rounds] for each in predictors])
    return (
        Predictions.from_probabilities(stacked)
        if booster.n_classes
        else Predictions(stacked[..., 0])
    )
