"""A trained Candidate: the one object that is scored, explained, saved and served."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from runner._data.dataset import Dataset, Inputs
from runner._data.preprocessing import Preprocessor
from runner._data.schema import Schema
from runner._data.target_scale import TargetScale
from runner._models.base import FitFailed, Predictor
from runner._models.candidate import Candidate
from runner._models.training import Training, prepare_training
from runner._postfit.conformal import Conformal
from runner._postfit.decision import DecisionRule
from runner._predictions import Predictions


@dataclass(frozen=True)
class Fitted:
    """A trained Candidate. A saved regressor has `conformal`, which gives prediction intervals."""

    schema: Schema
    preprocessor: Preprocessor
    predictor: Predictor
    decision: DecisionRule
    scale: TargetScale = field(default_factory=TargetScale)
    conformal: Conformal | None = None
    spread: float | None = None  # of a saved model: how much its test predictions varied
    typical: tuple[float, ...] = ()  # and evenly spaced quantiles of their last output

    def predict(self, inputs: Inputs, threads: int = 1) -> Predictions:
        """The answer for some rows."""
        if not len(inputs):
            width = len(self.schema.classes)
            nothing = np.empty((0, width) if width else 0)
            return Predictions.from_probabilities(nothing) if width else Predictions(nothing)
        predicted = self.predictor.predict(self.preprocessor.transform(inputs), threads)
        return self.decision.apply(
            self.scale.restore(predicted, inputs.exposure), self.schema.positive
        )

    def interval(
        self, inputs: Inputs, values: np.ndarray, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bounds that hold the target of about this share of rows, given their predictions."""
        assert self.conformal is not None
        scale = self.scale.for_errors
        low, high = self.conformal.apply(inputs.features, scale.forward(values), level)
        return np.minimum(scale.back(low), values), np.maximum(scale.back(high), values)

    @cached_property
    def used_columns(self) -> frozenset[str]:
        """The input columns that can change a prediction. New rows need no others."""
        if members := getattr(self.predictor, "members", None):
            return frozenset(column for _, fitted in members for column in fitted.used_columns)
        if self.preprocessor.encoding == "frame":
            return frozenset(self.schema.input_columns)
        outputs, used = self.preprocessor.outputs, self.predictor.used_features()
        chosen = outputs if used is None else compress(outputs, used)
        return frozenset(column for output in chosen for column in output.columns)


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
