"""Each Candidate's score and interval: by name for a few, by rank for many."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from runner._report.abridging import fitted, sentences, spaced
from runner._report.drawing import BLUE, GREEN, GREY, GUIDE, LINE_ROOM, Plot
from runner._report.elements import Chart
from runner._report.sections.answer import scored
from runner._runs import narration
from runner._runs.record import CandidateRecord, ProblemRecord
from runner._runs.tables import Tables, by_split

_MOST_NAMED = 8
_MOST_RANKED = 150
_MOST_SPLITS = 40
_TITLE = "Intervals by Candidate"
_NO_INTERVALS = "These splits support no interval."


def intervals(problem: ProblemRecord, tables: Tables) -> Iterator[Chart]:
    candidates = scored(problem)
    if len(candidates) > _MOST_NAMED:
        yield _by_rank(problem, candidates)
    elif candidates:
        yield _by_name(problem, candidates, tables)


def _group(problem: ProblemRecord, candidate: CandidateRecord) -> tuple[str, str]:
    """A label for the legend, and its colour."""
    if candidate.name == problem.recommended:
        return "recommended", GREEN
    if candidate.verdict in ("worse", "dropped"):
        return candidate.verdict, GREY
    return ("others" if problem.method == "none" else "best or tied"), BLUE


def _by_name(
    problem: ProblemRecord, candidates: Sequence[CandidateRecord], tables: Tables
) -> Chart:
    pitch = min(60, max(34, 188 / len(candidates)))  # points from one Candidate to the next
    plot = Plot(problem.metric, "", height=pitch * (len(candidates) + 0.2))
    scores = by_split(tables.scores(), problem.metric, problem)
    splits = spaced(scores.shape[1], _MOST_SPLITS)
    across = plot.axes.get_yaxis_transform()
    for row, candidate in enumerate(candidates):
        _, colour = _group(problem, candidate)
        own = scores[candidate.position, splits]
        plot.dots(
            own, np.full(len(own), row + 6.5 / pitch), color=colour, alpha=0.25, markersize=3.5
        )
        plot.line([candidate.low, candidate.high], [row, row], color=colour)
        plot.dots(candidate.means[problem.metric], row, color=colour, markersize=7.5)
        name = fitted(candidate.name, LINE_ROOM - 4)
        plot.axes.annotate(name, (0, row), (0, 7), xycoords=across, textcoords="offset points")
    plot.axes.set_ylim(len(candidates) - 0.6, -0.6)
    plot.axes.set_yticks([])
    caption = sentences(
        "The large dot is the mean, and each pale dot is a split.",
        _NO_INTERVALS if problem.method == "none" else "The line is the 95% interval.",
        len(splits) < scores.shape[1] and f"Abridged to {len(splits)} splits.",
    )
    return plot.chart(problem, "intervals", _TITLE, caption)


def _by_rank(problem: ProblemRecord, candidates: Sequence[CandidateRecord]) -> Chart:
    plot = Plot("rank", problem.metric)
    chosen = [c.name for c in candidates].index(problem.recommended or "")
    places = sorted({*spaced(len(candidates), _MOST_RANKED), chosen})
    groups: dict[tuple[str, str], list[int]] = {}
    for place in places:
        groups.setdefault(_group(problem, candidates[place]), []).append(place)
    for (label, colour), members in groups.items():
        ranks, own = [place + 1 for place in members], [candidates[place] for place in members]
        crowded = len(places) > 40 and colour != GREEN
        style = {"color": colour, "zorder": 3 if colour == GREEN else 2}
        lows, highs = [c.low for c in own], [c.high for c in own]
        plot.whiskers(ranks, lows, highs, alpha=0.3 if crowded else 0.7, **style)
        means = [c.means[problem.metric] for c in own]
        plot.dots(ranks, means, label, markersize=3 if crowded else 6, **style)
    low, high = plot.axes.get_ylim()
    if low <= problem.baseline <= high:
        plot.line([1, len(candidates)], [problem.baseline] * 2, "baseline", **GUIDE)
    plot.axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    caption = sentences(
        f"The means of {narration.counted(len(candidates), 'Candidate')}, best first.",
        _NO_INTERVALS if problem.method == "none" else "Each line is a 95% interval.",
        len(places) < len(candidates) and f"Abridged to {len(places)} evenly spaced ranks.",
    )
    return plot.chart(problem, "intervals", _TITLE, caption)
