"""The selected classifier's confusion matrix, and its ROC, precision-recall and calibration."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from runner._predictions import Predictions
from runner._report import curves
from runner._report.abridging import fitted, joined, width
from runner._report.drawing import GUIDE, SERIES, Plot
from runner._report.elements import Block, Cell, Chart, Paragraph, Row, Table, corner
from runner._store.record import ProblemRecord

_MOST_IN_MATRIX = 26
_KEPT_OF_MANY = 15
_CURVES_OF_MANY = 3
_FAR_OFF = 0.1  # the mean gap between a probability and the share that comes true
_HALVES = (0, 0.5, 1)


def classification(
    problem: ProblemRecord,
    truth: np.ndarray,
    pooled: Predictions,
    weights: np.ndarray,
    times_tested: np.ndarray,
) -> Iterator[Block]:
    """The blocks for a classifier, from all Splits' test rows."""
    matrix = curves.confusion_matrix(
        truth, pooled.values, len(problem.classes), weights / times_tested
    )
    actual = matrix.sum(axis=1)
    most_missed = np.argsort(matrix.diagonal() - actual, kind="stable").tolist()
    yield _confusion(problem.classes, matrix, most_missed)
    if pooled.rank_scores is None or np.isnan(pooled.rank_scores[0, 0]):
        yield Paragraph("It gives no probabilities, so it has no curves.", "quiet")
        return
    wanted = most_missed if problem.positive is None else [problem.classes.index(problem.positive)]
    possible = [code for code in wanted if 0 < actual[code] < len(truth)]
    if not possible:
        yield Paragraph("The test rows hold one class only, so there are no curves.", "quiet")
        return
    points, bins = {}, {}
    for code in sorted(
        possible[: len(SERIES) if len(problem.classes) <= len(SERIES) else _CURVES_OF_MANY]
    ):
        label = problem.classes[code]
        if problem.positive is not None:
            label = f"{problem.target} = {label}"
        scores = pooled.rank_scores[:, code]
        points[label] = curves.operating_points(scores, truth == code, weights)
        if pooled.answered[0]:
            bins[label] = curves.calibration(scores, truth == code, weights)
    scope = joined(
        problem.positive is None and "Each class against the rest.",
        len(points) < len(possible) and f"Abridged to the {len(points)} classes missed most often.",
    )
    yield _roc(problem, points, scope)
    yield _precision_recall(problem, points, scope)
    if bins:
        yield _calibration(problem, bins, scope)


def _confusion(classes: Sequence[str], matrix: np.ndarray, most_missed: Sequence[int]) -> Table:
    labels, abridged = list(classes), len(classes) > _MOST_IN_MATRIX
    if abridged:
        kept = sorted(most_missed[:_KEPT_OF_MANY])
        labels = [*(classes[code] for code in kept), "(others)"]
        for _ in ("rows", "columns"):
            matrix = np.vstack([matrix[kept], np.delete(matrix, kept, axis=0).sum(axis=0)]).T
    dense = len(labels) > 8
    labels = [fitted(label, 20 if dense else 40) for label in labels]
    shades = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    if dense:  # among many classes the errors are few, and they are what a reader looks for
        errors = shades * (1 - np.eye(len(labels)))
        shades = np.sqrt(errors / (errors.max() or 1))
    rows = [
        Row([label, *map(Cell, [f"{n}" if dense else f"{n:,}" for n in counts], line)])
        for label, counts, line in zip(labels, matrix.tolist(), shades.tolist(), strict=True)
    ]
    caption = joined(
        f"Of the {matrix.sum():,} rows that were tested, with the {'errors' if dense else 'cells'} "
        "shaded by their share of the line. A row that was tested several times is divided among "
        "its predictions.",
        abridged
        and f"Abridged to the {_KEPT_OF_MANY} of {len(classes):,} classes missed most often.",
        abridged and "The last cell holds all that is left, right or wrong.",
    )
    style = joined(
        "matrix",
        len(labels) <= 4 and "half",
        dense and "dense",
        dense and max(map(width, labels)) > 3 and "upright",
    )
    header = [corner("actual", "predicted"), *labels]
    return Table(header, rows, range(1, len(header)), "Confusion matrix", caption, style)


def _unit_square(x_label: str, y_label: str) -> Plot:
    plot = Plot(x_label, y_label)
    plot.axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.03), xticks=_HALVES, yticks=_HALVES)
    return plot


def _roc(problem: ProblemRecord, points: Mapping[str, curves.Operating], scope: str) -> Chart:
    plot = _unit_square("false positive rate", "true positive rate")
    plot.line([0, 1], [0, 1], **GUIDE)
    for (label, curve), colour in zip(points.items(), SERIES, strict=False):
        plot.line([0, *curve.false_positive_rate], [0, *curve.recall], label, color=colour)
    caption = joined("Nearer the top left is better; the dashed line is chance.", scope)
    return plot.chart(problem, "roc", "ROC curve", caption)


def _precision_recall(
    problem: ProblemRecord, points: Mapping[str, curves.Operating], scope: str
) -> Chart:
    plot = _unit_square("recall", "precision")
    for (label, curve), colour in zip(points.items(), SERIES, strict=False):
        precision = [curve.precision[0], *curve.precision]
        plot.line([0, *curve.recall], precision, label, color=colour, drawstyle="steps-pre")
    caption = joined("Nearer the top right is better.", scope)
    return plot.chart(problem, "precision-recall", "Precision-recall curve", caption)


def _calibration(
    problem: ProblemRecord, bins: Mapping[str, curves.Calibration], scope: str
) -> Chart:
    plot = _unit_square("predicted probability", "observed share")
    plot.line([0, 1], [0, 1], **GUIDE)
    for (label, curve), colour in zip(bins.items(), SERIES, strict=False):
        plot.line(curve.predicted, curve.observed, label, color=colour, linewidth=1.1)
        areas = 6 + 70 * np.sqrt(curve.rows / curve.rows.sum())
        plot.axes.scatter(
            curve.predicted, curve.observed, areas, colour, linewidths=0, clip_on=False
        )
    gap = max(np.average(abs(c.predicted - c.observed), weights=c.rows) for c in bins.values())
    caption = joined(
        "On the dashed line, probabilities mean what they say. Larger dots hold more rows.",
        bool(gap > _FAR_OFF)
        and f"These are off by {gap:.0%} on average; decision.calibrate=true corrects them.",
        scope,
    )
    return plot.chart(problem, "calibration", "Calibration curve", caption)
