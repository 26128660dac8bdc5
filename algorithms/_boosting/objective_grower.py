"""Boosting any Objective: numpy finds the derivatives, and the kernel grows one tree from them."""

import numpy as np

from algorithms._boosting.grower import Grower, Workspace, join
from algorithms._boosting.layout import STRIP, Trees
from algorithms._boosting.monotone import make_monotone
from algorithms._boosting.traversal import add_trees
from algorithms._kernels.jit import kernel


class ObjectiveGrower(Grower):
    """A Grower for a loss that the kernels do not have."""

    def __init__(self, workspace: Workspace, held_out: np.ndarray | None = None) -> None:
        super().__init__(workspace, held_out)
        target = workspace.target
        self._objective, self._n_rows = target.objective, len(target.weights)
        self._y = target.values[: self._n_rows]
        weight = self.rows.weight[: self._n_rows]
        self._weights = np.stack([weight.clip(min=0), -weight.clip(max=0)])  # training, validation

    def grow(self, n_rounds: int) -> tuple[Trees, np.ndarray]:
        trees, losses = [], np.empty((n_rounds, 2))
        raw = self.rows.scores[0, : self._n_rows]
        for number in range(n_rounds):
            trees.append(self._grow_tree(raw))
            by_row = self._objective.loss(self._y, raw.astype(np.float32))
            losses[number] = (self._weights * by_row).sum(axis=1)
        return join(trees), losses - self._least_losses

    def _grow_tree(self, raw: np.ndarray) -> Trees:
        # In double precision and then rounded, so that a processor's own exp changes no tree.
        gradients, hessians = self._objective.derivatives(self._y, raw)
        self.rows.residuals[0, : self._n_rows] = gradients
        self.rows.hessians[: self._n_rows] = hessians
        rules = self._workspace.rules
        if self._objective.is_smooth:
            return self._grow_under(rules, 1)[0]
        tree, _ = self._grow_under(rules._replace(learning_rate=0.0), 1)
        self._set_leaves_to_quantiles(tree)
        return tree

    def _set_leaves_to_quantiles(self, tree: Trees) -> None:
        """Without curvature there is no Newton step, so a leaf takes its residuals' quantile."""
        work, scores = self._workspace, self.rows.scores
        numbered, found = (
            tree._replace(values=np.arange(len(tree.values), dtype=float)),
            np.zeros_like(scores),
        )
        add_trees(numbered, 0, 1, work.table.columns, found, np.empty(STRIP, np.uint16))
        leaves = found[0, : self._n_rows].astype(np.intp)
        residuals = (self._y - scores[0, : self._n_rows]).astype(np.float32)
        wanted = np.bincount(leaves, self._weights[0], len(tree.values)) * self._objective.level
        fill_quantiles(
            residuals, np.argsort(residuals), leaves, self._weights[0], wanted, tree.values
        )
        tree.values[:] *= work.rules.learning_rate
        if work.rules.is_monotone:
            make_monotone(tree, 0, work.growth.directions, work.growth.bounds)
        scores[0, : self._n_rows] += tree.values[leaves]


@kernel
def fill_quantiles(
    values: np.ndarray,
    order: np.ndarray,
    leaves: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the value where each leaf's rows, in ascending `order`, reach its `wanted` weight."""
    for row in order:
        leaf = leaves[row]
        if wanted[leaf] > 0:
            out[leaf] = values[row]
        wanted[leaf] -= weights[row]
