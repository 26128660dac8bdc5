"""Which Candidates the data can tell from the best one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from runner._analysis.bootstrap import central_interval, unit_totals
from runner._analysis.metrics import Metric
from runner._analysis.standings import ROUNDING, contenders, leader, mean_of_defined
from runner._predictions import Predictions

SIGNIFICANCE = 0.05

# More Splits are worth their time if endless ones would take this share off the intervals.
MATERIAL_NARROWING = 0.15


@dataclass(frozen=True)
class Comparison:
    """The arrays are by Candidate, and NaN where there are too few scores to tell.

    `low` and `high` bound a 95% interval for `mean`. `p_value` is one-sided against the best and
    multiplied by the number of such tests. A Candidate whose metric is mostly undefined, where
    others have a score, is `worse` whatever its `p_value`.
    """

    best: int
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    worse: np.ndarray
    more_splits_help: bool


def compare(
    scores: np.ndarray,
    *,
    higher_is_better: bool,
    test_train_ratio: float,
    groups: float = np.inf,
    step: float = 0.0,
) -> Comparison:
    """Paired t-tests on (candidates, splits) scores, with Nadeau and Bengio's variance.

    `groups` is their number, where Splits keep groups whole. `step` is what one test row is worth
    to a score that counts rows.
    """
    scores = np.where(np.isfinite(scores), scores, np.nan)
    best = leader(scores, higher_is_better)
    mean, error, freedom = corrected_mean(scores, test_train_ratio, step)
    reach = stdtrit(_capped(freedom, groups), 0.975) * error
    shortfalls = scores[best] - scores if higher_is_better else scores - scores[best]
    shortfall, paired_error, paired_freedom = corrected_mean(shortfalls, test_train_ratio, step)
    tails = _upper_tail(shortfall, paired_error, _capped(paired_freedom, groups), size=mean[best])
    p_value, worse = _judge(tails, best, scores)
    more_help = _more_splits_help(freedom[best], test_train_ratio, groups)
    return Comparison(best, mean, mean - reach, mean + reach, p_value, worse, more_help)


def compare_on_rows(
    metric: Metric,
    truth: np.ndarray,
    scores: np.ndarray,
    predictions: Predictions,
    *,
    n_classes: int,
    positive: int | None,
    seed: int,
) -> Comparison:
    """The comparison of (candidates, 1) scores, by a paired bootstrap over the test rows."""
    rng, rows = np.random.default_rng(seed), np.arange(len(truth))
    totals = unit_totals(
        metric, truth, [rows], scores, [predictions],
        n_classes=n_classes, positive=positive, groups=None, rng=rng,
    )  # fmt: skip
    best, mean = leader(scores, metric.higher_is_better), mean_of_defined(scores)
    low, high, error = np.full((3, len(mean)), np.nan)
    scored = np.isfinite(mean)
    if scored.any() and len(rows) > 1:
        resampled = totals.scores(totals.draw(rng), slice(None))
        low[scored], high[scored] = central_interval(metric, resampled[:, scored])
        error = (resampled - resampled[:, [best]]).std(axis=0, ddof=1)
    # The tail comes from the bootstrap's standard error, because a count of resamples could not
    # resolve 0.05 / (k - 1) among hundreds of Candidates.
    tails = _upper_tail(np.abs(mean[best] - mean), error, len(rows) - 1, size=mean[best])
    p_value, worse = _judge(tails, best, scores)
    return Comparison(best, mean, low, high, p_value, worse, more_splits_help=True)


def corrected_mean(
    scores: np.ndarray, test_train_ratio: float, step: float = 0.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean over Splits (the last axis), its standard error and its degrees of freedom.

    Splits share rows, so the variance of their mean is not s² / n but s² (1 / n + test / train).
    """
    splits = np.isfinite(scores).sum(axis=-1)
    freedom = np.where(splits > 1, splits - 1, np.nan)
    mean = mean_of_defined(scores)
    variance = np.nansum((scores - mean[..., None]) ** 2, axis=-1) / freedom
    # Counts on a few Splits often coincide, which is no proof that they never vary.
    variance = np.maximum(variance, step**2 / 12)
    return mean, np.sqrt(variance * (1 / (freedom + 1) + test_train_ratio)), freedom


def _capped(freedom: np.ndarray | float, groups: float) -> np.ndarray | float:
    """A variance is uncertain for want of groups as well as of Splits, and the two doubts add."""
    return 1 / (1 / freedom + 1 / (groups - 1))


def _upper_tail(
    shortfall: np.ndarray, error: np.ndarray, freedom: np.ndarray | float, size: float
) -> np.ndarray:
    """One-sided p. A shortfall that never varies is certain, unless it is only rounding."""
    with np.errstate(divide="ignore", invalid="ignore"):
        tails = stdtr(freedom, -shortfall / error)
    return np.where(np.abs(shortfall) + error <= ROUNDING * abs(size), 1.0, tails)


def _judge(tails: np.ndarray, best: int, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bonferroni's adjustment, over the Candidates that could be tested."""
    tails[best] = np.nan
    p_value = np.minimum(tails * np.isfinite(tails).sum(), 1.0)
    may_win = contenders(scores)
    return p_value, (p_value < SIGNIFICANCE) | (~may_win & may_win.any())


def _more_splits_help(freedom: float, test_train_ratio: float, groups: float) -> bool:
    if np.isnan(freedom):
        return True
    width = stdtrit(_capped(freedom, groups), 0.975) * np.sqrt(1 / (freedom + 1) + test_train_ratio)
    limit = stdtrit(groups - 1, 0.975) * np.sqrt(test_train_ratio)
    return bool(limit < (1 - MATERIAL_NARROWING) * width)
