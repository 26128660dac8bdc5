"""The trivial model: always the majority class, or the mean, of the training rows."""

from collections.abc import Sequence

import numpy as np

from runner._analysis.metrics import score
from runner._analysis.predictions import Predictions
from runner._analysis.verdict import Entrant, Trial, stack_predictions


def baseline(trial: Trial, trains: Sequence[np.ndarray]) -> Entrant:
    scores, values, probabilities = [], [], []
    for train, test in zip(trains, trial.tests, strict=True):
        known = trial.target[train]
        if trial.n_classes:
            shares = np.bincount(known, minlength=trial.n_classes) / len(known)
            values.append(np.full(len(test), shares.argmax(), dtype="int16"))
            probabilities.append(np.tile(shares, (len(test), 1)))
        else:
            values.append(np.full(len(test), known.mean()))
        guess = Predictions(values[-1][None], probabilities[-1][None] if probabilities else None)
        found = score(trial.target[test], guess, n_classes=trial.n_classes, positive=trial.positive)
        scores.append(found[trial.metric.name][0])
        if not trial.metric.needs_probabilities:
            probabilities.clear()
    return Entrant(np.array(scores), values, probabilities or None, (-1,), True)


def beats(trial: Trial, entrant: Entrant, trivial: Entrant) -> bool:
    """Whether the data shows the entrant to be better than the trivial model."""
    if np.isnan(trivial.scores).all():  # precision, say, when it never predicts the class
        return True
    pair = [trivial, entrant]
    compared = trial.compare(np.array([e.scores for e in pair]), stack_predictions(trial, pair))
    return compared.best == 1 and (trial.method == "none" or bool(compared.worse[0]))
