"""How much of the difference between sampled Candidates goes with one of their settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_BANDS = 4


def influence(values: Sequence[Any], losses: np.ndarray) -> float:
    """The share of the variance of the losses' ranks that lies between the setting's values.

    Many numbers are put in bands. The share that chance would give is taken off (epsilon squared).
    """
    labels = [repr(value) for value in values]
    numbers = np.array([v if isinstance(v, int | float) else np.nan for v in values], float)
    known = np.flatnonzero(~np.isnan(numbers))
    if len(np.unique(numbers[known])) > _BANDS:
        bands = np.sort(numbers[known]).searchsorted(numbers[known]) * _BANDS // len(known)
        for index, band in zip(known, bands, strict=True):
            labels[index] = f"band {band}"
    groups = np.unique(labels, return_inverse=True)[1]
    ordered = np.sort(losses)
    ranks = (ordered.searchsorted(losses) + ordered.searchsorted(losses, "right")) / 2
    freedom = len(ranks) - groups.max() - 1
    if freedom < 1 or not ranks.var():
        return 0.0
    within = ranks - (np.bincount(groups, ranks) / np.bincount(groups))[groups]
    return max(0.0, float(1 - within @ within / freedom / ranks.var(ddof=1)))
