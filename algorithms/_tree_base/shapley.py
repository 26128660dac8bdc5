"""Exact Shapley values of a tree (Lundberg and others 2020), in time linear in its nodes.

A row that lacks a feature goes down both sides of its splits, in proportion to their covers. Say
that z of the cover passes a path's conditions on one feature, and that o is 1 if the row does.
Then the feature's part of the leaf's value is the integral, over t from 0 to 1, of

    (o - z) * the product over the path's other features of (z * (1 - t) + o * t).

That is a polynomial, so a few Gauss-Legendre points give it exactly. The products are shared on
the way down the tree, and the sums over leaves on the way up (as in Yu and others 2022).
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from algorithms._kernels.jit import kernel

_ROWS = 64  # that go through the tree side by side


@dataclass(frozen=True)
class Branches:
    """A tree's nodes, the root first and each after its parent."""

    parents: np.ndarray  # the root is its own
    features: np.ndarray  # that the parent splits on
    covers: np.ndarray  # how much of the training data reaches the node
    values: np.ndarray  # (nodes, outputs), 0 except at leaves

    def add_shapley_values(self, follows: np.ndarray, out: np.ndarray) -> None:
        """Add to `out` (rows, outputs, features + 1), whose last entry is the base value.

        `follows` (nodes, rows) says whether a row meets the condition that leads to a node.
        """
        out[..., -1] += self.covers @ self.values / self.covers[0]
        if len(self.parents) == 1:
            return
        earlier, passing, depth = self._earlier_conditions()
        used, features = np.unique(self.features, return_inverse=True)
        points, weights = _quadrature(min(depth, len(used)) // 2 + 1)
        z, z_before = passing[:, None], passing[earlier, None]
        before = z_before * (1 - points) + points
        # By how many of these the row passes: the earlier conditions on the feature, and its own.
        now = np.stack([z * (1 - points), z * (1 - points) + points], axis=1)
        ratios = np.concatenate(
            [(z / z_before + 0 * points)[:, None], now / before[:, None]], axis=1
        )
        slopes = np.zeros_like(ratios)
        slopes[:, 1:] = np.stack([-z, 1 - z], axis=1) / now - ((1 - z_before) / before)[:, None]
        slopes *= weights
        products, sums = np.empty((2, len(z), len(points), _ROWS))
        passed = np.empty((len(z), _ROWS), np.uint8)
        for output, values in enumerate(self.values.T.copy()):
            found = np.zeros((len(used), follows.shape[1]))
            add_parts(
                self.parents,
                earlier,
                features,
                values,
                ratios,
                slopes,
                follows,
                (passed, products, sums),
                found,
            )
            out[:, output, used] += found.T

    def _earlier_conditions(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Each node's nearest ancestor with a condition on its feature (or the root), and its z."""
        earlier, ancestors, depth = np.zeros_like(self.parents), self.parents, 1
        shares = self.covers / self.covers[self.parents]
        passing = shares.copy()
        while ancestors.any():
            is_same = (self.features[ancestors] == self.features) & (ancestors > 0)
            passing[is_same] *= shares[ancestors[is_same]]
            earlier = np.where(is_same & (earlier == 0), ancestors, earlier)
            ancestors, depth = self.parents[ancestors], depth + 1
        return earlier, passing, depth


@cache
def _quadrature(n_points: int) -> tuple[np.ndarray, np.ndarray]:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


@kernel
def add_parts(
    parents: np.ndarray,
    earlier: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    ratios: np.ndarray,
    slopes: np.ndarray,
    follows: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """Add each feature's part of one output to `out` (features, rows)."""
    passed, products, sums = scratch
    n_nodes, n_points, _ = products.shape
    for first in range(0, out.shape[1], _ROWS):
        n_rows = min(_ROWS, out.shape[1] - first)
        for row in range(n_rows):
            passed[0, row] = 2
            for point in range(n_points):
                products[0, point, row] = 1.0
        for node in range(1, n_nodes):
            own, before, meets, value = (
                passed[node],
                passed[earlier[node]],
                follows[node, first:],
                values[node],
            )
            for row in range(n_rows):
                own[row] = (before[row] == 2) * (1 + meets[row])
            for point in range(n_points):
                above, product, total = (
                    products[parents[node], point],
                    products[node, point],
                    sums[node, point],
                )
                none, one, both = (
                    ratios[node, 0, point],
                    ratios[node, 1, point],
                    ratios[node, 2, point],
                )
                for row in range(n_rows):
                    ratio = both if own[row] == 2 else (one if own[row] == 1 else none)
                    product[row] = above[row] * ratio
                    total[row] = product[row] * value
        for node in range(n_nodes - 1, 0, -1):
            own, found = passed[node], out[features[node], first:]
            for point in range(n_points):
                total, above = sums[node, point], sums[parents[node], point]
                one, both = slopes[node, 1, point], slopes[node, 2, point]
                for row in range(n_rows):
                    found[row] += total[row] * (
                        both if own[row] == 2 else (one if own[row] == 1 else 0.0)
                    )
                for row in range(n_rows):
                    above[row] += total[row]
