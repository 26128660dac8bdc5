"""A text as the score of a ridge regression on the TF-IDF of its tokens.

A training row's score comes from a fit without its fold, as a new row's does.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from runner._data.dataset import Inputs
from runner._data.encoders.base import Encoder, Learned, Output, TrainingRows
from runner._data.encoders.many_values import places_among
from runner._data.schema import Schema
from runner._data.versions import expect
from runner._records import Floats, Integers

_FEWEST_ROWS = 3  # a rarer token is not kept: it says little, and may be a person's name
_MOST_WEIGHTS = 200_000
_PENALTY = 0.5
_MOST_STEPS, _LEAST_GAIN = 25, 0.002


@dataclass(frozen=True, eq=False)
class TextScore(Encoder):
    """The ridge scores of one text column. `weights` has a row for each of the hashed `tokens`."""

    index: int
    column: str
    tokens: Integers
    idf: Floats
    weights: Floats
    suffixes: tuple[str, ...]

    @classmethod
    def fit(cls, training: TrainingRows) -> Iterator[Learned]:
        for index, feature in training.features("text"):
            learn = partial(
                _learn, training.dataset.texts[feature.column], training.values(index), training
            )
            tokens, idf, weights, out_of_fold = training.shared(("text", feature.column), learn)
            suffixes = tuple(training.signal_names)
            yield Learned(
                cls(index, feature.column, tokens, idf, weights.ravel(), suffixes), out_of_fold
            )

    def transform(self, inputs: Inputs) -> np.ndarray:
        codes = inputs.features[:, self.index]
        scores, present = np.zeros((len(codes), len(self.suffixes))), ~np.isnan(codes)
        if present.any():
            distinct, places = np.unique(codes[present].astype(np.intp), return_inverse=True)
            counts = inputs.texts[self.column][distinct]
            matrix = _tf_idf(counts, places_among(self.tokens, counts.indices), self.idf)
            scores[present] = (matrix @ self.weights.reshape(-1, len(self.suffixes)))[places]
        return scores

    def outputs(self, schema: Schema) -> list[Output]:
        expect(schema.features[self.index].kind == "text", "it does not match the schema")
        expect(
            len(self.weights) == len(self.tokens) * len(self.suffixes), "the weights are cut short"
        )
        return [Output(f"{self.column} (text score{s})", (self.column,)) for s in self.suffixes]


def _learn(texts: Any, codes: np.ndarray, training: TrainingRows) -> tuple[np.ndarray, ...]:
    """The tokens that are kept, their IDF and weights, and the training rows' scores."""
    is_blank = np.isnan(codes)
    counts = texts[np.nan_to_num(codes).astype(np.intp)]
    counts.data[np.repeat(is_blank, np.diff(counts.indptr))] = 0
    counts.eliminate_zeros()
    rows_with = np.bincount(counts.indices, minlength=1)
    tokens = np.flatnonzero(rows_with >= _FEWEST_ROWS)
    most = _MOST_WEIGHTS // training.signal.shape[1]
    tokens = np.sort(tokens[np.argsort(-rows_with[tokens], kind="stable")[:most]])
    idf = 1 + np.log(len(codes) / rows_with[tokens])
    places = np.full(len(rows_with), len(tokens), np.int32)
    places[tokens] = np.arange(len(tokens))
    weights, out_of_fold = _ridge(_tf_idf(counts, places[counts.indices], idf), training)
    return tokens, idf, weights, out_of_fold


def _tf_idf(counts: Any, places: np.ndarray, idf: np.ndarray) -> Any:
    """Rows of length 1 over the kept tokens. `places` has each count's column, or the width."""
    from scipy import sparse

    kept = places < len(idf)
    starts = np.append(0, kept.cumsum())[counts.indptr]
    values, rows = (
        counts.data[kept] * idf[places[kept]],
        np.repeat(np.arange(len(starts) - 1), np.diff(starts)),
    )
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return sparse.csr_matrix(
        (values.astype(np.float32), places[kept], starts), (len(starts) - 1, len(idf))
    )


def _ridge(matrix: Any, training: TrainingRows) -> tuple[np.ndarray, np.ndarray]:
    """The weights from all rows, and each row's score from the other folds.

    Conjugate gradients solve for all folds at once. They stop when the out-of-fold error no longer
    falls, which shrinks the weights as far as the data asks.
    """
    signal, (folds, row_weights) = training.signal, training.folds
    rows, outputs = signal.shape
    means = row_weights.T @ signal / np.maximum(row_weights.sum(axis=0), 1e-12)[:, None]
    targets = (signal[:, None] - means).reshape(rows, -1).astype(np.float32)
    row_weights = np.repeat(row_weights, outputs, axis=1).astype(np.float32)
    own = np.arange(rows)[:, None], folds[:, None] * outputs + np.arange(outputs)
    residual = matrix.T @ (row_weights * targets)
    direction, weights = residual.copy(), np.zeros_like(residual)
    scores, size = np.zeros_like(targets), np.einsum("ij,ij->j", residual, residual)
    best, least_error = (weights[:, -outputs:], scores[own]), np.inf
    for _ in range(_MOST_STEPS):
        moved = matrix @ direction
        curved = matrix.T @ (row_weights * moved) + _PENALTY * direction
        step = size / np.maximum(np.einsum("ij,ij->j", direction, curved), 1e-30)
        weights, scores = weights + step * direction, scores + step * moved
        error = np.square(targets[own] - scores[own]).sum()
        if error < least_error:
            best = weights[:, -outputs:], scores[own]
        if error > (1 - _LEAST_GAIN) * least_error:
            break
        residual -= step * curved
        least_error, before, size = error, size, np.einsum("ij,ij->j", residual, residual)
        direction = residual + size / np.maximum(before, 1e-30) * direction
    return best[0].astype(float), best[1].astype(float)
