"""The objective of logistic regression, and its derivatives.

Over m rows with weights s (1 unless rows or classes are weighted),

    J = sum(s * log-loss) / m + C / m * (l1_ratio * |coef|₁ + (1 - l1_ratio) / 2 * |coef|²)

The first term is the *loss*, which does not depend on C. `theta` is the flattened table of
(outputs, features + 1) parameters, each intercept last in its row. Two classes have one output,
the log-odds of class 1; more have one each. Scores are laid out (outputs, rows).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from algorithms._linear.penalty import Penalty

# Rows are taken in blocks of about this many cells. A block is then still in the cache when the
# gradient reads it a second time, and no temporary grows with the data.
BLOCK_CELLS = 1 << 18
SCORES_AT_ONCE = 1 << 23

LARGEST_EXPONENT = 700.0  # exp overflows at 709.8


class Point(NamedTuple):
    """The loss and its gradient at `theta`, without the penalty."""

    theta: np.ndarray
    loss: float
    gradient: np.ndarray


def probabilities(X: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """(rows, classes), without overflow at any margin."""
    return next(probabilities_of_each(X, coef[None], intercept[None]))


def probabilities_of_each(
    X: np.ndarray, coefs: np.ndarray, intercepts: np.ndarray
) -> Iterator[np.ndarray]:
    """Of a stack of models. Several share each pass over the rows, which is the costly part."""
    _, outputs, width = coefs.shape
    together = max(1, SCORES_AT_ONCE // max(outputs * X.shape[0], 1))
    for start in range(0, len(coefs), together):
        chosen = slice(start, start + together)
        scores = np.ascontiguousarray(coefs[chosen].reshape(-1, width) @ X.T)
        scores += intercepts[chosen].reshape(-1, 1)
        yield from map(_shares, scores.reshape(len(scores) // outputs, outputs, X.shape[0]))


def _shares(scores: np.ndarray) -> np.ndarray:
    if len(scores) > 1:
        with np.errstate(under="ignore"):
            return np.ascontiguousarray(_softmax(scores).T)
    odds = np.exp(scores[0].clip(-LARGEST_EXPONENT, LARGEST_EXPONENT, out=scores[0]), out=scores[0])
    total = 1 + odds
    both = np.empty((len(odds), 2))
    np.divide(1, total, out=both[:, 0])
    np.divide(odds, total, out=both[:, 1])
    return both


def _softmax(scores: np.ndarray) -> np.ndarray:
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=0)
    return scores


class Loss(ABC):
    """The loss on one training set."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, outputs: int, weights: np.ndarray | None
    ) -> None:
        self.X, self.y, self.rows = X, y, len(X)
        self.weights = weights
        self.shape = (outputs, X.shape[1] + 1)
        self.size = outputs * self.shape[1]
        self.penalised = np.ones(self.size)
        self.penalised.reshape(self.shape)[:, -1] = 0
        self.blocks = self._blocks(max(self.shape[1], 4 * outputs))

    def with_features(self, X: np.ndarray) -> "Loss":
        return make_loss(X, self.y, max(self.shape[0], 2), self.weights)

    def penalty(self, strength: float) -> np.ndarray:
        """The penalty's factor, C / m or 0, for each parameter."""
        return self.penalised * (strength / self.rows)

    def elastic_net(self, strength: float, l1_ratio: float) -> Penalty:
        whole = self.penalty(strength)
        return Penalty(whole * l1_ratio, whole * (1 - l1_ratio))

    def at(self, theta: np.ndarray) -> Point:
        total, gradient = self.sums(theta, self.blocks[0])
        for block in self.blocks[1:]:
            block_total, block_gradient = self.sums(theta, block)
            total += block_total
            gradient += block_gradient
        gradient /= self.rows
        return Point(theta, total / self.rows, gradient)

    def sums(self, theta: np.ndarray, rows: slice | np.ndarray) -> tuple[float, np.ndarray]:
        """The weighted log-loss and its gradient, summed over some rows."""
        X = self.X[rows]
        losses, residuals = self._losses_and_residuals(self._scores(theta, X), rows)
        if self.weights is not None:
            losses *= self.weights[rows]
            residuals *= self.weights[rows]
        gradient = np.empty(self.shape)
        gradient[:, :-1] = residuals @ X
        gradient[:, -1] = residuals.sum(axis=1)
        return float(losses.sum()), gradient.ravel()

    def hessian(self, theta: np.ndarray) -> np.ndarray:
        total = np.zeros((self.size, self.size))
        for block in self._blocks(self.size):
            X = self.X[block]
            total += self._hessian_sum(X, self._scores(theta, X), self._root_weights(block))
        return total / self.rows

    def margins(self, theta: np.ndarray) -> np.ndarray:
        """For each row, its own class's score less the highest of the others."""
        parts = [self._margins(self._scores(theta, self.X[rows]), rows) for rows in self.blocks]
        return np.concatenate(parts)

    def intercepts_only(self) -> np.ndarray:
        """The optimum under an infinite penalty."""
        log_sizes = np.log(np.bincount(self.y, self.weights))
        table = np.zeros(self.shape)
        table[:, -1] = np.diff(log_sizes) if len(table) == 1 else log_sizes - log_sizes.mean()
        return table.ravel()

    def _blocks(self, cells_per_row: int) -> list[slice]:
        size = max(BLOCK_CELLS // cells_per_row, 16 * self.shape[0])
        return [slice(start, start + size) for start in range(0, self.rows, size)]

    def _root_weights(self, rows: slice) -> np.ndarray:
        return np.ones(len(self.y[rows])) if self.weights is None else np.sqrt(self.weights[rows])

    def _scores(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        table = theta.reshape(self.shape)
        scores = table[:, :-1] @ X.T
        scores += table[:, -1:]
        return scores

    @abstractmethod
    def _losses_and_residuals(
        self, scores: np.ndarray, rows: slice | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-loss, and its derivative in each score. Overwrites `scores`."""

    @abstractmethod
    def _hessian_sum(
        self, X: np.ndarray, scores: np.ndarray, root_weights: np.ndarray
    ) -> np.ndarray: ...

    @abstractmethod
    def _margins(self, scores: np.ndarray, rows: slice) -> np.ndarray: ...


class BinaryLoss(Loss):
    """The log-loss of two classes, with one row of coefficients."""

    def __init__(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> None:
        super().__init__(X, y, 1, weights)
        self._against = 1.0 - 2.0 * y  # turns a score into the log-odds of the wrong class

    def _losses_and_residuals(
        self, scores: np.ndarray, rows: slice | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        against = self._against[rows]
        log_odds = scores[0] * against
        odds = np.exp(np.minimum(log_odds, LARGEST_EXPONENT))
        # Past the cap on the exponent the loss is the log-odds itself.
        losses = np.maximum(np.log1p(odds), log_odds)
        np.multiply(odds / (1 + odds), against, out=scores[0])
        return losses, scores

    def _hessian_sum(
        self, X: np.ndarray, scores: np.ndarray, root_weights: np.ndarray
    ) -> np.ndarray:
        half = np.minimum(0.5 * np.abs(scores[0]), LARGEST_EXPONENT)
        root = 0.5 / np.cosh(half)  # of p (1 - p)
        scaled = scaled_rows(X, root * root_weights)
        return scaled.T @ scaled

    def _margins(self, scores: np.ndarray, rows: slice) -> np.ndarray:
        return -scores[0] * self._against[rows]


class MultinomialLoss(Loss):
    """The log-loss of more classes, with a row of coefficients for each."""

    def hessian(self, theta: np.ndarray) -> np.ndarray:
        table = theta.reshape(self.shape)
        if table[:, :-1].any():
            return super().hessian(theta)
        # Where a fit starts, all rows have the same probabilities and the sum factorises.
        shares, gram = _softmax(table[:, -1].copy()), np.zeros((self.shape[1],) * 2)
        for block in self.blocks:
            rows = scaled_rows(self.X[block], self._root_weights(block))
            gram += rows.T @ rows
        return np.kron(np.diag(shares) - np.outer(shares, shares), gram / self.rows)

    def _losses_and_residuals(
        self, scores: np.ndarray, rows: slice | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        own = self._own_cells(rows)
        scores -= scores.max(axis=0)
        own_scores = scores.take(own)
        np.exp(scores, out=scores)
        totals = scores.sum(axis=0)
        scores *= 1 / totals
        scores.ravel()[own] -= 1
        return np.log(totals) - own_scores, scores

    def _hessian_sum(
        self, X: np.ndarray, scores: np.ndarray, root_weights: np.ndarray
    ) -> np.ndarray:
        """A row adds (diag(p) - p pᵀ) ⊗ x xᵀ."""
        outputs, width = self.shape
        rows = scaled_rows(X, root_weights)
        spread = (_softmax(scores)[:, None, :] * rows.T.copy()).reshape(self.size, -1)
        total = -(spread @ spread.T)
        same = np.arange(outputs)
        by_class = total.reshape(outputs, width, outputs, width)
        by_class[same, :, same, :] += (spread @ rows).reshape(outputs, width, width)
        return total

    def _margins(self, scores: np.ndarray, rows: slice) -> np.ndarray:
        own = self._own_cells(rows)
        own_scores = scores.take(own)
        scores.put(own, -np.inf)
        return own_scores - scores.max(axis=0)

    def _own_cells(self, rows: slice | np.ndarray) -> np.ndarray:
        y = self.y[rows]
        return y * len(y) + np.arange(len(y))


def make_loss(
    X: np.ndarray, y: np.ndarray, n_classes: int, weights: np.ndarray | None = None
) -> Loss:
    """Return the log-loss for this number of classes."""
    y = np.asarray(y, np.intp)
    if n_classes == 2:
        return BinaryLoss(X, y, weights)
    return MultinomialLoss(X, y, n_classes, weights)


def scaled_rows(X: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """X with the intercept's column of ones, each row times its factor."""
    scaled = np.empty((len(X), X.shape[1] + 1))
    np.multiply(X, factors[:, None], out=scaled[:, :-1])
    scaled[:, -1] = factors
    return scaled
