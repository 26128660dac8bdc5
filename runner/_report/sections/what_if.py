"""What each column is worth, and whether more rows would help."""

import math
from collections.abc import Iterator

from runner._report.abridging import fitted, joined
from runner._report.drawing import BLUE, GREY, Plot
from runner._report.elements import Block, Chart, Row, Table
from runner._report.sections.importance import bars
from runner._store.record import ProblemRecord
from runner._text import findings
from runner._wording import difference, difference_interval

_MOST_ROWS = 40


def what_if(problem: ProblemRecord) -> Iterator[Block]:
    """The contrasts that prepare.without and prepare.train_share asked for."""
    if problem.column_worth:
        yield _column_worth(problem)
    if problem.row_worth:
        yield _learning_curve(problem)


def _column_worth(problem: ProblemRecord) -> Table:
    shown = problem.column_worth[:_MOST_ROWS]
    rows = [
        Row(
            [
                fitted(problem.candidate(each.variant).spelled["prepare.without"], 70),
                findings.COLUMN_VERDICTS[each.verdict],
                difference(each.mean),
                difference_interval(each.low, each.high),
            ],
            "" if each.verdict == "worse" else "aside",
            span,
        )
        for each, span in zip(shown, bars([(e.low, e.mean, e.high) for e in shown]), strict=True)
    ]
    caption = joined(
        f"How much worse the {problem.metric} is than that of {shown[0].reference}, when the model "
        "is fitted without it on the same splits.",
        "A column that adds little may be covered by a related one, so drop one at a time.",
        len(shown) < len(problem.column_worth) and f"Abridged to the largest {len(shown)}.",
    )
    header = ["without", "verdict", "worse by", "95% interval"]
    return Table(header, rows, [2], "What each column is worth", caption, "effects compact")


def _learning_curve(problem: ProblemRecord) -> Chart:
    names = [*(each.variant for each in problem.row_worth), problem.row_worth[0].reference]
    points = [problem.candidate(name) for name in names]
    rows = [findings.training_rows(problem, candidate) for candidate in points]
    plot = Plot("training rows", problem.metric)
    plot.whiskers(rows, [c.low for c in points], [c.high for c in points], color=BLUE, alpha=0.35)
    plot.line(rows, [c.means[problem.metric] for c in points], "test", color=BLUE, marker="o")
    trained = [c.means["train_score"] for c in points]
    if not any(map(math.isnan, trained)):
        plot.line(rows, trained, "training", color=GREY, marker="o", linewidth=1)
    plot.axes.set_xlim(left=0)
    caption = joined(
        f"Of {points[-1].model}, always on the same test rows.",
        problem.method != "none" and "Upright lines are 95% intervals.",
    )
    return plot.chart(problem, "learning-curve", "Learning curve", caption)
