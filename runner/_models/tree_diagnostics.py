"""What the report shows of a tree or forest, taken from the fit on the first Split."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from algorithms._trees.fitted import Forest
    from runner._models.training import Training

_DRAWN_DEPTH = 3
_CURVE_SIZES = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000]


def top_of_first_tree(forest: Forest, depth: int | None, training: Training) -> dict[str, Any]:
    """Return the first levels of the first tree, in the user's column names and labels."""
    root = forest.export_tree(0, min(depth or _DRAWN_DEPTH, _DRAWN_DEPTH))
    return _with_names(root, training)


def _with_names(node: dict[str, Any], training: Training) -> dict[str, Any]:
    if "feature" not in node:
        return node
    column = node["feature"]
    named = {
        **node,
        "feature": training.preprocessor.names[column],
        "left": _with_names(node["left"], training),
        "right": _with_names(node["right"], training),
    }
    if "categories" in node:
        labels = training.preprocessor.categories[column]
        named["categories"] = [labels[code] for code in node["categories"] if code < len(labels)]
    return named


def out_of_bag_curves(
    forest: Forest, depth: int | None, sizes: Sequence[int], voting: str, training: Training
) -> dict[int, dict[str, Any]]:
    """Return, for each size, the out-of-bag error and share of rows as trees are added."""
    counts = sorted({*sizes, *(n_trees for n_trees in _CURVE_SIZES if n_trees < sizes[-1])})
    _, out_of_bag = forest.predict_training_grid(
        training.features, [depth], counts, voting=voting, threads=training.threads
    )
    assert out_of_bag is not None
    errors = {
        count: _error(predicted, training)
        for count, predicted in zip(counts, out_of_bag[0], strict=True)
    }
    curves = {}
    for size in sizes:
        trees = [n_trees for n_trees in _CURVE_SIZES if n_trees < size] + [size]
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
    """Return the error rate or rmse of the rows that have a prediction; None if none has."""
    has_vote = ~np.isnan(predicted[:, 0])
    if not has_vote.any():
        return None
    y_true = training.target[has_vote]
    if training.schema.classes:
        return float(np.mean(predicted[has_vote].argmax(axis=1) != y_true))
    return float(np.sqrt(np.mean((predicted[has_vote, 0] - y_true) ** 2)))
