"""A nearest-neighbour stand-in for any flexible model, which the checks can question for free.

A *probe* is a row whose target is guessed from one other row. The *miss* of a guess is scaled so
that a row taken at random misses by 1 on average. If a related row misses by much less than the
nearest unrelated one, splits that part related rows flatter the scores.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._data.sampling import sampled_rows

_PROBES = 400
_MOST_FEATURES = 200
_CATEGORY_WIDTH = 12  # more labels than this get random directions, which are nearly as far apart
_CERTAINTY = 3.5  # standard errors, since every table is asked several questions


class Neighbours:
    """Distances between rows. Arrays are over the sampled `rows`, among which are the `probes`."""

    def __init__(self, dataset: Dataset, rows: np.ndarray | None = None) -> None:
        self.dataset = dataset
        self.rows = sampled_rows(len(dataset.target)) if rows is None else rows
        self.probes = np.random.default_rng(0).permutation(len(self.rows))[:_PROBES]
        self.features = dataset.features[self.rows]
        target = dataset.target[self.rows]
        if dataset.schema.classes:
            shares = np.bincount(target) / len(target)
            self.target, self._by_chance = target, 1 - shares @ shares
        else:
            self.target = pd.Series(target).rank().to_numpy()  # so that an outlier cannot decide
            self._by_chance = 2 * self.target.var()

    def misses(self, places: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The miss of guessing each place's target from the other's."""
        steps = self.target[places] - self.target[others]
        return (steps != 0 if self.dataset.schema.classes else steps**2) / (self._by_chance or 1)

    def advantage(self, places: np.ndarray, related: np.ndarray, unrelated: np.ndarray) -> float:
        """How much less the related rows miss by; 0 if that may be chance."""
        gains = self.misses(places, unrelated) - self.misses(places, related)
        certain = len(gains) > 1 and gains.mean() > _CERTAINTY * gains.std() / len(gains) ** 0.5
        return float(gains.mean()) if certain else 0.0

    @cached_property
    def distances(self) -> np.ndarray:
        """Squared, (probes, rows), and infinite from a row to itself."""
        return self.distances_from(self.probes)

    def distances_from(
        self,
        places: np.ndarray,
        *,
        without: str | None = None,
        shuffled: bool = False,
        sharpened: bool = False,
    ) -> np.ndarray:
        """`without` names an input column, and `shuffled` deals each column out on its own.

        `sharpened` weighs a column by how well nearest rows agree in it, so that what varies
        between near copies does not hide them.
        """
        rng = np.random.default_rng(0)
        orders: dict[str, Any] = defaultdict(
            lambda: rng.permutation(len(self.rows)) if shuffled else slice(None)
        )
        parts = [part[orders[column]] for column, part in self.parts if column != without]
        return squared_distances(self.points(parts, places if sharpened else None), places)

    def points(self, parts: Sequence[np.ndarray], sharpened_at: np.ndarray | None) -> np.ndarray:
        """The rows' coordinates, weighted by how well the neighbours of some rows agree in each."""
        points = np.hstack([np.zeros((len(self.rows), 1)), *parts], dtype=np.float32)
        if sharpened_at is None:
            return points
        for _ in range(2):
            closest = squared_distances(points, sharpened_at).argmin(axis=1)
            scatter = [
                ((part[sharpened_at] - part[closest]) ** 2).sum(axis=1).mean() for part in parts
            ]
            weights = (np.array(scatter) + np.median(scatter or [0]) / 4 + 1e-3) ** -1
            points = np.hstack([points[:, :1], *map(np.multiply, parts, weights)], dtype=np.float32)
        return points

    @cached_property
    def parts(self) -> list[tuple[str, np.ndarray]]:
        """Each feature's input column and coordinates."""
        rng, features = np.random.default_rng(0), self.dataset.schema.features
        parts = []
        for position in rng.permutation(len(features))[:_MOST_FEATURES]:
            feature, values = features[position], self.features[:, position]
            labels = (
                int(np.nanmax(values, initial=0)) + 1
                if feature.kind == "text"
                else len(feature.categories)
            )
            part = _directions(values, labels, rng) if labels else _standardized(values)
            parts.append((feature.column, part.astype(np.float32)))
        return parts


def nearest(distances: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """For each probe, the place of the nearest allowed row."""
    return np.where(allowed, distances, np.inf).argmin(axis=1)


def squared_distances(points: np.ndarray, places: np.ndarray) -> np.ndarray:
    """From the rows at these places to every row, and infinite from a row to itself."""
    squares = np.einsum("rf,rf->r", points, points)
    distances = points[places] @ (-2 * points.T)
    distances += squares
    distances += squares[places, None]
    distances[np.arange(len(places)), places] = np.inf
    # Less than this is rounding. Equal distances are then settled by lot, not by file order.
    np.maximum(distances, 1e-5 * squares.mean() + 1e-20, out=distances)
    distances *= 1 + 1e-3 * np.random.default_rng(0).random(len(points), np.float32)
    return distances


def _standardized(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    if not known.size or known.min() == known.max():
        return np.zeros((len(values), 0))
    size = np.abs(known).max()
    scores = (values / size - (known / size).mean()) / (known / size).std()
    return np.nan_to_num(scores).clip(-4, 4)[:, None]


def _directions(codes: np.ndarray, labels: int, rng: np.random.Generator) -> np.ndarray:
    """Two labels lie as far apart as two standardized numbers do on average."""
    if labels < _CATEGORY_WIDTH:
        directions = np.eye(labels + 1)
    else:
        directions = rng.normal(size=(labels + 1, _CATEGORY_WIDTH)) / _CATEGORY_WIDTH**0.5
    return directions[np.nan_to_num(codes, nan=labels).astype(np.intp)]
