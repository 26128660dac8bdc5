"""Predicted values and probabilities: the one form they take, from a fit to a served model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Predictions:
    """A model's output for some rows.

    `values` is (rows,): class codes, or numbers for regression.
    `probabilities` is (rows, classes) over the full class list, and None for regression. It is NaN
    throughout for a model that gives none, which may rank the rows by `decision_values` of the same
    shape. *Stacked*, all have a first axis of Candidates.
    """

    values: np.ndarray
    probabilities: np.ndarray | None = None
    decision_values: np.ndarray | None = None

    @classmethod
    def from_probabilities(cls, probabilities: np.ndarray) -> Predictions:
        """Predictions of the likeliest class. The first class wins a tie."""
        if probabilities.shape[-1] == 2:  # argmax is slow over a short last axis
            codes = probabilities[..., 1] > probabilities[..., 0]
        else:
            codes = probabilities.argmax(axis=-1)
        return cls(codes.astype("int16"), probabilities)

    @staticmethod
    def stack(candidates: Sequence[Predictions]) -> Predictions:
        """Several Candidates' predictions for the same rows."""
        return candidates[0][None] if len(candidates) == 1 else _joined(np.stack, candidates)

    @staticmethod
    def concatenate(parts: Sequence[Predictions]) -> Predictions:
        """One Candidate's predictions for one set of rows after another."""
        return _joined(np.concatenate, parts)

    def __getitem__(self, index: Any) -> Predictions:
        """Some rows or, if stacked, some Candidates."""
        tables = (self.probabilities, self.decision_values)
        return Predictions(self.values[index], *(t if t is None else t[index] for t in tables))

    @property
    def rank_scores(self) -> np.ndarray | None:
        """For each class, numbers that are larger for the rows likelier to have it."""
        return self.probabilities if self.decision_values is None else self.decision_values

    @property
    def answered(self) -> np.ndarray:
        """A mask of the rows that have a probability or, in regression, a value."""
        return ~np.isnan(self.values if self.probabilities is None else self.probabilities[..., 0])

    @property
    def outputs(self) -> np.ndarray:
        """As numbers, with a last axis of classes or of 1. Without probabilities, 0 or 1."""
        if self.probabilities is None:
            return self.values[..., None]
        if self.answered.all():
            return self.probabilities
        return np.eye(self.probabilities.shape[-1])[self.values]


def _joined(join: Callable[[Any], np.ndarray], parts: Sequence[Predictions]) -> Predictions:
    tables = [part.probabilities for part in parts if part.probabilities is not None]
    values = join([part.values for part in parts])
    if all(part.decision_values is None for part in parts):
        return Predictions(values, join(tables) if tables else None)
    return Predictions(values, join(tables), join([part.rank_scores for part in parts]))


def spread_of(outputs: np.ndarray) -> float:
    """The root mean squared distance of (rows, outputs) from their mean."""
    return float(np.sqrt(outputs.var(axis=0).sum()))
