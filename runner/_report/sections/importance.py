"""What drives the selected Candidate: permutation importance, and the outcome by column."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from runner._explain.explanation import Dependence, Explanation, Importance
from runner._report.abridging import fitted, joined, spaced
from runner._report.drawing import SERIES, Plot
from runner._report.elements import Block, Chart, Paragraph, Row, Span, Table
from runner._store.explanation import read_explanation
from runner._store.record import ProblemRecord
from runner._store.tables import Tables
from runner._wording import counted, difference, difference_interval, figure

_HIDING = 1.25  # a set that is worth this much more than its columns alone
_MOST_COLUMNS, _MOST_IN_A_SET = 12, 5


def importance(problem: ProblemRecord, tables: Tables) -> Iterator[Block]:
    """Which columns the model relies on, and how its predictions move with the main ones."""
    if not (found := read_explanation(tables.folder)):
        return
    measured = [each for each in found.importances if not math.isnan(each.mean)]
    yield Paragraph(_summary(problem, measured))
    if measured:
        yield _importances(problem, found, measured)
    if related := [each for each in found.related if each.is_driver]:
        yield _related(related, measured)
    for number, dependence in enumerate(found.dependences, start=1):
        if len(dependence.labels) > 1:
            yield _dependence(problem, dependence, number)


def bars(ranges: Sequence[tuple[float, float, float]]) -> list[Span]:
    """A bar from zero for each (low, mean, high), on one scale. A missing end is the mean."""
    filled = [
        [mean if math.isnan(end) else end for end in (low, mean, high, 0)]
        for low, mean, high in ranges
    ]
    start, end = np.min(filled), np.max(filled)
    return [
        Span(*((value - start) / ((end - start) or 1) for value in values)) for values in filled
    ]


def _summary(problem: ProblemRecord, measured: Sequence[Importance]) -> str:
    clear = [each.columns[0] for each in measured if each.is_driver]
    if not clear:
        return f"Shuffling no single column makes the {problem.metric} worse by more than chance."
    names = ", then ".join(fitted(name, 40) for name in clear[:3])
    if not measured[0].is_driver:
        return f"{problem.explained} relies on {names}. The larger figures below may be chance."
    return f"{problem.explained} relies most on {names}."


def _importances(
    problem: ProblemRecord, found: Explanation, measured: Sequence[Importance]
) -> Table:
    shown, total = measured[:_MOST_COLUMNS], len(found.importances)
    rows = [
        Row([fitted(each.columns[0], 70), *_numbers(each)], "" if each.is_driver else "aside", span)
        for each, span in zip(shown, bars([(e.low, e.mean, e.high) for e in shown]), strict=True)
    ]
    caption = joined(
        f"How much worse the {problem.metric} gets when one column is shuffled, on "
        f"{found.rows:,} test rows of {counted(found.splits, 'split')}.",
        "It shows what the model uses, not what causes the outcome.",
        len(shown) < total and f"The largest {len(shown)} of {total:,}; see importance.csv.",
        len(measured) < total
        and f"Only the {len(measured):,} columns closest to the predictions were measured.",
    )
    header = ["column", "worse by", "95% interval"]
    return Table(header, rows, [1], "Permutation importance", caption, "effects compact")


def _numbers(each: Importance) -> list[str]:
    return [difference(each.mean), difference_interval(each.low, each.high)]


def _related(related: Sequence[Importance], measured: Sequence[Importance]) -> Table:
    alone = {each.columns[0]: each.mean for each in measured}
    rows, hide = [], True
    for each in related:
        hide &= each.mean > _HIDING * sum(max(alone.get(column, 0), 0) for column in each.columns)
        columns = sorted(each.columns, key=lambda column: -alone.get(column, 0))
        more = len(columns) - _MOST_IN_A_SET
        names = ", ".join(fitted(column, 48) for column in columns[:_MOST_IN_A_SET])
        if more > 0:
            names += f" and {more} more"
        most = difference(alone.get(columns[0], math.nan))
        rows.append(Row([names, most, *_numbers(each)]))
    caption = joined(
        "These columns say much the same. Shuffled together, they show what the set is worth.",
        hide and "They hide each other: when one is shuffled, the model still has the others.",
    )
    header = ["columns", "most alone", "together", "95% interval"]
    return Table(header, rows, [1, 2], "Related columns", caption, "related compact")


def _dependence(problem: ProblemRecord, found: Dependence, number: int) -> Chart | Table:
    means = np.array(found.means)
    if problem.positive is not None:
        codes = [problem.classes.index(problem.positive)]
        measure = f"probability of {problem.target} = {problem.positive}"
    elif problem.classes:
        codes = sorted(np.argsort(-np.ptp(means, axis=1), kind="stable")[:3])
        measure = "probability"
    else:
        codes, measure = [0], f"predicted {problem.target}"
    column = fitted(found.column, 40)
    title, meaning = (
        f"{fitted(problem.target, 40)} by {column}",
        (
            f"The mean {measure} of the test rows with that {column}, beside what was observed. "
            "Related columns move along with it."
        ),
    )
    if found.observed is None:
        title, meaning = (
            f"Partial dependence on {column}",
            f"The mean {measure} if every row had that {column}.",
        )
    caption = joined(
        meaning,
        found.places is None
        and found.observed is not None
        and "Values with few rows are pooled or left out.",
        1 < len(codes) < len(means) and f"Abridged to the {len(codes)} classes that move most.",
    )
    if found.places is None:
        return _by_category(problem, found, codes, title, caption)
    plot = Plot(found.column, measure, height=120)
    for code, colour in zip(codes, SERIES, strict=False):
        label = problem.classes[code] if len(codes) > 1 else "predicted"
        plot.line(found.places, means[code], label, color=colour, marker="o", markersize=3.5)
        if found.observed:
            label = "observed" if code == codes[-1] else ""
            plot.dots(
                found.places,
                found.observed[code],
                label or None,
                color=colour if len(codes) > 1 else SERIES[1],
                alpha=0.6,
            )
    if any(c["name"] == found.column and c["kind"] == "date" for c in problem.columns):
        ticks = spaced(len(found.places), 3)
        plot.axes.set_xticks([found.places[i] for i in ticks], [found.labels[i] for i in ticks])
        plot.axes.margins(x=0.1)
    return plot.chart(problem, f"dependence-{number}", title, caption)


def _by_category(
    problem: ProblemRecord, found: Dependence, codes: Sequence[int], title: str, caption: str
) -> Table:
    means = np.array(found.means)[list(codes)].T
    spans = bars([(mean, mean, mean) for mean in means[:, 0]]) if len(codes) == 1 else None
    names = (
        [fitted(problem.classes[code], 12) for code in codes] if len(codes) > 1 else ["predicted"]
    )
    if found.observed and len(codes) == 1:
        means, names = np.column_stack([means, found.observed[codes[0]]]), [*names, "observed"]
    rows = [
        Row([fitted(label, 30), *map(figure, values)], span=spans[row] if spans else None)
        for row, (label, values) in enumerate(zip(found.labels, means, strict=True))
    ]
    header = [fitted(found.column, 30), *names]
    return Table(header, rows, range(1, len(header)), title, caption, "effects compact half")
