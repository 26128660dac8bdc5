"""What the report shows of a tree or forest, taken from the fit on the first Split."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from algorithms._trees.fitted import Forest
    from runner._models.training import Training

_DRAWN_DEPTH = 3
_LADDER = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000]


def drawn_tree(forest: Forest, depth: int | None, training: Training) -> dict[str, Any]:
    """The top of the first tree, in the user's column names and labels."""
    return _named(forest.outline(0, min(depth or _DRAWN_DEPTH, _DRAWN_DEPTH)), training)


def _named(node: dict[str, Any], training: Training) -> dict[str, Any]:
    if "feature" not in node:
        return node
    column = node["feature"]
    named = {
        **node,
        "feature": training.preprocessor.names[column],
        "left": _named(node["left"], training),
        "right": _named(node["right"], training),
    }
    if "categories" in node:
        labels = training.preprocessor.categories[column]
        named["categories"] = [labels[code] for code in node["categories"] if code < len(labels)]
    return named


def out_of_bag_curves(
    forest: Forest, depth: int | None, sizes: Sequence[int], voting: str, training: Training
) -> dict[int, dict[str, Any]]:
    """For each size: the error (share wrong, or rmse) as trees are added, and the rows left out."""
    counts = sorted({*sizes, *(step for step in _LADDER if step < sizes[-1])})
    _, left_out = forest.training_grid(
        training.features, [depth], counts, voting=voting, threads=training.threads
    )
    assert left_out is not None
    errors = {
        count: _error(predicted, training)
        for count, predicted in zip(counts, left_out[0], strict=True)
    }
    curves = {}
    for size in sizes:
        trees = [step for step in _LADDER if step < size] + [size]
        shares = forest.oob_shares[:size]
        curves[size] = {
            "out_of_bag": {
                "trees": trees,
                "error": [errors[count] for count in trees],
                "share": [float(shares[:count].mean()) for count in trees],
                "rows": len(training.target),
            }
        }
    return curves


def _error(predicted: np.ndarray, training: Training) -> float | None:
    voted = ~np.isnan(predicted[:, 0])
    if not voted.any():
        return None
    truth = training.target[voted]
    if training.schema.classes:
        return float(np.mean(predicted[voted].argmax(axis=1) != truth))
    return float(np.sqrt(np.mean((predicted[voted, 0] - truth) ** 2)))
