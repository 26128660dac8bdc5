"""What a Search did: the ensemble's members, the score against time, and the settings' effect."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from runner._execution.candidate_record import CandidateRecord
from runner._models.naming import varied_keys
from runner._report.drawing import GUIDE, INK, SERIES, Plot
from runner._report.elements import Block, Chart, Paragraph, Row, Span, Table
from runner._report.setting_influence import influence
from runner._store.record import ProblemRecord
from runner._store.tables import Tables
from runner._wording import figure

_LEAST_TO_EXPLAIN = 10  # Candidates of one model
_MOST_SETTINGS = 15


def search(problem: ProblemRecord, tables: Tables) -> Iterator[Block]:
    """The ensemble's members, the score against the time spent, and which settings mattered."""
    yield from (_members(problem, c) for c in problem.candidates if c.members)
    timed = [c for c in problem.candidates if c.is_judged and c.work is not None]
    timed = [c for c in timed if not math.isnan(c.means[problem.metric])]
    if len(timed) > 1:
        yield _progress(problem, sorted(timed, key=lambda candidate: candidate.work or 0))
    if problem.is_sampled:
        yield from _settings(problem, tables.scores())


def _members(problem: ProblemRecord, ensemble: CandidateRecord) -> Table:
    rows = [
        Row([name, figure(problem.candidate(name).means[problem.metric]), f"{share:.0%}"])
        for name, share in ensemble.members.items()
    ]
    caption = (
        "The ensemble has these weights. Its score is cross-fitted: each row was predicted "
        "with weights that were learned without it."
    )
    header = ["member", f"{problem.metric} alone", "weight"]
    return Table(header, rows, [1, 2], "The ensemble", caption)


def _progress(problem: ProblemRecord, timed: list[CandidateRecord]) -> Chart:
    seconds = np.array([candidate.work for candidate in timed], float)
    scores = np.array([candidate.means[problem.metric] for candidate in timed])
    best = np.maximum if problem.higher_is_better else np.minimum
    plot = Plot("seconds of fitting", problem.metric)
    plot.line(seconds, best.accumulate(scores), "best so far", color=INK, drawstyle="steps-post")
    models = list(
        dict.fromkeys(c.model for c in problem.candidates if c.work is not None and c.is_judged)
    )
    for model, colour in zip(models, SERIES, strict=False):
        is_model = [candidate.model == model for candidate in timed]
        plot.dots(seconds[is_model], scores[is_model], model, color=colour)
    for ensemble in (c for c in problem.candidates if c.members and c.is_judged):
        plot.line([0, seconds[-1]], [ensemble.means[problem.metric]] * 2, "ensemble", **GUIDE)
    caption = (
        "A dot is a candidate that ran on every split, at the time when it had done so. The "
        "seconds are summed over all cores, and include the fits that came from the cache."
    )
    return plot.chart(problem, "search", f"{problem.metric} against the time spent", caption)


def _settings(problem: ProblemRecord, scores: pd.DataFrame) -> Iterator[Block]:
    by_split = scores.pivot(index="candidate", columns="split", values=problem.metric)
    tried = [c for c in problem.candidates if not c.failure and "rung" not in c.origin]
    found = []
    for model, keys in varied_keys([(c.model, c.spelled) for c in tried]).items():
        alike = [candidate for candidate in tried if candidate.model == model]
        shared = by_split.loc[[candidate.position for candidate in alike]].dropna(axis=1)
        if len(alike) >= _LEAST_TO_EXPLAIN and not shared.empty:
            means = shared.mean(axis=1).to_numpy()
            for key in keys:
                share = influence([candidate.settings.get(key) for candidate in alike], means)
                found.append(
                    (share, [model, key, alike[0].spelled.get(key, "-"), f"{len(alike):,}"])
                )
    rows = [
        Row([*cells, f"{share:.0%}"], span=Span(share, share, share, origin=0))
        for share, cells in sorted(found, key=lambda pair: -pair[0])[:_MOST_SETTINGS]
    ]
    caption = (
        "The share of the differences in rank among a model's candidates that goes with the "
        "setting, on the splits that all of them ran. It is a guide: the search chose the values."
    )
    header = ["model", "setting", "in its best", "candidates", "share"]
    if rows:
        yield Table(header, rows, [3, 4], "Which settings mattered", caption)
    else:
        few = f"It takes {_LEAST_TO_EXPLAIN} candidates of a model to say which settings mattered."
        yield Paragraph(few, "quiet")
