"""A trained Candidate: the one object that is scored, explained, saved and served."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from runner._data.dataset import Dataset
from runner._data.preprocessing import Preprocessor
from runner._data.schema import Schema
from runner._data.target_scale import TargetScale
from runner._models.base import FitFailed, Predictor
from runner._models.candidate import Candidate, DecisionRule
from runner._models.training import Training, prepare_training
from runner._postfit.conformal import Conformal
from runner._predictions import Predictions


@dataclass(frozen=True)
class Fitted:
    """`conformal` gives prediction intervals; a saved regressor has it."""

    schema: Schema
    preprocessor: Preprocessor
    predictor: Predictor
    decision: DecisionRule
    scale: TargetScale = field(default_factory=TargetScale)
    conformal: Conformal | None = None

    def predict(self, features: np.ndarray, threads: int = 1) -> Predictions:
        """The answer for rows that are laid out as a Dataset's `inputs`."""
        if not len(features):
            width = len(self.schema.classes)
            nothing = np.empty((0, width) if width else 0)
            return Predictions.from_probabilities(nothing) if width else Predictions(nothing)
        predicted = self.predictor.predict(self.preprocessor.transform(features), threads)
        return self.decision.apply(self.scale.restore(predicted), self.schema.positive)

    def interval(
        self, features: np.ndarray, values: np.ndarray, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bounds that hold the target of about this share of rows, given their predictions."""
        assert self.conformal is not None
        low, high = self.conformal.bounds(features, self.scale.forward(values), level)
        return self.scale.back(low), self.scale.back(high)


def fit_candidates(candidates: Sequence[Candidate], training: Training) -> list[Fitted | FitFailed]:
    """The outcome for each of these Candidates, which share a Model, a preparation and a fit."""
    outcomes = candidates[0].model.fit([candidate.settings for candidate in candidates], training)
    return [
        outcome
        if isinstance(outcome, FitFailed)
        else Fitted(
            training.schema, training.preprocessor, outcome, candidate.decision, training.scale
        )
        for candidate, outcome in zip(candidates, outcomes, strict=True)
    ]


def fit_candidate(
    dataset: Dataset, rows: np.ndarray, candidate: Candidate, seed: int, threads: int
) -> Fitted:
    """One Candidate trained on these rows of its preparation's view. Raises if the fit fails."""
    (fitted,) = fit_candidates(
        [candidate], prepare_training(dataset, rows, candidate, seed, threads)
    )
    if isinstance(fitted, FitFailed):
        raise fitted
    return fitted
