"""Asking a Candidate, as it was trained on one Split, about rows that have been changed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from runner._data.dataset import Dataset
from runner._execution.deciding import final_rule
from runner._execution.plan import fit_seed
from runner._execution.results import Results
from runner._explain.importance import Change, Predict
from runner._models.candidate import DecisionRule
from runner._models.ensemble import weighted_mean
from runner._models.fitted import Fitted, fit_candidate
from runner._predictions import Predictions

_BATCH_ROWS, _BATCH_CELLS = 8_000, 200_000


def probe(results: Results, position: int, split: int, threads: int) -> Predict:
    """It is fitted again, unless the Split's Result still holds the fit."""
    problem, weights = results.problem, results.members.get(position, {position: 1.0})
    members = [_trained(results, member, split, threads) for member in weights]
    rule = final_rule(problem, results.candidates[position].decision, results.undecided(position))

    def together(rows: np.ndarray, changes: Sequence[Change]) -> Predictions:
        said = [
            fitted.predict(_changed(view, fitted, rows, changes), threads)
            for view, fitted in members
        ]
        mean = weighted_mean(said, list(weights.values())) if said[1:] else said[0]
        return rule.apply(mean, problem.dataset.schema.positive)

    def predict(rows: np.ndarray, changes: Sequence[Change]) -> Predictions:
        # Copies are predicted together, since a call costs as much as many rows.
        most = min(_BATCH_ROWS, _BATCH_CELLS // problem.dataset.features.shape[1])
        step = max(1, most // len(rows))
        parts = [together(rows, changes[at : at + step]) for at in range(0, len(changes), step)]
        places = np.arange(len(changes) * len(rows)).reshape(len(changes), -1)
        return Predictions.concatenate(parts)[places]

    return predict


def _trained(results: Results, position: int, split: int, threads: int) -> tuple[Dataset, Fitted]:
    problem, candidate = results.problem, results.candidates[position]
    view, seed = candidate.preparation.view(problem.dataset), fit_seed(problem.options.seed, split)
    fitted = results.of(position)[split].fitted
    fitted = fitted or fit_candidate(view, problem.splits[split].train, candidate, seed, threads)
    return view, replace(fitted, decision=DecisionRule())


def _changed(view: Dataset, fitted: Fitted, rows: np.ndarray, changes: Sequence[Change]) -> Any:
    """A copy of the rows for each change, end to end, as the model takes them."""
    if fitted.preprocessor.encoding == "frame":
        assert view.frame is not None
        frame = view.frame.take(np.tile(rows, len(changes))).reset_index(drop=True)
        for column in view.schema.frame_columns:
            sources = [donors if column.name in names else rows for names, donors in changes]
            taken = view.frame[column.written].take(np.concatenate(sources))
            frame[column.written] = taken.reset_index(drop=True)
        return frame
    copies, positions = np.tile(view.features[rows], (len(changes), 1, 1)), view.schema.positions
    for copy, (names, donors) in zip(copies, changes, strict=True):
        features = [feature for name in names for feature in positions.get(name, ())]
        copy[:, features] = view.features[donors[:, None], features]
    return copies.reshape(-1, view.features.shape[1])
