"""A trained Candidate: the one object that is scored, explained, saved and served."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runner._data.preprocessing import Preprocessor
from runner._data.schema import Schema
from runner._models.base import FitFailed, Predictor
from runner._models.candidate import Candidate, DecisionRule
from runner._models.training import Training
from runner._predictions import Predictions


@dataclass(frozen=True)
class Fitted:
    schema: Schema
    preprocessor: Preprocessor
    predictor: Predictor
    decision: DecisionRule

    def predict(self, features: np.ndarray, threads: int = 1) -> Predictions:
        """The answer for rows that are laid out as a Dataset's features."""
        if not len(features):
            width = len(self.schema.classes)
            nothing = np.empty((0, width) if width else 0)
            return Predictions.from_probabilities(nothing) if width else Predictions(nothing)
        predicted = self.predictor.predict(self.preprocessor.transform(features), threads)
        return self.decision.apply(predicted, self.schema.positive)


def fit_candidates(candidates: Sequence[Candidate], training: Training) -> list[Fitted | FitFailed]:
    """The outcome for each of these Candidates, which share a Model, a preparation and a fit."""
    outcomes = candidates[0].model.fit([candidate.settings for candidate in candidates], training)
    return [
        outcome
        if isinstance(outcome, FitFailed)
        else Fitted(training.schema, training.preprocessor, outcome, candidate.decision)
        for candidate, outcome in zip(candidates, outcomes, strict=True)
    ]
