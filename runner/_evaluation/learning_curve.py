"""What a model gains when it is fitted on all rows, and not on a Split's training rows.

Nothing is fitted to find out. The gain is the smaller of two guesses, each of which is too large
for some models:

- The loss keeps falling as the power of the number of rows that brought it from the baseline's
  to its present value. That suits a flexible model; the curve of a rigid one has levelled off.
- Half the gap between test and training loss is due to the sample, and shrinks as 1 / rows. That
  suits a rigid model; a flexible one has a large gap however much it has left to learn.
"""

import numpy as np

from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.intervals import loss


def refit_gain(design: TestDesign, entrant: ScoredCandidate, test: float, trivial: float) -> float:
    """How much better the score gets, from a Candidate's mean scores and the baseline's."""
    test_loss, train_loss, trivial_loss = loss(
        design, np.array([test, entrant.train_score, trivial])
    )
    if np.isnan(train_loss):
        train_loss = entrant.training_share * test_loss
    # Under time splits the later windows train on nearly all rows, and old rows may be stale.
    if design.scheme.unit == "time" or not 0 < test_loss < trivial_loss:
        return 0.0
    trained = 1 / (1 + design.test_train_ratio)  # the share of the rows
    power = np.log(trivial_loss / test_loss) / np.log(2 + trained * _rows_per_class(design))
    flexible = test_loss * (1 - trained**power)
    if np.isnan(train_loss):
        return float(flexible / 2)
    return float(np.clip((test_loss - train_loss) / 2 * (1 - trained), 0, flexible))


def _rows_per_class(design: TestDesign) -> float:
    """The rows, counted in the number that it takes to begin learning. A rare class decides it."""
    rows = len(design.target)
    if not design.n_classes:
        return rows / 2
    shares = np.bincount(design.target) / rows
    return float(rows * (1 - shares @ shares) / (design.n_classes - 1))
