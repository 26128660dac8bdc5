"""A tree or forest as a Predictor: the first trees of a grown forest, cut at a depth."""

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
from runner._models.tree_diagnostics import drawn_tree, out_of_bag_curves
from runner._predictions import Predictions

if TYPE_CHECKING:
    from algorithms._trees.fitted import Forest
    from runner._models.training import Training


@dataclass
class GrownForest:
    """A forest, with what is worked out once for all the depths and sizes that it serves."""

    forest: Forest
    depths: list[int | None]
    sizes: list[int]
    curves: dict[tuple[int | None, str], dict[int, dict[str, Any]]] = field(default_factory=dict)

    @cached_property
    def importances(self) -> np.ndarray:
        return self.forest.importances_grid(self.depths, self.sizes)


@dataclass
class TreePredictor(Predictor):
    grown: GrownForest
    depth: int | None
    size: int
    voting: str
    seconds: float = 0.0

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        return predict_cuts([self], features, threads)[0][0]

    def to_bytes(self) -> bytes:
        forest = self.grown.forest
        own = {"hard_voting": self.voting == "hard", "cut": [self.depth or 0, self.size]}
        is_cut = self.depth is not None and self.depth < forest.depth
        return pack(chain(forest.to_arrays(details=is_cut), own.items()))

    @classmethod
    def from_bytes(cls, content: bytes) -> TreePredictor:
        from algorithms._trees.fitted import Forest

        arrays = unpack(content)
        voting = "hard" if arrays.pop("hard_voting") else "soft"
        depth, size = map(int, arrays.pop("cut", (0, 0)))
        forest = Forest.from_arrays(arrays)
        grown = GrownForest(forest, [depth or None], [size or forest.n_trees])
        return cls(grown, grown.depths[0], grown.sizes[0], voting)

    def effects(self) -> np.ndarray | None:
        grown = self.grown
        if not grown.forest.has_gains:
            return None
        return grown.importances[grown.depths.index(self.depth), grown.sizes.index(self.size)][None]

    def diagnostics(self, training: Training) -> dict[str, Any]:
        grown, key = self.grown, (self.depth, self.voting)
        tree = {"tree": drawn_tree(grown.forest, self.depth, training)}
        if not grown.forest.oob_shares.size:
            return tree
        if key not in grown.curves:
            grown.curves[key] = out_of_bag_curves(
                grown.forest, self.depth, grown.sizes, self.voting, training
            )
        return {**tree, **grown.curves[key][self.size]}


def predict_cuts(
    cuts: Sequence[TreePredictor], features: np.ndarray, threads: int, out_of_bag: bool = False
) -> tuple[Predictions, Predictions | None]:
    """The stacked predictions of cuts of one forest and, of its training rows, those out of bag."""
    forest = cuts[0].grown.forest
    out_of_bag &= forest.oob_shares.size > 0
    means = np.empty((1 + out_of_bag, len(cuts), len(features), forest.n_outputs))
    for voting, positions in _rectangles(cuts):
        depths = ascending({cuts[position].depth for position in positions})
        sizes = sorted({cuts[position].size for position in positions})
        how: dict[str, Any] = {"voting": voting, "threads": threads}
        grids: Sequence[Any] = (
            forest.training_grid(features, depths, sizes, **how)
            if out_of_bag
            else [forest.predict_grid(features, depths, sizes, **how)]
        )
        for position in positions:
            cell = depths.index(cuts[position].depth), sizes.index(cuts[position].size)
            means[:, position] = [grid[cell] for grid in grids]
    both = Predictions.from_probabilities(means) if forest.n_classes else Predictions(means[..., 0])
    return both[0], both[1] if out_of_bag else None


def _rectangles(cuts: Sequence[TreePredictor]) -> list[tuple[str, list[int]]]:
    """Positions that one pass serves: depths that are wanted at the same sizes go together."""
    by_depth: dict[tuple[str, int | None], list[int]] = defaultdict(list)
    for position, cut in enumerate(cuts):
        by_depth[cut.voting, cut.depth].append(position)
    passes: dict[tuple[str, frozenset[int]], list[int]] = defaultdict(list)
    for (voting, _), positions in by_depth.items():
        passes[voting, frozenset(cuts[position].size for position in positions)] += positions
    return [(voting, positions) for (voting, _), positions in passes.items()]


def ascending(depths: Collection[int | None]) -> list[int | None]:
    return sorted(depths, key=lambda depth: depth or math.inf)
