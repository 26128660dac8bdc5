"""The score against each swept setting, and a heat map of two."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from runner._execution.candidate_record import CandidateRecord
from runner._keys import spell
from runner._models.naming import varied_keys
from runner._report.abridging import fitted, joined, thinned, width
from runner._report.drawing import GREEN, LINE_ROOM, SERIES, Plot
from runner._report.elements import Block, Cell, Chart, Paragraph, Row, Table, corner
from runner._store.record import ProblemRecord
from runner._text import narration
from runner._wording import figure

_MOST_SETTINGS = 6
_MOST_POINTS = 60
_MOST_MAPS = 3
_MAP_ROWS, _MAP_COLUMNS = 15, 10

Ranked = Sequence[CandidateRecord]  # the Candidates of one model, best first


def settings(problem: ProblemRecord) -> Iterator[Block]:
    """Charts of the score against each setting. Dropped Candidates' means are not comparable."""
    kept = [candidate for candidate in problem.candidates if candidate.verdict != "dropped"]
    by_model: dict[str, list[CandidateRecord]] = {}
    for candidate in kept:
        by_model.setdefault(candidate.model, []).append(candidate)
    varied = varied_keys([(c.model, c.spelled) for c in kept])
    keys = [key for key in problem.varied if any(key in names for names in varied.values())]
    for number, key in enumerate(keys[:_MOST_SETTINGS], start=1):
        sweeping = [ranked for model, ranked in by_model.items() if key in varied[model]]
        yield _profile(problem, key, number, sweeping)
    mapped = [model for model in by_model if len(varied[model]) > 1]
    for model in mapped[:_MOST_MAPS]:
        yield _heat_map(problem, by_model[model], varied[model])
    if len(keys) > _MOST_SETTINGS or len(mapped) > _MOST_MAPS:
        limits = f"{_MOST_SETTINGS} settings and {_MOST_MAPS} heat maps"
        yield Paragraph(f"Abridged to at most {limits}; summary.csv has the rest.", "quiet")


def _values(candidates: Ranked, key: str) -> dict[str, str]:
    """Each value's full spelling and its label: numbers in order, then words, then null."""
    found = {c.spelled[key]: c.settings[key] for c in candidates if key in c.settings}
    ordered = sorted(found.items(), key=lambda item: _order(item[1]))
    return {text: f"{v:.4g}" if _is_long(v) else text for text, v in ordered}


def _is_long(value: Any) -> bool:
    return isinstance(value, float) and len(spell(value)) > 7


def _order(value: Any) -> tuple[int, float, str]:
    if isinstance(value, int | float):
        return (0, value, "")
    return (2 if value is None else 1, 0, spell(value))


def _best_by(ranked: Ranked, *keys: str) -> dict[tuple[str, ...], CandidateRecord]:
    best: dict[tuple[str, ...], CandidateRecord] = {}
    for candidate in ranked:
        if all(key in candidate.settings for key in keys):
            best.setdefault(tuple(candidate.spelled[key] for key in keys), candidate)
    return best


def _profile(problem: ProblemRecord, key: str, number: int, sweeping: Sequence[Ranked]) -> Chart:
    by_model = sweeping[: len(SERIES)]
    values = _values([candidate for ranked in by_model for candidate in ranked], key)
    places = {value: place for place, value in enumerate(values)}
    known = [ranked[0].model_class.KEYS.get(key) for ranked in by_model]
    labels = {each.label if each else "" for each in known}
    plot = Plot((len(labels) == 1 and labels.pop()) or key, problem.metric)
    has_others = has_gaps = False
    for index, (ranked, colour) in enumerate(zip(by_model, SERIES, strict=False)):
        best = _best_by(ranked, key)
        has_others |= len(best) < len(ranked)
        shown = thinned([value for value in values if (value,) in best], _MOST_POINTS)
        points = [best[value,] for value in shown]
        has_gaps |= any(math.isnan(c.means[problem.metric]) for c in points)
        x = [places[value] + 0.06 * (index - (len(by_model) - 1) / 2) for value in shown]
        plot.whiskers(
            x, [c.low for c in points], [c.high for c in points], color=colour, alpha=0.35
        )
        plot.line(
            x,
            [c.means[problem.metric] for c in points],
            ranked[0].model if len(by_model) > 1 else None,
            color=colour,
            marker="o" if len(points) <= 25 else "",
        )
    _ring_selected(plot, problem, key, by_model, places)
    _label_values(plot, list(values.values()))
    modelled = f" for {by_model[0][0].model}" if len(by_model) == 1 else ""
    caption = joined(
        "The best candidate at each value." if has_others else "The mean at each value.",
        problem.method != "none" and "Upright lines are 95% intervals.",
        "Values are in order, not to scale.",
        has_gaps and "A gap is a value without a score.",
        len(values) > _MOST_POINTS and f"Abridged to {_MOST_POINTS} of {len(values):,} values.",
        len(by_model) < len(sweeping) and f"Abridged to the best {len(by_model)} models.",
    )
    name = "-".join(["setting", str(number), *re.findall("[A-Za-z0-9_]+", key[:40])])
    return plot.chart(problem, name, f"{problem.metric} against {key}{modelled}", caption)


