"""The rows that a Model is fitted on. Test rows never get here."""

import math
from dataclasses import dataclass, field

import numpy as np

from runner._data.dataset import Dataset
from runner._data.preprocessing import Preprocessor, learn_preprocessor
from runner._data.row_info import RowInfo
from runner._data.schema import Schema
from runner._data.splits import validation_mask
from runner._data.target_scale import TargetScale
from runner._models.candidate import Candidate
from runner._threads import preparing_with


@dataclass(frozen=True)
class Training:
    """Preprocessed training rows, with their groups or times if the Scheme divides by them.

    `features` is a DataFrame under the encoding "frame".
    `target` is on the `scale` that is fitted, and `actual` is the same in its own units. A fit that
    is still at work at the `deadline`, a `time.monotonic()`, may raise TimeoutError.
    """

    features: np.ndarray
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

    @property
    def groups(self) -> np.ndarray | None:
        return self.row_info.groups

    @property
    def times(self) -> np.ndarray | None:
        return self.row_info.times

    def validation_rows(self, share: float) -> np.ndarray:
        """A mask of rows to stop early on: whole groups, the latest rows, or a stratified draw.

        It is empty where too few rows, groups or times allow none.
        """
        task = self.schema.task
        return validation_mask(self.target, task, self.row_info, share, self.seed)


def prepare_training(
    dataset: Dataset, rows: np.ndarray, candidate: Candidate, seed: int, threads: int
) -> Training:
    """These rows of the preparation's view, as it and the Model's encoding ask."""
    rows = _share_of(dataset, rows, candidate.preparation.train_share, seed)
    encoding, standardize = candidate.model.encoding, candidate.preparation.standardize
    with preparing_with(threads):
        learned = learn_preprocessor(dataset, rows, encoding=encoding, standardize=standardize)
        features = learned.transform(dataset.inputs(encoding), rows)
    row_info = dataset.row_info.take(rows)
    scale, actual = candidate.preparation.scale(dataset), dataset.target[rows]
    target, schema = scale.forward(actual), dataset.schema
    return Training(
        features, target, row_info, schema, learned, seed, threads, scale, actual=actual
    )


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
