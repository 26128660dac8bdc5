"""The score to expect from the winner, corrected for its having been picked.

Bootstrap bias correction (Tsamardinos, Greasidou and Borboudakis 2018): pick a winner on a
resample of the rows, score it on the rows left out, and repeat. Nothing is fitted again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from runner._analysis.bootstrap import central_interval, unit_totals
from runner._analysis.metrics import Metric
from runner._analysis.standings import contenders, first_best, mean_of_defined
from runner._predictions import Predictions


@dataclass(frozen=True)
class SelectionScore:
    """An estimate with its 95% interval; NaN throughout where it is undefined."""

    estimate: float
    low: float
    high: float


UNDEFINED = SelectionScore(np.nan, np.nan, np.nan)


def selection_score(
    metric: Metric,
    target: np.ndarray,
    tests: Sequence[np.ndarray],
    scores: np.ndarray,
    predictions: Iterable[Predictions],
    *,
    n_classes: int,
    positive: int | None,
    groups: np.ndarray | None,
    seed: int,
) -> SelectionScore:
    """`scores[:, i]` and the stacked `predictions[i]` are for the rows `tests[i]` of `target`.

    A row, or a whole group, is in or out of a resample for all Splits together. Otherwise the
    winner would be scored on rows that had helped to pick it.
    """
    rng = np.random.default_rng(seed)
    totals = unit_totals(
        metric, target, tests, scores, predictions,
        n_classes=n_classes, positive=positive, groups=groups, rng=rng,
    )  # fmt: skip
    field = np.flatnonzero(contenders(scores))
    if len(field) == 0:
        return UNDEFINED
    means = mean_of_defined(scores[field])
    best = first_best(means, metric.higher_is_better)

    counts = totals.draw(rng)
    winners = first_best(totals.scores(counts, field), metric.higher_is_better)
    left_out = totals.scores((counts == 0).astype(float), field)
    honest = left_out[np.arange(len(winners)), winners]
    # The overall best's left-out scores average to its mean. Measuring against them cancels the
    # noise of the draws, so a Candidate that always wins keeps exactly its own score.
    correction = mean_of_defined(honest - left_out[:, best])
    if np.isnan(correction):
        return UNDEFINED
    estimate = float(np.clip(means[best] + correction, *metric.bounds))
    spread = (honest - mean_of_defined(honest)) * _spread_factor(counts.shape[1])
    low, high = central_interval(metric, estimate + spread)
    return SelectionScore(estimate, min(float(low), estimate), max(float(high), estimate))


def _spread_factor(units: int) -> float:
    """From the spread of scores on the units left out to the uncertainty of a score on them all.

    The former is wider, as it rests on about a third of the units. But a spread that is itself
    estimated from few units needs Student's allowance.
    """
    left_out = (1 - 1 / units) ** units
    return np.sqrt(left_out / (1 - left_out)) * stdtrit(units - 1, 0.975) / ndtri(0.975)
