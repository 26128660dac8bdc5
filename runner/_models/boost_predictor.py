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
    from algorithms._boosting.fitting import LossCurves
    from runner._models.training import Training

_CURVE_POINTS = 200


@dataclass
class BoostPredictor(Predictor):
    """The first `rounds` rounds of a booster, which a grid of `n_estimators` shares."""

    booster: Booster
    rounds: int
    training_losses: np.ndarray  # after each round
    stopping_curves: LossCurves | None = None  # of the early stopping that chose `rounds`, if any
    seconds: float = 0.0

    def __post_init__(self) -> None:
        stopping = self.stopping_curves
        if stopping and not stopping.has_stopped:
            self.warnings = (
                f"The validation loss was still falling after {len(stopping.validation):,} "
                "rounds, where n_estimators=auto ends. Try a larger learning_rate or more leaves.",
            )

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        is_whole = self.rounds >= self.booster.n_rounds
        booster = self.booster if is_whole else self.booster.truncated(self.rounds)
        return _as_predictions(booster, booster.predict(features, threads))

    def to_bytes(self) -> bytes:
        from algorithms._boosting.storage import to_arrays

        return pack(to_arrays(self.booster.truncated(self.rounds)))

    @classmethod
    def from_bytes(cls, content: bytes) -> BoostPredictor:
        """Return the predictor whose `to_bytes` gave this content."""
        from algorithms._boosting.storage import from_arrays

        booster = from_arrays(unpack(content))
        return cls(booster, booster.n_rounds, np.zeros(0))

    def effects(self) -> np.ndarray:
        return self.booster.truncated(self.rounds).importances()[None]

    @property
    def link(self) -> Any:
        return "logit" if self.booster.n_classes else self.booster.link

    def contributions(self, features: Any, threads: int) -> np.ndarray | None:
        return self.booster.truncated(self.rounds).shapley_values(features, threads)

    def learned(self) -> dict[str, Any]:
        rounds_fitted = self.rounds
        if stopping := self.stopping_curves:
            rounds_fitted += stopping.n_folds * len(stopping.validation)
        return {"rounds": self.rounds, "rounds_fitted": rounds_fitted}

    def diagnostics(self, training: Training) -> dict[str, Any]:
        if stopping := self.stopping_curves:
            lines = {"training": stopping.training, "validation": stopping.validation}
            caption = (
                "The validation rows are set apart from the first split's training rows. Their "
                f"loss last improved at round {stopping.best_rounds:,}, so all the training rows "
                f"were fitted for {self.rounds:,} rounds."
            )
        else:
            lines = {"training": self.training_losses[: self.rounds]}
            caption = "On the first split. No rows were set apart to stop early on."
        shown = np.unique(np.linspace(0, len(lines["training"]) - 1, _CURVE_POINTS).astype(int))
        curves = {
            "title": "Loss by round of boosting",
            "x_label": "round",
            "y_label": "log-loss" if training.schema.classes else "loss",
            "caption": caption,
            "x": (shown + 1).tolist(),
            "lines": {label: line[shown].tolist() for label, line in lines.items()},
        }
        return {"curves": curves}


def predict_sizes(
    predictors: Sequence[BoostPredictor], features: np.ndarray, threads: int
) -> Predictions:
    """Return the stacked predictions of several sizes of one booster, in one pass."""
    booster = predictors[0].booster
    sizes = sorted({predictor.rounds for predictor in predictors})
    stages = dict(zip(sizes, booster.predict_stages(features, sizes, threads), strict=True))
    return _as_predictions(booster, np.stack([stages[own.rounds] for own in predictors]))


def _as_predictions(booster: Booster, outputs: np.ndarray) -> Predictions:
    if booster.n_classes:
        return Predictions.from_probabilities(outputs)
    return Predictions(outputs[..., 0])
