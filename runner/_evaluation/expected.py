"""The score that the saved model should get on new rows."""

import numpy as np

from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.intervals import Estimate, interval
from runner._evaluation.learning_curve import refit_gain
from runner._evaluation.selection_bias import Pick
from runner._evaluation.standings import mean_of_defined
from runner._predictions import Predictions

_MOST_POOLED = 200_000  # predictions; a Split with this many has no bias to speak of
_REACH_OF_LUCK = 2  # standard errors: a lead over the baseline fades out within about this many
_GAIN_DOUBT = 0.5  # the standard error of a refit's gain, as a share of it


def expected_score(
    design: TestDesign,
    entrant: ScoredCandidate,
    pick: Pick,
    *,
    error: float,
    influences: np.ndarray,
    trivial: float,
    adaptive: bool,
) -> Estimate:
    """The entrant's mean, less the luck of its `pick`, plus what the refit on all rows gains.

    `error` is the standard error of that mean, and `influences` are its units' on it. An
    `adaptive` search drew its Candidates near those that were lucky, which no resample undoes.
    """
    metric, units = design.metric, len(influences)
    sign = 1 if metric.higher_is_better else -1
    luck = max(0.0, -sign * pick.correction)
    tested = float(np.clip(_pooled(design, entrant) - sign * luck, *metric.bounds))
    # The rows' own variance is too small, as it ignores that they also trained the model. That
    # over Splits is too large, as a model fitted on all rows varies less than a Split's does.
    variance = np.nanmean([influences @ influences * units / max(units - 1, 1), error**2])
    doubt = np.sqrt(np.fmax(variance, pick.variance))
    if adaptive and doubt > 0 and (lead := sign * (tested - trivial)) > 0:
        tested -= sign * float(lead * np.exp(-((lead / doubt / _REACH_OF_LUCK) ** 2)))
    gain = refit_gain(design, entrant, tested, trivial)
    estimate, spread = tested + sign * gain, np.hypot(doubt, _GAIN_DOUBT * gain)
    low, high = interval(design, np.array(estimate), spread, units - 1 or np.nan, influences)
    return Estimate(estimate, float(low), float(high))


def _pooled(design: TestDesign, entrant: ScoredCandidate) -> float:
    """The mean score, without the bias that a ratio has on few rows.

    With two positives in a Split, average precision is several points too high. The Splits'
    predictions scored together have no such bias. The ROC area has none to begin with, and in time
    order each window is a question of its own.
    """
    mean = float(mean_of_defined(entrant.scores))
    count = _MOST_POOLED // max(map(len, design.tests))
    may_be_a_sum = design.metric.of_rows is not None
    if design.metric.name == "roc_auc" or design.scheme.unit == "time" or count < 2 or may_be_a_sum:
        return mean
    rows = np.concatenate(design.tests[:count])
    together = design.score(rows, Predictions.concatenate(entrant.answers[:count]))
    return mean + float(np.nan_to_num(together - mean_of_defined(entrant.scores[:count])))
