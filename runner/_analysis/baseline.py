"""The trivial model: always the majority class, or the mean, of the training rows."""

from collections.abc import Sequence

import numpy as np

from runner._analysis.comparison import SIGNIFICANCE
from runner._analysis.metrics import score
from runner._analysis.predictions import Predictions
from runner._analysis.verdict import Entrant, StackedPredictions, Trial

_LEVEL_FOR_A_WINNER = 0.01  # the best of a sweep on pure noise often passes at 0.05
_FEW_SPLITS = 10


def baseline(trial: Trial, trains: Sequence[np.ndarray]) -> Entrant:
    values, probabilities = [], []
    for train, test in zip(trains, trial.tests, strict=True):
        known = trial.target[train]
        if trial.n_classes:
            shares = np.bincount(known, minlength=trial.n_classes) / len(known)
            values.append(np.broadcast_to(np.int16(shares.argmax()), len(test)))
            probabilities.append(np.broadcast_to(shares, (len(test), trial.n_classes)))
        else:
            values.append(np.broadcast_to(known.mean(), len(test)))
    return _scored(trial, values, probabilities or None)


def beats(trial: Trial, entrant: Entrant, trivial: Entrant) -> bool:
    """Whether the data shows the entrant to be better than the trivial model."""
    if np.isnan(trivial.scores).all():
        # A constant guess has no mcc, and may have no precision. The entrant's own guesses, dealt
        # to the rows at random, know as little.
        rng = np.random.default_rng(trial.seed)
        trivial = _scored(trial, [rng.permutation(values) for values in entrant.values], None)
    pair = [trivial, entrant]
    compared = trial.compare(np.array([e.scores for e in pair]), StackedPredictions(trial, pair))
    if compared.best == 0 or trial.method == "none":
        return compared.best == 1
    # On a few Splits, Student's heavy tail is allowance enough for the entrant's luck.
    level = SIGNIFICANCE if 1 < len(trial.tests) < _FEW_SPLITS else _LEVEL_FOR_A_WINNER
    return bool(compared.worse[0]) and not compared.p_value[0] >= level


def _scored(
    trial: Trial, values: list[np.ndarray], probabilities: list[np.ndarray] | None
) -> Entrant:
    scores = [
        score(
            trial.target[rows],
            Predictions(values[split][None], probabilities[split][None] if probabilities else None),
            n_classes=trial.n_classes,
            positive=trial.positive,
            only=trial.metric,
        )[trial.metric.name][0]
        for split, rows in enumerate(trial.tests)
    ]
    return Entrant(np.array(scores), values, probabilities, (-1,), True)
