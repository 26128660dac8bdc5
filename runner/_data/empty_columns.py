"""Columns whose only values are in test rows, as when recording began late."""

from collections.abc import Sequence

import numpy as np

from runner._data.dataset import Dataset
from runner._data.splits import Split
from runner._wording import abridge, list_setting, quote


def unlearnable_columns(dataset: Dataset, splits: Sequence[Split]) -> list[str]:
    """A warning, if some columns are empty in every Split's training rows."""
    schema, trained = dataset.schema, np.zeros(len(dataset.target), dtype=bool)
    for split in splits:
        trained[split.train] = True
    gappy = (column.name for column in schema.inputs if column.had_missing and not trained.all())
    empty = [
        n for n in gappy if np.isnan(dataset.features[trained, schema.first_features[n]]).all()
    ]
    if not empty:
        return []
    subject = f"{abridge(map(quote, empty))} {'are' if empty[1:] else 'is'}"
    return [
        f"{subject} empty in the training rows of every split, so no score covers what the saved "
        f"model learns there; to leave that out, add {list_setting('drop', empty)}."
    ]
