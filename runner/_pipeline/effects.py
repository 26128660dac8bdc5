"""One Candidate's coefficients or importances, summed up over its Splits."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from runner._execution.job import Result


def effects_over_splits(
    results: Sequence[Result], classes: Sequence[str], are_slopes: bool
) -> pd.DataFrame:
    """What `Tables.effects` holds. Splits may differ in columns, as rare categories come and go."""
    places: dict[str, int] = defaultdict(lambda: len(places))
    by_split = [[places[column] for column in result.columns] for result in results]
    assert results[0].effects is not None
    height = len(results[0].effects)
    stacked = np.full((len(results), height, len(places)), np.nan)
    gains = np.ones((len(results), 1, len(places)))
    for split, (result, columns) in enumerate(zip(results, by_split, strict=True)):
        stacked[split][:, columns], gains[split][:, columns] = result.effects, result.gains
    over_splits = pd.DataFrame(stacked.reshape(len(results), -1))
    effects = pd.DataFrame(
        {
            "column": list(places) * height,
            "class": np.repeat(classes if height > 1 else [""], len(places)),
            "mean": over_splits.mean(),
            "std": over_splits.std(),
            "low": over_splits.min(),
            "high": over_splits.max(),
        }
    )
    if not are_slopes:
        return effects
    had, used = (mask.any(axis=1).sum(axis=0) for mask in (~np.isnan(stacked), abs(stacked) > 0))
    return effects.assign(
        per_unit=pd.DataFrame((stacked * gains).reshape(len(results), -1)).mean(),
        splits=np.tile(had, height),
        splits_at_zero=np.tile(had - used, height),
    )
