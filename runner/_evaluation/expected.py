"""The score that the saved model should get on new rows. Nothing is fitted to find it.

It is the test score, less the selection bias of having been picked, plus the gain from more rows.
The bias is found by the bootstrap (Tsamardinos, Greasidou and Borboudakis 2018): pick on a
resample of the rows, score the pick on the rows left out, and repeat.
"""

from dataclasses import dataclass

import numpy as np

from runner._evaluation.bootstrap import UnitTotals
from runner._evaluation.comparison import mean_of_defined
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.intervals import Estimate, loss, score_interval
from runner._predictions import Predictions

_MOST_POOLED = 200_000  # predictions; a Split with this many has no bias to speak of
_FADING_ERRORS = 2  # standard errors: a lead over the baseline fades out within about this many
_GAIN_ERROR = 0.5  # the standard error of a refit's gain, as a share of it


@dataclass(frozen=True)
class SelectionBias:
    """What to add to the picked Candidate's mean, and how that sum strays from draw to draw."""

    correction: float
    deviations: np.ndarray

    @property
    def variance(self) -> float:
        """The variance of the corrected score."""
        return float(mean_of_defined(self.deviations**2))


class Resamples:
    """The Candidates' scores on the units `drawn` and `left_out`, each (resamples, candidates)."""

    def __init__(self, totals: UnitTotals, rng: np.random.Generator) -> None:
        counts = totals.draw(rng)
        self.units = counts.shape[1]
        self.drawn = totals.scores(counts)
        self.left_out = totals.scores((counts == 0).astype(float))

    def selection_bias(self, picks: np.ndarray, picked: int) -> SelectionBias:
        """The bias of the rule that chose `picked` on all units, and `picks` on each resample."""
        held_out = self.left_out[np.arange(len(picks)), picks]
        # The left-out scores of `picked` average to its mean. Measuring against them cancels the
        # noise of the draws, so a Candidate that is always picked keeps exactly its score.
        correction = float(mean_of_defined(held_out - self.left_out[:, picked]))
        # They rest on about a third of the units, and so vary more than a score on them all.
        share = (1 - 1 / self.units) ** self.units
        return SelectionBias(
            correction, (held_out - mean_of_defined(held_out)) * np.sqrt(share / (1 - share))
        )


def expected_score(
    design: TestDesign,
    candidate: ScoredCandidate,
    bias: SelectionBias,
    *,
    standard_error: float,
    influences: np.ndarray,
    trivial: float,
    adaptive: bool,
) -> Estimate:
    """The Candidate's mean, less its selection `bias`, plus what the refit on all rows gains.

    `standard_error` and `influences` are those of that mean, and `trivial` is the baseline's. An
    `adaptive` search drew Candidates near those that led by chance, which no resample undoes.
    """
    metric, units = design.metric, len(influences)
    if units < 2:
        return Estimate(np.nan, np.nan, np.nan)
    sign = 1 if metric.higher_is_better else -1
    optimism = max(0.0, -sign * bias.correction)
    tested = float(np.clip(_pooled(design, candidate) - sign * optimism, *metric.bounds))
    # The variance over rows is too small, as it ignores that they also trained the model. That
    # over Splits is too large, as a model fitted on all rows varies less than a Split's does.
    variances = np.array([influences @ influences * units / (units - 1), standard_error**2])
    variance = np.nan if np.isnan(variances).all() else np.nanmean(variances)
    tested_error = np.sqrt(np.fmax(variance, bias.variance))
    if adaptive and tested_error > 0 and (lead := sign * (tested - trivial)) > 0:
        tested -= sign * float(lead * np.exp(-((lead / tested_error / _FADING_ERRORS) ** 2)))
    if design.scheme.unit == "time":  # the promise is for one more window, not the mean of many
        tested_error *= np.sqrt(1 + units)
    gain = _refit_gain(design, candidate, tested, trivial)
    estimate, total_error = tested + sign * gain, np.hypot(tested_error, _GAIN_ERROR * gain)
    low, high = score_interval(design, np.array(estimate), total_error, units - 1, influences)
    return Estimate(estimate, float(low), float(high))


def _pooled(design: TestDesign, candidate: ScoredCandidate) -> float:
    """The mean score, without the bias that a ratio has on few rows.

    With two positives in a Split, average precision is several points too high. The Splits'
    predictions scored together have no such bias. The ROC area has none to begin with, and in time
    order each window is a separate question.
    """
    mean = float(mean_of_defined(candidate.scores))
    count = _MOST_POOLED // max(map(len, design.tests))
    if not design.metric.pools_splits or design.scheme.unit == "time" or count < 2:
        return mean
    rows = np.concatenate(design.tests[:count])
    together = design.score(rows, Predictions.concatenate(candidate.answers[:count]))
    return mean + float(np.nan_to_num(together - mean_of_defined(candidate.scores[:count])))


def _refit_gain(
    design: TestDesign, candidate: ScoredCandidate, test: float, trivial: float
) -> float:
    """How much better the score gets from a fit on all rows, and not a Split's training rows.

    The gain is the smaller of two guesses, each of which is too large for some models:

    - The loss keeps falling as the power of the number of rows that brought it from the baseline's
      to its present value. That suits a flexible model; the curve of a rigid one has levelled off.
    - Half the gap between test and training loss is due to the sample, and shrinks as 1 / rows.
      That suits a rigid model; a flexible one has a large gap however much it has left to learn.
    """
    test_loss, train_loss, trivial_loss = loss(
        design, np.array([test, candidate.train_score, trivial])
    )
    if np.isnan(train_loss):
        train_loss = candidate.training_share * test_loss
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
