"""The trivial model: always the majority class, or the mean, of the training rows."""

from collections.abc import Sequence

import numpy as np

from runner._evaluation.bootstrap import totals_of
from runner._evaluation.comparison import SIGNIFICANCE, compare
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._predictions import Predictions

_LEVEL_FOR_A_WINNER = 0.01  # the best of a sweep on pure noise often passes at 0.05
_LITTLE_FREEDOM = 9


def baseline(design: TestDesign, trains: Sequence[np.ndarray]) -> ScoredCandidate:
    predictions = []
    for train, test in zip(trains, design.tests, strict=True):
        known = design.target[train]
        if design.n_classes:
            priors = np.bincount(known, minlength=design.n_classes) / len(known)
            table = np.broadcast_to(priors, (len(test), design.n_classes))
            predictions.append(Predictions.from_probabilities(table))
        else:
            predictions.append(Predictions(np.broadcast_to(known.mean(), len(test))))
    return _scored(design, predictions)


def unskilled(
    design: TestDesign, entrant: ScoredCandidate, trivial: ScoredCandidate
) -> ScoredCandidate:
    """The trivial model if it has a score, and else a rival that knows as little.

    A constant guess has no mcc, and may have no precision. The entrant's own guesses, dealt to the
    rows at random, have both.
    """
    if not np.isnan(trivial.scores).all():
        return trivial
    rng = np.random.default_rng(design.seed)
    return _scored(design, [Predictions(rng.permutation(own.values)) for own in entrant.answers])


def beats(design: TestDesign, entrant: ScoredCandidate, trivial: ScoredCandidate) -> bool:
    """Whether the data shows the entrant to be better than the trivial model."""
    pair = [unskilled(design, entrant, trivial), entrant]
    totals = totals_of(design, pair, np.random.default_rng(design.seed))
    compared = compare(design, np.array([each.scores for each in pair]), totals.influences)
    if compared.best == 0 or design.method == "none":
        return compared.best == 1
    # On a few Splits, Student's heavy tail is allowance enough for the entrant's luck.
    level = SIGNIFICANCE if compared.freedom[1] < _LITTLE_FREEDOM else _LEVEL_FOR_A_WINNER
    return bool(compared.worse[0]) and not compared.p_value[0] >= level


def _scored(design: TestDesign, predictions: list[Predictions]) -> ScoredCandidate:
    return ScoredCandidate(design.scores(predictions), predictions, (-1,), True)
