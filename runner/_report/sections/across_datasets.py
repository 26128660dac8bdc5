"""Which Candidate is best across several data sets: ranks, tests and the table of scores."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from matplotlib.ticker import MaxNLocator

from runner._evaluation.ranks import RankComparison
from runner._report.abridging import fitted, joined
from runner._report.drawing import BLUE, GREEN, GREY, INK, LINE_ROOM, Plot
from runner._report.elements import Block, Cell, Chart, Paragraph, Row, Table
from runner._report.paper_table import score_table
from runner._store.record import RunRecord
from runner._text.across_datasets import AcrossDatasets, spell_p

_MOST_NAMED, _MOST_COLUMNS = 20, 8


def across(run: RunRecord, found: AcrossDatasets) -> Iterator[Block]:
    """How the Candidates rank over a Run's data sets."""
    yield Paragraph(f"{found.headline().removesuffix('.')}.", "lead")
    yield Paragraph(" ".join(found.explanation()))
    names = list(found.scores)
    if compared := found.comparison:
        names = [*(found.ranked[index] for index in compared.order), *names]
        yield _ranks(found)
        yield _diagram(run, found.ranked, compared)
    shown = list(dict.fromkeys(names))[:_MOST_COLUMNS]
    table = score_table(found, shown)
    caption = joined(
        table.caption,
        len(shown) < found.scores.shape[1] and f"Abridged to {len(shown)} candidates.",
        "comparison.csv, comparison.md and comparison.tex hold the whole table.",
    )
    yield replace(table, title="Scores by data set", caption=caption, style="compact")
    if compared and 2 < len(found.ranked) <= _MOST_COLUMNS:
        yield _pairs(found.ranked, compared)


def _ranks(found: AcrossDatasets) -> Table:
    frame = found.ranks_frame()
    rows = [
        Row([name, f"{rank:.2f}", spell_p(p), verdict], "worse" * (verdict == "worse"))
        for name, rank, verdict, p in frame.head(_MOST_NAMED).itertuples(index=False)
    ]
    caption = joined(
        "Rank 1 is the best. p is the adjusted p-value against the best.",
        len(rows) < len(frame) and f"Abridged to {len(rows)} of {len(frame):,}; see ranks.csv.",
    )
    header = ["candidate", "mean rank", "p", "verdict"]
    return Table(header, rows, [1, 2], "Mean ranks", caption, "half compact")


def _diagram(run: RunRecord, names: list[str], compared: RankComparison) -> Chart:
    """The critical difference on top, then a bar for each clique, then a line for each name."""
    order = compared.order[:_MOST_NAMED]
    ranks = compared.mean_ranks[order]
    cliques = [(a, min(b, len(order) - 1)) for a, b in compared.cliques() if a < len(order) - 1]
    top = 0.35 * len(cliques) + 1.6
    plot = Plot("mean rank (lower is better)", "", height=24 * (len(order) + top))
    end = max(min(len(names), ranks[-1] + 1), 1 + compared.critical_difference)
    plot.axes.set(xlim=(1 - end / 40, end * 1.025), ylim=(len(order) - 0.5, -top - 0.5), yticks=[])
    plot.axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    ruler: dict[str, Any] = {
        "color": INK,
        "linewidth": 1,
        "marker": "|",
        "markeredgewidth": 1,
        "markersize": 7,
    }
    plot.line([1, 1 + compared.critical_difference], [0.3 - top] * 2, **ruler)
    label = f"critical difference {compared.critical_difference:.2f}"
    plot.axes.annotate(label, (1, 0.3 - top), (3, 6), textcoords="offset points")
    for level, (first, last) in enumerate(cliques):
        height = -0.7 - 0.35 * level
        plot.line(ranks[[first, last]], [height] * 2, color=INK, linewidth=3.5, zorder=3)
    for row, (index, rank) in enumerate(zip(order, ranks, strict=True)):
        plot.line([rank, rank], [0.85 - top, row], color=GREY, linewidth=0.8)
        plot.dots(rank, row, color=BLUE if row else GREEN, markersize=7)
        along = (rank - 1) / (end - 1)
        side, room = (1, 1 - along) if along < 0.6 else (-1, along)
        plot.axes.annotate(
            fitted(names[index], int(room * (LINE_ROOM - 6))),
            (rank, row),
            (7 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
        )
    caption = joined(
        "A thick bar joins candidates that the tests cannot tell apart. The ruler is Nemenyi's "
        "critical difference, for reference.",
        len(order) < len(names) and f"Abridged to the best {len(order)}.",
    )
    title = "Critical-difference diagram"
    return plot.chart(run.problems[0], "critical-difference", title, caption)


def _pairs(names: list[str], compared: RankComparison) -> Table:
    order, differ = compared.order, compared.differ
    rows = [
        Row(
            [
                names[a],
                *(Cell(spell_p(compared.p_values[a, b]), marked=differ[a, b]) for b in order),
            ]
        )
        for a in order
    ]
    header = ["", *(names[index] for index in order)]
    caption = "Two-sided p-values with Holm's correction. Those that show a difference are in bold."
    title = "Wilcoxon tests of each pair"
    return Table(header, rows, range(1, len(header)), title, caption, "compact", folded=True)
