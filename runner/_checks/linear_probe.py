"""A ridge regression on the sampled rows: a quick stand-in for what the columns can explain."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from runner._checks.neighbours import Neighbours

_MOST_CLASSES = 10
_MANY_LABELS = 12


def probe_signal(neighbours: Neighbours) -> np.ndarray:
    """The target as centred (rows, outputs): its ranks, or an indicator for each common class."""
    target = neighbours.target
    if neighbours.dataset.schema.classes:
        common = np.argsort(-np.bincount(target), kind="stable")[:_MOST_CLASSES]
        signal = (target[:, None] == common).astype(float)
    else:
        signal = target[:, None] / len(target)
    return signal - signal.mean(axis=0)


def residuals(neighbours: Neighbours, without: Collection[str]) -> np.ndarray:
    """What the columns other than these leave of `probe_signal`, as if each row were left out."""
    signal, features = probe_signal(neighbours), neighbours.dataset.schema.features
    blocks = [np.ones((len(signal), 1))]
    for column, part in neighbours.parts:
        if column not in without and part.shape[1] < _MANY_LABELS:
            blocks += [part, np.abs(part)] if part.shape[1] == 1 else [part]
    for feature, values in zip(features, neighbours.features.T, strict=True):
        if len(feature.categories) >= _MANY_LABELS and feature.column not in without:
            blocks.append(_mean_of_the_others(values, signal) / (signal.std() or 1))
    design = np.hstack(blocks, dtype=float)
    inverse = np.linalg.inv(design.T @ design + np.eye(design.shape[1]))
    projected = design @ inverse
    leverage = np.einsum("rc,rc->r", projected, design)
    return (signal - projected @ (design.T @ signal)) / np.maximum(1 - leverage, 0.05)[:, None]


def _mean_of_the_others(labels: np.ndarray, signal: np.ndarray) -> np.ndarray:
    codes = pd.factorize(labels, use_na_sentinel=False)[0]
    sums = np.column_stack([np.bincount(codes, output)[codes] for output in signal.T])
    return (sums - signal) / np.bincount(codes)[codes, None]
