"""The check `duplicates`: copies of test rows among the training rows lift the scores."""

import numpy as np
import pandas as pd

from runner._checks.neighbours import Neighbours, nearest
from runner._data.dataset import Dataset
from runner._data.splits import Split
from runner._notices import Notice

_SHARE = 0.03
# See Neighbours.advantage. The first is for a model that learns its training rows by heart. From
# the second on, any model's intervals count the same evidence twice.
_ADVANTAGE, _ADVANTAGE_FOR_ANY_MODEL = 0.08, 0.25


def duplicates(neighbours: Neighbours, split: Split, memorizes: bool) -> Notice | None:
    dataset = neighbours.dataset
    codes = row_codes(dataset, shuffled=False)
    share = _repeated_share(codes, split)
    if share < _SHARE:
        return None
    # Few distinct values repeat by chance. Shuffling each column on its own measures how often.
    excess = share - _repeated_share(row_codes(dataset, shuffled=True), split)
    needed = _ADVANTAGE if memorizes else _ADVANTAGE_FOR_ANY_MODEL
    if excess < needed or excess * _advantage(neighbours, codes) < needed:
        return None
    grouped = dataset.row_info.groups is not None
    return Notice("duplicates", facts={"share": share, "grouped": grouped})


def row_codes(dataset: Dataset, shuffled: bool) -> np.ndarray:
    """Equal for rows with equal features."""
    random = np.random.default_rng(0)
    hashes = np.zeros(len(dataset.target), np.uint64)
    for column in dataset.features.T:
        values = random.permutation(column) if shuffled else np.ascontiguousarray(column)
        hashes = hashes * np.uint64(1_000_003) ^ pd.util.hash_array(values)
    return pd.factorize(hashes)[0]


def _repeated_share(codes: np.ndarray, split: Split) -> float:
    trained = np.zeros(len(codes), dtype=bool)
    trained[codes[split.train]] = True
    return float(trained[codes[split.test]].mean())


def _advantage(neighbours: Neighbours, codes: np.ndarray) -> float:
    """Of a copy, over the nearest row that differs."""
    codes = codes[neighbours.rows]
    copied = np.flatnonzero(np.bincount(codes)[codes] > 1)
    rows = np.random.default_rng(0).permutation(copied)[: len(neighbours.probes)]
    distances, same = neighbours.distances_from(rows), codes[rows, None] == codes
    return neighbours.advantage(rows, nearest(distances, same), nearest(distances, ~same))
