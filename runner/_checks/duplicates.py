"""Whether rows have exact copies, which would lift the scores if a Split parted them."""

import numpy as np
import pandas as pd

from runner._checks.neighbours import Neighbours, nearest
from runner._data.dataset import Dataset

_SHARE = 0.03
_ADVANTAGE = 0.05  # see Neighbours.advantage; here over all rows
_SHARED_WITH_HOLDOUT = 0.2


def has_copies(neighbours: Neighbours) -> bool:
    """Whether more rows have a copy than by chance, and a copy gives their target away."""
    dataset = neighbours.dataset
    columns = dataset.features  # a column's first feature decides its others
    if len(dataset.schema.inputs) < columns.shape[1]:
        columns = columns[:, list(dataset.schema.first_features.values())]
    codes = row_codes(columns)
    if (share := _copied_share(codes)) < _SHARE:
        return False
    # Few distinct values repeat by chance. Shuffling each column on its own measures how often.
    excess = share - _copied_share(row_codes(columns, shuffled=True))
    return excess >= _SHARE and excess * _advantage(neighbours, codes) >= _ADVANTAGE


def shared_with_holdout(dataset: Dataset) -> float:
    """The share of the test file's rows that are training rows, if that is far more than chance."""
    start, features = dataset.holdout_start, dataset.schema.features
    plain = dataset.features[:, [feature.kind != "text" for feature in features]]
    codes = row_codes(np.column_stack([plain, dataset.target]))
    share = float(np.isin(codes[start:], codes[:start]).mean())
    return share if share - _copied_share(codes[:start]) >= _SHARED_WITH_HOLDOUT else 0.0


def row_codes(features: np.ndarray, shuffled: bool = False) -> np.ndarray:
    """A code from 0 that is equal for equal rows."""
    random = np.random.default_rng(0)
    hashes = np.zeros(len(features), np.uint64)
    for column in features.T:
        values = random.permutation(column) if shuffled else np.ascontiguousarray(column)
        hashes = hashes * np.uint64(1_000_003) ^ pd.util.hash_array(values)
    return pd.factorize(hashes)[0]


def _copied_share(codes: np.ndarray) -> float:
    return float(np.mean(np.bincount(codes)[codes] > 1))


def _advantage(neighbours: Neighbours, codes: np.ndarray) -> float:
    """Of a copy, over the nearest row that differs."""
    codes = codes[neighbours.rows]
    copied = np.flatnonzero(np.bincount(codes)[codes] > 1)
    rows = np.random.default_rng(0).permutation(copied)[: len(neighbours.probes)]
    if not len(rows):
        return 0.0
    distances, same = neighbours.distances_from(rows), codes[rows, None] == codes
    return neighbours.advantage(rows, nearest(distances, same), nearest(distances, ~same))