def _ring_selected(
    plot: Plot, problem: ProblemRecord, key: str, by_model: Sequence[Ranked], places: dict[str, int]
) -> None:
    chosen = problem.candidate(problem.selected)
    if key in chosen.settings and any(ranked[0].model == chosen.model for ranked in by_model):
        place, score = places[chosen.spelled[key]], chosen.means[problem.metric]
        ring = {"markersize": 11, "markerfacecolor": "none", "markeredgewidth": 1.6}
        plot.dots(place, score, narration.mark(problem), color=GREEN, **ring)


def _label_values(plot: Plot, labels: Sequence[str]) -> None:
    room = max(12, (LINE_ROOM - 12) // len(labels) - 1)
    widest = min(room, max(map(width, labels)))
    step = math.ceil(len(labels) / min(10, (LINE_ROOM - 6) // (widest + 1)))
    places = range(0, len(labels), step)
    plot.axes.set_xticks(places, [fitted(labels[place], room) for place in places])
    margin = max(0.5, 0.04 * len(labels))
    plot.axes.set_xlim(-margin, len(labels) - 1 + margin)


def _heat_map(problem: ProblemRecord, ranked: Ranked, keys: Sequence[str]) -> Table:
    values = {key: _values(ranked, key) for key in keys}
    down, across = sorted(keys, key=lambda key: -len(values[key]))[:2]
    best = _best_by(ranked, down, across)
    chosen = _best_by([c for c in ranked if c.name == problem.selected], down, across)
    kept = next(iter(chosen or best), ("", ""))
    rows = thinned(list(values[down]), _MAP_ROWS, kept[:1])
    columns = thinned(list(values[across]), _MAP_COLUMNS, kept[1:])
    shown = {(r, c): best[r, c] for r in rows for c in columns if (r, c) in best}
    cells = _shaded(problem, shown, marked=set(chosen))
    caption = joined(
        "Darker is better.",
        bool(chosen) and "The selected candidate's cell is in bold.",
        len(keys) > 2 and "Each cell shows its best candidate.",
        len(rows) * len(columns) < len(values[down]) * len(values[across])
        and f"Abridged from {len(values[down]):,} by {len(values[across]):,} values.",
    )
    return Table(
        [
            corner(down, across),
            *(values[across][column] for column in columns),
        ],
        [Row([values[down][r], *(cells.get((r, c), "") for c in columns)]) for r in rows],
        numeric=range(1, len(columns) + 1),
        title=f"Heat map of {problem.metric} for {ranked[0].model}",
        caption=caption,
        style="matrix half" if len(columns) <= 4 else "matrix compact",
    )


def _shaded(
    problem: ProblemRecord,
    shown: dict[tuple[str, str], CandidateRecord],
    marked: set[tuple[str, ...]],
) -> dict[tuple[str, str], Cell]:
    sign = 1 if problem.higher_is_better else -1
    scores = {place: candidate.means[problem.metric] for place, candidate in shown.items()}
    merits = {place: sign * score for place, score in scores.items() if not math.isnan(score)}
    # The scale leaves out the worst tenth, as one poor cell would make all the others look alike.
    ordered = sorted(merits.values()) or [0]
    best, floor = ordered[-1], ordered[len(ordered) // 10]
    reach = (best - floor) or (best - ordered[0]) or 1
    shades = {place: max(0.05, 1 - (best - merit) / reach) for place, merit in merits.items()}
    return {
        place: Cell(
            "failed" if candidate.failure else figure(scores[place]),
            shades.get(place, 0),
            place in marked,
        )
        for place, candidate in shown.items()
    }
