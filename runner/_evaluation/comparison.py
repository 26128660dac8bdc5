"""Which Candidates the data can tell from the best one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, stdtr, stdtrit

from runner._evaluation.design import TestDesign

SIGNIFICANCE = 0.05

# Scores this close, for their size, are sums of the same numbers in another order.
ROUNDING = 1e-11

# More Splits are worth their time if endless ones would take this share off the intervals.
MATERIAL_NARROWING = 0.15

_DRAWS = 500
_FEWEST_UNITS = 30  # with fewer, how the Candidates' scores move together is not known


@dataclass(frozen=True)
class Comparison:
    """Each Candidate's mean score, and its test against the best.

    The arrays are by Candidate, and NaN where there are too few scores to tell. `p_value` is
    one-sided, and allows for the rivals that might have been the best. A Candidate whose metric is
    mostly undefined, where others have a score, is `worse` whatever its `p_value`.
    """

    best: int
    mean: np.ndarray
    standard_error: np.ndarray
    degrees_of_freedom: np.ndarray
    p_value: np.ndarray
    worse: np.ndarray
    more_splits_help: bool | None


def mean_of_defined(scores: np.ndarray) -> np.ndarray:
    """The mean of the finite scores along the last axis; NaN where there are none."""
    defined = np.isfinite(scores)
    with np.errstate(invalid="ignore"):
        return np.where(defined, scores, 0).sum(axis=-1) / defined.sum(axis=-1)


def contenders(scores: np.ndarray) -> np.ndarray:
    """A mask of the Candidates that may win, from (candidates, splits) scores.

    One that is scored on under half as many Splits as another could lead by chance.
    """
    scored = np.isfinite(scores).sum(axis=1)
    return (scored > 0) & (2 * scored >= scored.max())


def first_best(scores: np.ndarray, higher_is_better: bool) -> np.ndarray:
    """The first index of the best score along the last axis; 0 where none is defined."""
    merit = np.where(np.isfinite(scores), scores if higher_is_better else -scores, -np.inf)
    top = merit.max(axis=-1, keepdims=True)
    return (merit >= top - ROUNDING * np.abs(top)).argmax(axis=-1)


def leader(scores: np.ndarray, higher_is_better: bool) -> int:
    """The contender with the best mean of (candidates, splits) scores."""
    means = np.where(contenders(scores), mean_of_defined(scores), np.nan)
    return int(first_best(means, higher_is_better))


def compare(design: TestDesign, scores: np.ndarray, influences: np.ndarray) -> Comparison:
    """Paired t-tests on (candidates, splits) scores, whose units have these `influences`."""
    scores = np.where(np.isfinite(scores), scores, np.nan)
    best = leader(scores, design.metric.higher_is_better)
    sign = 1 if design.metric.higher_is_better else -1
    mean, standard_error, degrees_of_freedom = mean_and_error(design, scores, influences)
    shortfall, paired_error, paired_degrees = mean_and_error(
        design, sign * (scores[best] - scores), influences[best] - influences
    )
    continuity = _step(design) / 2 if design.method == "row_bootstrap" else 0
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = (shortfall - continuity) / paired_error
    # A shortfall that never varies is certain, unless it is only rounding.
    is_rounding = np.abs(shortfall) + paired_error <= ROUNDING * abs(mean[best])
    statistics = np.where(is_rounding, -np.inf, statistics)
    statistics[best] = np.nan
    p_value = _p_values(statistics, paired_degrees, sign * influences, best, design.seed)
    may_win = contenders(scores)
    worse = (p_value < SIGNIFICANCE) | (~may_win & may_win.any())
    return Comparison(
        best,
        mean,
        standard_error,
        degrees_of_freedom,
        p_value,
        worse,
        _more_splits_help(design, degrees_of_freedom[best]),
    )


def corrected_mean(
    scores: np.ndarray, test_train_ratio: float, step: float = 0.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean over Splits (the last axis), its standard error and its degrees of freedom.

    Splits share rows, so the variance of their mean is not s² / n but s² (1 / n + test / train).
    `step` is what one test row is worth to a score that counts rows.
    """
    splits = np.isfinite(scores).sum(axis=-1)
    degrees_of_freedom = np.where(splits > 1, splits - 1, np.nan)
    mean = mean_of_defined(scores)
    variance = np.nansum((scores - mean[..., None]) ** 2, axis=-1) / degrees_of_freedom
    # Counts on a few Splits often coincide, which is no proof that they never vary.
    variance = np.maximum(variance, step**2 / 12)
    return (
        mean,
        np.sqrt(variance * (1 / (degrees_of_freedom + 1) + test_train_ratio)),
        degrees_of_freedom,
    )


