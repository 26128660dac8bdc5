"""Columns whose only values are in test rows, as when recording began late."""

from collections.abc import Sequence

import numpy as np

from runner._data.dataset import Dataset
from runner._data.splits import Split
from runner._notices import Notice
from runner._wording import quote


def unlearnable_columns(dataset: Dataset, splits: Sequence[Split]) -> list[Notice]:
    """A Notice of each column that is empty in every Split's training rows."""
    schema, trained = dataset.schema, np.zeros(len(dataset.target), dtype=bool)
    for split in splits:
        trained[split.train] = True
    gappy = (column.name for column in schema.inputs if column.had_missing and not trained.all())
    empty = [
        n for n in gappy if np.isnan(dataset.features[trained, schema.first_features[n]]).all()
    ]
    return [Notice("empty_in_training", quote(name), {"name": name}) for name in empty]
