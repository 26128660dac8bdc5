"""A tree or forest as a Predictor: the first trees of a larger forest, cut at a depth."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._models.arrays import pack, unpack
from runner._models.base import Predictor
from runner._models.tree_diagnostics import out_of_bag_curves, top_of_first_tree
from runner._predictions import Predictions

if TYPE_CHECKING:
    from algorithms._trees.fitted import Forest
    from runner._models.training import Training


@dataclass
class SharedForest:
    """The largest forest of a grid, with what is computed once for all its depths and sizes."""

    forest: Forest
    depths: list[int | None]
    sizes: list[int]
    # The out-of-bag curves, by depth and voting and then by size.
    curves: dict[tuple[int | None, str], dict[int, dict[str, Any]]] = field(default_factory=dict)

    @cached_property
    def importances(self) -> np.ndarray:
        """The importances, of shape (depths, sizes, features)."""
        return self.forest.importances_grid(self.depths, self.sizes)


@dataclass
class TreePredictor(Predictor):
    """The first `size` trees of a shared forest, cut at `depth`."""

    shared: SharedForest
    depth: int | None
    size: int
    voting: str
    seconds: float = 0.0

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        stacked, _ = predict_together([self], features, threads)
        return stacked[0]

    def to_bytes(self) -> bytes:
        forest = self.shared.forest
        selection = {"hard_voting": self.voting == "hard", "cut": [self.depth or 0, self.size]}
        is_cut = self.depth is not None and self.depth < forest.depth
        return pack(chain(forest.to_arrays(details=is_cut), selection.items()))

    @classmethod
    def from_bytes(cls, content: bytes) -> TreePredictor:
        """Return the predictor whose `to_bytes` gave this content."""
        from algorithms._trees.fitted import Forest

        arrays = unpack(content)
        voting = "hard" if arrays.pop("hard_voting") else "soft"
        depth, size = map(int, arrays.pop("cut", (0, 0)))  # 0 is all; 1.0.0 stored no `cut`
        forest = Forest.from_arrays(arrays)
        shared = SharedForest(forest, [depth or None], [size or forest.n_trees])
        return cls(shared, shared.depths[0], shared.sizes[0], voting)

    def effects(self) -> np.ndarray | None:
        shared = self.shared
        if not shared.forest.has_gains:
            return None
        cell = shared.depths.index(self.depth), shared.sizes.index(self.size)
        return shared.importances[cell][None]

    def contributions(self, features: Any, threads: int) -> np.ndarray | None:
        forest = self.shared.forest
        return forest.shapley_values(features, self.depth, self.size, self.voting, threads)

    def diagnostics(self, training: Training) -> dict[str, Any]:
        shared, key = self.shared, (self.depth, self.voting)
        tree = {"tree": top_of_first_tree(shared.forest, self.depth, training)}
        if not shared.forest.oob_shares.size:
            return tree
        if key not in shared.curves:
            shared.curves[key] = out_of_bag_curves(
                shared.forest, self.depth, shared.sizes, self.voting, training
            )
        return {**tree, **shared.curves[key][self.size]}


def predict_together(
    predictors: Sequence[TreePredictor],
    features: np.ndarray,
    threads: int,
    out_of_bag: bool = False,
) -> tuple[Predictions, Predictions | None]:
    """Return the stacked predictions of predictors that share a forest, and those out of bag.

    The second needs `out_of_bag`, the training rows as `features`, and a bootstrapped forest.
    """
    forest = predictors[0].shared.forest
    out_of_bag = out_of_bag and forest.oob_shares.size > 0
    n_grids = 2 if out_of_bag else 1
    outputs = np.empty((n_grids, len(predictors), len(features), forest.n_outputs))
    for voting, positions in _group_into_grids(predictors):
        depths = sorted_depths({predictors[position].depth for position in positions})
        sizes = sorted({predictors[position].size for position in positions})
        if out_of_bag:
            grids: Sequence[Any] = forest.predict_training_grid(
                features, depths, sizes, voting=voting, threads=threads
            )
        else:
            grids = [forest.predict_grid(features, depths, sizes, voting=voting, threads=threads)]
        for position in positions:
            predictor = predictors[position]
            cell = depths.index(predictor.depth), sizes.index(predictor.size)
            outputs[:, position] = [np.asarray(grid)[cell] for grid in grids]
    if forest.n_classes:
        predictions = Predictions.from_probabilities(outputs)
    else:
        predictions = Predictions(outputs[..., 0])
    return predictions[0], predictions[1] if out_of_bag else None


def _group_into_grids(predictors: Sequence[TreePredictor]) -> list[tuple[str, list[int]]]:
    """Return the voting and the predictors' positions for each pass through the forest.

    A pass computes every pair of its depths and sizes, so depths share one if their sizes agree.
    """
    by_depth: dict[tuple[str, int | None], list[int]] = defaultdict(list)
    for position, predictor in enumerate(predictors):
        by_depth[predictor.voting, predictor.depth].append(position)
    passes: dict[tuple[str, frozenset[int]], list[int]] = defaultdict(list)
    for (voting, _), positions in by_depth.items():
        sizes = frozenset(predictors[position].size for position in positions)
        passes[voting, sizes] += positions
    return [(voting, positions) for (voting, _), positions in passes.items()]


def sorted_depths(depths: Collection[int | None]) -> list[int | None]:
    """Return the depths in ascending order, with None (no limit) last."""
    return sorted(depths, key=lambda depth: depth or math.inf)
