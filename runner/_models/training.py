"""The rows that a Model is fitted on. Test rows never get here."""

from dataclasses import dataclass

import numpy as np

from runner._data.dataset import Dataset
from runner._data.preprocessing import Preprocessor, learn_preprocessor
from runner._data.schema import Schema
from runner._data.splits import validation_mask
from runner._models.candidate import Candidate
from runner._threads import preparing_with


@dataclass(frozen=True)
class Training:
    """Preprocessed training rows, with their groups or times if the Scheme divides by them."""

    features: np.ndarray
    target: np.ndarray
    groups: np.ndarray | None
    times: np.ndarray | None
    schema: Schema
    preprocessor: Preprocessor
    seed: int
    threads: int

    def validation_rows(self, share: float) -> np.ndarray:
        """A mask of rows to stop early on: whole groups, the latest rows, or a stratified draw.

        It is empty where too few rows, groups or times allow none.
        """
        task = self.schema.task
        return validation_mask(self.target, task, self.groups, self.times, share, self.seed)


def prepare_training(
    dataset: Dataset, rows: np.ndarray, candidate: Candidate, seed: int, threads: int
) -> Training:
    """These rows, as the Candidate's preparation and its Model's encoding ask."""
    encoding, standardize = candidate.model.encoding, candidate.preparation.standardize
    with preparing_with(threads):
        learned = learn_preprocessor(dataset, rows, encoding=encoding, standardize=standardize)
        features = learned.transform(dataset.features, rows)
    groups, times = (None if by is None else by[rows] for by in (dataset.groups, dataset.times))
    target = dataset.target[rows]
    return Training(features, target, groups, times, dataset.schema, learned, seed, threads)
