"""explain.by: each group's score and errors, and which gaps are more than chance."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from runner._data.row_info import effective_rows
from runner._evaluation.bootstrap import unit_totals
from runner._evaluation.comparison import SIGNIFICANCE
from runner._evaluation.design import TestDesign
from runner._evaluation.intervals import score_interval
from runner._evaluation.ranks import holm
from runner._predictions import Predictions
from runner._records import Score

_FEWEST_ROWS = 30  # to tell a gap in a score
_FEWEST_CASES = 10  # to tell one in a rate, among the rows that count
RATES = ("flagged", "false_positive_rate", "false_negative_rate")


@dataclass(frozen=True)
class Subgroup:
    """The rows with one value of a column. `rates` has RATES, for two classes.

    `others` has the score and the rates of all other rows, and `differs` names those that differ by
    more than chance, allowing for all that were compared.
    """

    column: str
    value: str
    rows: int
    score: Score
    low: Score
    high: Score
    rates: dict[str, Score] = field(default_factory=dict)
    others: dict[str, Score] = field(default_factory=dict)
    differs: list[str] = field(default_factory=list)
    is_too_small: bool = False


def score_subgroups(
    design: TestDesign, predictions: Sequence[Predictions], columns: Mapping[str, pd.Categorical]
) -> list[Subgroup]:
    """The Subgroups, from one Candidate's test predictions on each Split."""
    rows, pooled = np.concatenate(design.tests), Predictions.concatenate(predictions)
    found, tests = [], []
    for name, groups in columns.items():
        for code, value in enumerate(groups.categories):
            is_inside = groups.codes[rows] == code
            if not is_inside.any():
                continue
            subgroup, p_values = _measure(design, rows, pooled, is_inside, name, str(value))
            found.append(subgroup)
            # Of two groups, each is the other's rest, so their test is one.
            is_repeat = len(groups.categories) == 2 and code == 1
            tests += [(len(found) - 1, measure, p, is_repeat) for measure, p in p_values.items()]
    distinct = np.array([p for *_, p, is_repeat in tests if not is_repeat])
    passing = distinct[holm(distinct) < SIGNIFICANCE].max(initial=-1)
    for place, measure, p_value, _ in tests:
        if p_value <= passing * (1 + 1e-9):
            found[place].differs.append(measure)
    return found


def _measure(
    design: TestDesign,
    rows: np.ndarray,
    pooled: Predictions,
    is_inside: np.ndarray,
    column: str,
    value: str,
) -> tuple[Subgroup, dict[str, float]]:
    """A Subgroup, and the p-value of each gap to the other rows that they are enough to test."""
    score, error, low, high = _score(design, rows[is_inside], pooled[is_inside])
    other, other_error, _, _ = _score(design, rows[~is_inside], pooled[~is_inside])
    size, other_size = (len(np.unique(rows[side])) for side in (is_inside, ~is_inside))
    rates, others, gaps = _rate_gaps(design, rows, pooled, is_inside)
    others = {design.metric.name: other, **others}
    gaps = {design.metric.name: (score - other, math.hypot(error, other_error)), **gaps}
    degrees = max(min(size, other_size) / 4, 1)  # scores of few rows have heavy tails
    p_values = {
        name: float(2 * stdtr(degrees, -abs(gap) / spread))
        for name, (gap, spread) in gaps.items()
        if min(size, other_size) >= _FEWEST_ROWS and spread > 0 and math.isfinite(gap)
    }
    found = Subgroup(column, value, size, score, low, high, rates, others, [], size < _FEWEST_ROWS)
    return found, p_values


def _rate_gaps(
    design: TestDesign, rows: np.ndarray, pooled: Predictions, is_inside: np.ndarray
) -> tuple[dict[str, float], dict[str, float], dict[str, tuple[float, float]]]:
    """A group's flag and error rates, those of the other rows, and the gaps between them.

    Each gap comes with its standard error. All three are empty unless there are two classes.
    """
    rates: dict[str, float] = {}
    others: dict[str, float] = {}
    gaps: dict[str, tuple[float, float]] = {}
    if design.positive is None:
        return rates, others, gaps
    is_flagged = pooled.values == design.positive
    is_positive = design.target[rows] == design.positive
    counted_rows = np.ones(len(rows), bool), ~is_positive, is_positive
    events = is_flagged, is_flagged, ~is_flagged
    for name, counts, happens in zip(RATES, counted_rows, events, strict=True):
        inside, outside = is_inside & counts, ~is_inside & counts
        rates[name], units = _rate(design, rows[inside], happens[inside])
        others[name], other_units = _rate(design, rows[outside], happens[outside])
        if min(units, other_units) >= _FEWEST_CASES:
            both = (rates[name] * units + others[name] * other_units) / (units + other_units)
            gap = max(abs(rates[name] - others[name]) - 0.5 / min(units, other_units), 0)
            gaps[name] = gap, math.sqrt(both * (1 - both) * (1 / units + 1 / other_units))
    return rates, others, gaps


def _score(design: TestDesign, rows: np.ndarray, predictions: Predictions) -> tuple[float, ...]:
    """The score of some entries, its standard error and its interval."""
    if not len(rows):
        return (math.nan,) * 4
    own = replace(design, tests=[rows])
    score = own.score(rows, predictions)
    (influences,) = unit_totals(
        own, np.array([[score]]), [predictions[None]], np.random.default_rng(0)
    ).influences
    degrees = len(influences) - 1 or math.nan
    error = math.sqrt(influences @ influences * len(influences) / degrees)
    low, high = score_interval(own, np.array(score), np.array(error), degrees, influences).tolist()
    # A score that never varied has no error by the formula, but its interval knows better.
    return score, max(error, (high - low) / 5), low, high


def _rate(design: TestDesign, rows: np.ndarray, happens: np.ndarray) -> tuple[float, float]:
    """The share of entries where something happens, and the independent cases that it rests on."""
    if not len(rows):
        return math.nan, 0
    info, distinct = design.row_info, np.unique(rows)
    cases = effective_rows(info.weights_of(distinct), len(distinct))
    if info.groups is not None:
        cases = min(cases, len(np.unique(info.groups[distinct])))
    return float(np.average(happens, weights=info.weights_of(rows))), cases