def mean_and_error(
    design: TestDesign, scores: np.ndarray, influences: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `corrected_mean`, but never surer than the units are, however many Splits there are."""
    units = influences.shape[1]
    unit_degrees = np.where(units > 1, units - 1.0, np.nan)
    error_of_units = np.sqrt(np.einsum("cu,cu->c", influences, influences) * units / unit_degrees)
    step = _step(design)
    if design.method != "corrected_t":
        error_of_units = design.inflation * error_of_units
        standard_error = np.maximum(error_of_units, step / np.sqrt(12 * len(design.tests)))
        return mean_of_defined(scores), standard_error, np.full(len(scores), unit_degrees)
    mean, standard_error, degrees_of_freedom = corrected_mean(scores, design.test_train_ratio, step)
    degrees_of_freedom = 1 / (1 / degrees_of_freedom + _inverse_group_degrees(design))
    return mean, np.maximum(standard_error, np.nan_to_num(error_of_units)), degrees_of_freedom


def _step(design: TestDesign) -> float:
    """What one test row is worth to a score that counts rows."""
    counts_rows = design.n_classes and not design.metric.needs_probabilities
    return 1 / max(map(len, design.tests)) if counts_rows else 0.0


def _inverse_group_degrees(design: TestDesign) -> float:
    """One over the groups' degrees of freedom, which adds to one over the Splits'.

    A variance is uncertain for want of groups as well as of Splits.
    """
    return 0.0 if design.row_info.groups is None else 1 / design.units.max()


def _p_values(
    statistics: np.ndarray,
    degrees_of_freedom: np.ndarray,
    influences: np.ndarray,
    best: int,
    seed: int,
) -> np.ndarray:
    """Hsu's comparisons with the best: how often would chance give some rival such a lead?

    Rivals that err on the same rows are one chance, and not many. Bonferroni's bound counts each,
    and stands where it already settles the matter.
    """
    tails = stdtr(degrees_of_freedom, -statistics)
    p_values = np.minimum(tails * np.isfinite(tails).sum(), 1.0)
    undecided = np.flatnonzero((tails < SIGNIFICANCE) & (p_values >= SIGNIFICANCE))
    if not len(undecided) or influences.shape[1] < _FEWEST_UNITS:
        return p_values
    rivals = np.append(np.flatnonzero(p_values >= SIGNIFICANCE), best)  # the rest could not lead
    scaled = np.nan_to_num(influences[rivals] / (np.nanmax(np.abs(influences[rivals])) or 1))
    noise = scaled @ np.random.default_rng(seed).standard_normal((scaled.shape[1], _DRAWS))
    noise, products = noise.astype(np.float32), scaled @ scaled.T
    squares = products.diagonal()
    for candidate, place in zip(undecided, np.searchsorted(rivals[:-1], undecided), strict=True):
        variances = squares + squares[place] - 2 * products[place]
        distinct = variances > 1e-9 * squares[place]
        scales = (distinct / np.sqrt(np.where(distinct, variances, 1))).astype(np.float32)
        leads = ((noise - noise[place]) * scales[:, None]).max(axis=0)
        # The statistic divides by an estimated standard error, whose square is chi-squared.
        degrees = degrees_of_freedom[candidate]
        chance = chdtr(degrees, degrees * (leads / statistics[candidate]) ** 2).mean()
        p_values[candidate] = np.clip(chance, tails[candidate], p_values[candidate])
    return p_values


def _more_splits_help(design: TestDesign, degrees_of_freedom: float) -> bool | None:
    if design.method != "corrected_t":
        return None
    if np.isnan(degrees_of_freedom):
        return True
    ratio, inverse_degrees = design.test_train_ratio, _inverse_group_degrees(design)
    width = stdtrit(degrees_of_freedom, 0.975) * np.sqrt(1 / len(design.tests) + ratio)
    limit = stdtrit(1 / inverse_degrees if inverse_degrees else np.inf, 0.975) * np.sqrt(ratio)
    return bool(limit < (1 - MATERIAL_NARROWING) * width)
