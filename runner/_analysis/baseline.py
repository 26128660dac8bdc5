"""The trivial model: always the majority class, or the mean, of the training rows."""

from collections.abc import Sequence

import numpy as np

from runner._analysis.comparison import SIGNIFICANCE
from runner._analysis.verdict import Entrant, TestDesign
from runner._predictions import Predictions

_LEVEL_FOR_A_WINNER = 0.01  # the best of a sweep on pure noise often passes at 0.05
_FEW_SPLITS = 10


def baseline(design: TestDesign, trains: Sequence[np.ndarray]) -> Entrant:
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


def beats(design: TestDesign, entrant: Entrant, trivial: Entrant) -> bool:
    """Whether the data shows the entrant to be better than the trivial model."""
    if np.isnan(trivial.scores).all():
        # A constant guess has no mcc, and may have no precision. The entrant's own guesses, dealt
        # to the rows at random, know as little.
        rng = np.random.default_rng(design.seed)
        dealt = [Predictions(rng.permutation(own.values)) for own in entrant.predictions]
        trivial = _scored(design, dealt)
    compared = design.compare([trivial, entrant])
    if compared.best == 0 or design.method == "none":
        return compared.best == 1
    # On a few Splits, Student's heavy tail is allowance enough for the entrant's luck.
    level = SIGNIFICANCE if 1 < len(design.tests) < _FEW_SPLITS else _LEVEL_FOR_A_WINNER
    return bool(compared.worse[0]) and not compared.p_value[0] >= level


def _scored(design: TestDesign, predictions: list[Predictions]) -> Entrant:
    return Entrant(design.scores(predictions), predictions, (-1,), True)
