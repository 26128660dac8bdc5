"""Asking a Candidate, as it was trained on one Split, about rows that have been changed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runner._data.dataset import Dataset, Inputs
from runner._execution.deciding import final_rule
from runner._execution.plan import fit_seed
from runner._execution.results import Results
from runner._models.fitted import Fitted, fit_candidate
from runner._postfit.decision import DecisionRule
from runner._postfit.ensemble import weighted_mean
from runner._predictions import Predictions

Change = tuple[Sequence[str], np.ndarray]  # some columns, and the rows whose values they are given

_BATCH_ROWS, _BATCH_CELLS = 8_000, 200_000


class Probe:
    """A Candidate trained on one Split, with the saved model's decision rule and ensemble weights.

    It is fitted again, unless the Split's Result still holds the fit.
    """

    def __init__(self, results: Results, position: int, split: int, threads: int) -> None:
        problem, weights = results.problem, results.members.get(position, {position: 1.0})
        self._dataset, self._threads = problem.dataset, threads
        self._members = [_trained(results, member, split, threads) for member in weights]
        self._weights = list(weights.values())
        rule = results.candidates[position].decision
        self._rule = final_rule(problem, rule, results.undecided(position))

    def predict(self, rows: np.ndarray, changes: Sequence[Change]) -> Predictions:
        """The stacked predictions for a copy of these rows with each change."""
        # Copies are predicted together, since a call costs as much as many rows.
        batch_rows = min(_BATCH_ROWS, _BATCH_CELLS // self._dataset.features.shape[1])
        step = max(1, batch_rows // len(rows))
        batches = [changes[start : start + step] for start in range(0, len(changes), step)]
        joined = Predictions.concatenate([self._predict_batch(rows, batch) for batch in batches])
        return joined[np.arange(len(changes) * len(rows)).reshape(len(changes), -1)]

    def outputs(self, rows: np.ndarray, changes: Sequence[Change]) -> np.ndarray:
        """The same as numbers, (changes, rows, classes or 1). Without probabilities, 0 or 1."""
        return self.predict(rows, changes).outputs

    def _predict_batch(self, rows: np.ndarray, changes: Sequence[Change]) -> Predictions:
        by_member = [
            fitted.predict(_changed(view, fitted, rows, changes), self._threads)
            for view, fitted in self._members
        ]
        mean = weighted_mean(by_member, self._weights) if len(by_member) > 1 else by_member[0]
        return self._rule.apply(mean, self._dataset.schema.positive)


def _trained(results: Results, position: int, split: int, threads: int) -> tuple[Dataset, Fitted]:
    problem, candidate = results.problem, results.candidates[position]
    view, seed = candidate.preparation.view(problem.dataset), fit_seed(problem.options.seed, split)
    fitted = results.of(position)[split].fitted
    fitted = fitted or fit_candidate(view, problem.splits[split].train, candidate, seed, threads)
    return view, replace(fitted, decision=DecisionRule())


def _changed(view: Dataset, fitted: Fitted, rows: np.ndarray, changes: Sequence[Change]) -> Inputs:
    """A copy of the rows for each change, end to end."""
    takes_frame = fitted.preprocessor.encoding == "frame"
    inputs = (view.inputs if takes_frame else replace(view.inputs, frame=None)).take(
        np.tile(rows, len(changes))
    )
    if inputs.frame is not None and view.frame is not None:
        frame = inputs.frame.reset_index(drop=True)
        for column in view.schema.frame_columns:
            sources = [donors if column.name in names else rows for names, donors in changes]
            frame[column.written] = (
                view.frame[column.written].take(np.concatenate(sources)).reset_index(drop=True)
            )
        return replace(inputs, frame=frame)
    copies, positions = inputs.features.reshape(len(changes), len(rows), -1), view.schema.positions
    for copy, (names, donors) in zip(copies, changes, strict=True):
        features = [feature for name in names for feature in positions.get(name, ())]
        copy[:, features] = view.features[donors[:, None], features]
    return inputs
