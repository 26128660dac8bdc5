"""explain.by: each group's score and errors, and which gaps are more than chance."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from runner._data.columns import FEW_ROWS
from runner._data.row_info import effective_rows
from runner._data.values.categories import read_categories
from runner._data.values.dates import read_dates
from runner._data.values.kinds import infer_kind
from runner._data.values.numbers import read_numbers
from runner._evaluation.bootstrap import unit_totals
from runner._evaluation.comparison import SIGNIFICANCE
from runner._evaluation.design import TestDesign
from runner._evaluation.intervals import score_interval
from runner._evaluation.ranks import holm
from runner._io.cells.raw_column import RawColumn
from runner._predictions import Predictions
from runner._records import Score
from runner._wording import counted

_MOST_VALUES, _BANDS, _MOST_NUMBERS = 30, 4, 8
_FEWEST_ROWS, _FEWEST_CASES = (
    30,
    10,
)  # to tell a gap in a score; in a rate, among the rows that count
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


def subgroups_of(column: RawColumn) -> pd.Categorical:
    """Each row's group: its label, or its band of numbers or dates. Rare labels are pooled."""
    kind = infer_kind(column)
    if kind.name in ("number", "date"):
        is_date = kind.name == "date"
        values = read_dates(column).seconds if is_date else read_numbers(column, kind.unit).values
        if len(np.unique(values[~np.isnan(values)])) > _MOST_NUMBERS:
            codes, labels = bands(values, _BANDS, _spell_date if is_date else "{:.6g}".format)
            return _categorical(codes, labels)
    categories = read_categories(column)
    return _categorical(*common_labels(categories.codes, categories.labels, _MOST_VALUES))


def _spell_date(seconds: float) -> str:
    return str(np.datetime64(int(seconds // 86_400), "D"))


def _categorical(codes: np.ndarray, labels: list[str]) -> pd.Categorical:
    groups = pd.Series(np.array([*labels, "(missing)"], object)[codes])
    return pd.Categorical(
        groups, list(dict.fromkeys([*labels, "(missing)"]))
    ).remove_unused_categories()


def bands(
    values: np.ndarray, count: int, spell: Callable[[float], str]
) -> tuple[np.ndarray, list[str]]:
    """Each value's band of about equally many rows (-1 if missing); and the bands' labels."""
    present = np.sort(values[~np.isnan(values)])
    tops = np.unique(present)
    if len(tops) > count:
        tops = np.unique(present[np.arange(1, count + 1) * len(present) // count - 1])
    bottoms = (
        present[np.append(0, np.searchsorted(present, tops[:-1], "right"))] if len(tops) else tops
    )
    labels = [
        spell(a) if a == b else f"{spell(a)} to {spell(b)}"
        for a, b in zip(bottoms, tops, strict=True)
    ]
    return np.where(np.isnan(values), -1, np.searchsorted(tops, values)), labels


def common_labels(
    codes: np.ndarray, labels: Sequence[str], most: int
) -> tuple[np.ndarray, list[str]]:
    """The codes with all but the commonest labels pooled, (-1 if missing), and the labels."""
    whole = np.nan_to_num(codes, nan=-1).astype(np.intp)
    counts = np.bincount(whole[whole >= 0], minlength=len(labels))
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    kept = kept[counts[kept] >= FEW_ROWS]
    places = np.append(np.full(len(labels), len(kept)), -1)
    places[kept] = np.arange(len(kept))
    others = int(np.count_nonzero(counts)) - len(kept)
    return places[whole], [*(labels[code] for code in kept), f"({counted(others, 'other value')})"]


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
    (score, error, low, high), (other, other_error, *_) = (
        _score(design, rows[side], pooled[side]) for side in (is_inside, ~is_inside)
    )
    sizes = [len(np.unique(rows[side])) for side in (is_inside, ~is_inside)]
    rates, others, gaps = (
        {},
        {design.metric.name: other},
        {design.metric.name: (score - other, math.hypot(error, other_error))},
    )
    if design.positive is not None:
        is_flagged, is_positive = (
            pooled.values == design.positive,
            design.target[rows] == design.positive,
        )
        cases = (
            (is_positive | True, is_flagged),
            (~is_positive, is_flagged),
            (is_positive, ~is_flagged),
        )
        for name, (counts, happens) in zip(RATES, cases, strict=True):
            (rates[name], units), (others[name], other_units) = (
                _rate(design, rows[side & counts], happens[side & counts])
                for side in (is_inside, ~is_inside)
            )
            if min(units, other_units) >= _FEWEST_CASES:
                both = (rates[name] * units + others[name] * other_units) / (units + other_units)
                gap = max(abs(rates[name] - others[name]) - 0.5 / min(units, other_units), 0)
                gaps[name] = gap, math.sqrt(both * (1 - both) * (1 / units + 1 / other_units))
    is_too_small = sizes[0] < _FEWEST_ROWS
    degrees = max(min(sizes) / 4, 1)  # scores of few rows have heavy tails
    p_values = {
        name: float(2 * stdtr(degrees, -abs(gap) / spread))
        for name, (gap, spread) in gaps.items()
        if min(sizes) >= _FEWEST_ROWS and spread > 0 and math.isfinite(gap)
    }
    return Subgroup(
        column, value, sizes[0], score, low, high, rates, others, [], is_too_small
    ), p_values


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
