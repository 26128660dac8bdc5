"""The rows that a Model is fitted on. Test rows never get here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from runner._data.dataset import Dataset
from runner._data.encoders.base import TrainingRows
from runner._data.encoders.derived import feature_gains
from runner._data.preprocessing import Preprocessor, fit_transform
from runner._data.row_info import RowInfo
from runner._data.schema import Schema
from runner._data.splits import validation_mask
from runner._data.target_scale import TargetScale, learn_scale
from runner._models.candidate import Candidate
from runner._models.losses import objective_of
from runner._models.step import fit_step
from runner._threads import preparing_with


@dataclass(frozen=True)
class Training:
    """Preprocessed training rows.

    `features` is a matrix, but a DataFrame under the encoding "frame" and Inputs under "raw".
    `target` is on the `scale` that is fitted, and `actual` is the same in its own units. A fit that
    is still at work at the `deadline`, a `time.monotonic()`, may raise TimeoutError.
    """

    features: Any
    target: np.ndarray
    row_info: RowInfo
    schema: Schema
    preprocessor: Preprocessor
    seed: int
    threads: int
    scale: TargetScale = field(default_factory=TargetScale)
    actual: np.ndarray = field(kw_only=True)
    deadline: float = math.inf
    weights: np.ndarray | None = None  # for the fit, with a mean of 1
    monotone: np.ndarray | None = None  # for each feature: 1 never falls, -1 never rises, 0 is free

    def validation_rows(self, share: float) -> np.ndarray:
        """A mask of rows to stop early on: whole groups, the latest rows, or a stratified draw.

        It is empty where too few rows, groups or times allow none.
        """
        return validation_mask(self.target, self.schema.task, self.row_info, share, self.seed)


def prepare_training(
    dataset: Dataset, rows: np.ndarray, candidate: Candidate, seed: int, threads: int
) -> Training:
    """These rows of the preparation's view, as it and the Model's encoding ask."""
    preparation, schema = candidate.preparation, dataset.schema
    rows = _share_of(dataset, rows, preparation.train_share, seed)
    row_info, actual = dataset.row_info.take(rows), dataset.target[rows]
    scale, weights = TargetScale(), row_info.weights
    if not schema.classes and candidate.encoding != "raw":
        objective, exposure = objective_of(_loss_settings(candidate)), row_info.exposure
        scale = learn_scale(actual, exposure, preparation.log_target, objective.link == "log")
        if exposure is not None:
            weights = exposure**objective.exposure_power * (1 if weights is None else weights)
    target = scale.forward(actual, row_info.exposure)
    weights = None if weights is None else weights / weights.mean()
    signs = {str(column): sign for column, sign in preparation.monotone}
    training_rows = TrainingRows(
        dataset,
        rows,
        target,
        weights,
        seed,
        candidate.encoding,
        preparation.standardize,
        frozenset(schema.input_columns),
        takes_sparse=candidate.model.takes_sparse and not preparation.step,
        monotone=frozenset(signs),
        derives=preparation.derive,
    )
    if preparation.top:
        training_rows = replace(training_rows, columns=_top_columns(training_rows, preparation.top))
    with preparing_with(threads):
        preprocessor, features = fit_transform(training_rows)
    if preparation.step:
        preprocessor, features = fit_step(preparation.step, preprocessor, features, target, seed)
    monotone = None
    if signs:
        own = (0 if o.feature is None else signs.get(o.columns[0], 0) for o in preprocessor.outputs)
        # Models raise the odds of the second class, and the user speaks of the positive one.
        monotone = np.fromiter(own, np.int8) * np.int8(-1 if schema.positive == 0 else 1)
    return Training(
        features,
        target,
        row_info,
        schema,
        preprocessor,
        seed,
        threads,
        scale,
        actual=actual,
        weights=weights,
        monotone=monotone,
    )


def _loss_settings(candidate: Candidate) -> Mapping[str, Any]:
    """Another library's `loss` is no Objective of ours."""
    return candidate.settings if candidate.model.has_losses else {}


def _top_columns(training_rows: TrainingRows, count: int) -> frozenset[str]:
    gains, positions = feature_gains(training_rows), training_rows.dataset.schema.positions
    return frozenset(sorted(positions, key=lambda column: -gains[positions[column]].sum())[:count])


def _share_of(dataset: Dataset, rows: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Whole groups, the latest rows or a stratified draw, in which every class keeps a row."""
    if share == 1:
        return rows
    row_info = dataset.row_info.take(rows)
    target = dataset.target[rows]
    kept = validation_mask(target, dataset.schema.task, row_info, share, seed)
    if dataset.schema.classes:
        classes, first_rows = np.unique(target, return_index=True)
        kept[first_rows[~np.isin(classes, target[kept])]] = True
    return rows[kept] if kept.any() else rows
