"""Whom to flag: the selected Candidate against the threshold, and its gains."""

from collections.abc import Iterator

import numpy as np

from runner._evaluation import confusion
from runner._evaluation.thresholds import NEUTRAL, counts_at
from runner._predictions import Predictions
from runner._report.abridging import joined
from runner._report.drawing import BLUE, GREEN, GUIDE, SERIES, Plot
from runner._report.elements import Block, Chart, Paragraph
from runner._store.record import ProblemRecord
from runner._store.tables import Tables
from runner._text import findings
from runner._wording import figure

_THRESHOLDS = np.linspace(0, 1, 101)
_FIFTHS = (0, 0.2, 0.4, 0.6, 0.8, 1)
_LEAST_FLAGGED = 5  # predictions, below which a precision is noise


def decision(problem: ProblemRecord, tables: Tables) -> Iterator[Block]:
    """Whom the model flags, and what another threshold would do. It needs a decision rule."""
    asked = problem.user_metrics
    if problem.positive is None or (problem.threshold is None and not (asked.costs or asked.top)):
        return
    rows, positive = tables.rows(), problem.classes.index(problem.positive)
    by_split = tables.predictions(problem.candidate(problem.selected).position)
    pooled = Predictions.concatenate(list(by_split.values()))
    tested = np.concatenate([rows.splits[split].test for split in by_split])
    is_positive, weights = rows.target[tested] == positive, rows.row_info.weights_of(tested)
    if not problem.findings:  # a Run of release 1.1.0 has not said it under the headline
        yield Paragraph(
            " ".join(findings.flagging(problem, is_positive, pooled.values == positive, weights))
        )
    if pooled.probabilities is None or not pooled.answered.all() or not 0 < is_positive.mean() < 1:
        return
    probabilities = pooled.probabilities[:, positive]
    counts = counts_at(_THRESHOLDS, probabilities, is_positive, weights)
    yield _trade_off(problem, counts)
    if problem.user_metrics.costs:
        yield _cost(problem, counts)
    yield _gains(
        problem, probabilities, is_positive, np.ones(len(tested)) if weights is None else weights
    )


def _against_threshold(problem: ProblemRecord, measure: str) -> Plot:
    plot = Plot(f"threshold on the probability of {problem.positive}", measure)
    plot.axes.set(xlim=(-0.02, 1.02), xticks=_FIFTHS)
    plot.axes.axvline(NEUTRAL if problem.threshold is None else problem.threshold, **GUIDE)
    return plot


def _trade_off(problem: ProblemRecord, counts: confusion.Counts) -> Chart:
    plot = _against_threshold(problem, "share")
    plot.axes.set(ylim=(-0.02, 1.03), yticks=(0, 0.5, 1))
    flagged = counts.predicted[:, 1]
    precision = counts.hits[:, 1] / np.where(flagged >= _LEAST_FLAGGED, flagged, np.nan)
    plot.line(_THRESHOLDS, precision, "precision", color=SERIES[0])
    plot.line(_THRESHOLDS, counts.hits[:, 1] / counts.actual[1], "recall", color=SERIES[1])
    plot.line(_THRESHOLDS, flagged / counts.actual.sum(), "flagged", color=SERIES[5], linewidth=1)
    caption = joined(
        "The dashed line is the threshold in use.",
        problem.threshold is None and "Move it with decision.threshold, a probability or auto.",
        not problem.user_metrics.costs and "decision.costs adds a chart of the cost.",
    )
    return plot.chart(problem, "threshold", "Precision and recall against the threshold", caption)


def _cost(problem: ProblemRecord, counts: confusion.Counts) -> Chart:
    costs = -problem.user_metrics.metric("cost").merit_of_counts(counts)
    plot = _against_threshold(problem, "cost a row")
    plot.line(_THRESHOLDS, costs, color=BLUE)
    lowest = int(costs.argmin())
    plot.dots(_THRESHOLDS[lowest], costs[lowest], color=GREEN, markersize=7)
    plot.axes.set_ylim(bottom=0)
    caption = (
        f"The lowest is {figure(costs[lowest])}, at {_THRESHOLDS[lowest]:.2f}. Picked "
        "with hindsight, it is a little too good. The threshold in use was chosen "
        "without the test rows."
    )
    return plot.chart(problem, "cost", "Cost against the threshold", caption)


def _gains(
    problem: ProblemRecord, probabilities: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> Chart:
    level = np.unique(-probabilities, return_inverse=True)[1]
    sizes, hits = np.bincount(level, weights), np.bincount(level, weights * is_positive)
    reached = np.append(0, sizes.cumsum() / sizes.sum())
    found = np.append(0, hits.cumsum() / hits.sum())
    plot = Plot("share of rows flagged, likeliest first", f"share of {problem.positive} found")
    plot.axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.03), xticks=_FIFTHS, yticks=(0, 0.5, 1))
    plot.line([0, 1], [0, 1], **GUIDE)
    shares = np.linspace(0, 1, 201)
    plot.line(shares, np.interp(shares, reached, found), color=BLUE)
    top = problem.user_metrics.top or 0.1
    gain = float(np.interp(top, reached, found))
    plot.dots(top, gain, color=GREEN, markersize=7)
    caption = (
        f"The likeliest {100 * top:g}% of rows hold {gain:.0%} of those with {problem.target} = "
        f"{problem.positive}: {gain / top:.1f} times what chance, the dashed line, would find."
    )
    return plot.chart(problem, "gains", "Gains chart", caption)
