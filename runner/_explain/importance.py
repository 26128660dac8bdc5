"""Permutation importance: how much worse the metric gets when a column's values are shuffled."""

from collections.abc import Callable, Sequence

import numpy as np

from runner._evaluation.contrasts import Shortfalls, shortfalls_by_rows
from runner._evaluation.design import TestDesign
from runner._predictions import Predictions

Change = tuple[Sequence[str], np.ndarray]  # some columns, and the rows whose values they are given
# A trained model's stacked predictions for a copy of some rows with each change.
Predict = Callable[[np.ndarray, Sequence[Change]], Predictions]


def permutation_importance(
    design: TestDesign, predictors: Sequence[Predict], shuffled: Sequence[Sequence[str]]
) -> Shortfalls:
    """The loss from shuffling each set of columns, which move together, among the test rows.

    `predictors` has a trained model for each of `design.tests`, and may repeat to shuffle again.
    """
    rng = np.random.default_rng(design.seed)
    stacks = [
        predict(rows, [(columns, rng.permutation(rows)) for columns in [[], *shuffled]])
        for predict, rows in zip(predictors, design.tests, strict=True)
    ]
    return shortfalls_by_rows(design, stacks)
