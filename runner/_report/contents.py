"""Which sections a Run's report has, and in what order."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from runner._report.drawing import house_style
from runner._report.elements import Block, Paragraph, Report, Section
from runner._report.sections import background, training
from runner._report.sections.across_datasets import across
from runner._report.sections.answer import anchor, answer, comparison, overview, warnings
from runner._report.sections.decision import decision
from runner._report.sections.effects import effects
from runner._report.sections.importance import importance
from runner._report.sections.performance import performance
from runner._report.sections.search import search
from runner._report.sections.settings import settings
from runner._report.sections.subgroups import subgroups
from runner._report.sections.tree import tree
from runner._report.sections.what_if import what_if
from runner._store.record import ProblemRecord, RunRecord
from runner._store.tables import Tables
from runner._text.across_datasets import across_datasets
from runner._wording import listed

_MOST_IN_FULL = 10  # problems
_ABRIDGED = f"Abridged: only the first {_MOST_IN_FULL} problems have charts. See summary.csv."


def compose(run: RunRecord) -> Report:
    """A Run's report, as sections of blocks."""
    with house_style():
        sections = [section for section in _sections(run) if section.blocks]
    created = datetime.fromisoformat(run.created)
    return Report(_title(run), f"Run {run.title}, {created:%Y-%m-%d %H:%M %Z}", sections)


def _title(run: RunRecord) -> str:
    if len(run.problems) == 1:
        return f"Which model for {run.problems[0].target} in {run.problems[0].label}?"
    datasets = list(dict.fromkeys(problem.dataset for problem in run.problems))
    return f"Which model for {listed(datasets)}?"


def _sections(run: RunRecord) -> Iterator[Section]:
    several = len(run.problems) > 1
    if several:
        yield Section("", list(overview(run)))
    if found := across_datasets(run):
        yield Section("Across the data sets", list(across(run, found)), anchor="across")
    for index, problem in enumerate(run.problems):
        opening, place = list(answer(run, problem)), anchor(problem)
        yield Section(problem.label if several else "", opening, anchor=place)
        parts: list[tuple[str, Iterable[Block]]]
        parts = [("What could make it wrong", warnings(problem, [] if several else run.notices))]
        if index < _MOST_IN_FULL:
            parts += _evidence(run, problem)
        else:
            opening.append(Paragraph(_ABRIDGED, "quiet"))
        for number, (title, blocks) in enumerate(parts, start=1):
            yield Section(title, list(blocks), 3 if several else 2, f"{place}-{number}")
    yield Section("Provenance", list(background.provenance(run)), anchor="provenance")
    yield Section("Reproduce", list(background.reproduction(run)), anchor="reproduce")


def _evidence(run: RunRecord, problem: ProblemRecord) -> Iterator[tuple[str, Iterable[Block]]]:
    """The sections in the order of a reader's questions."""
    tables = Tables(run.problem_folder(problem))
    has_scores = problem.selected is not None
    if has_scores:
        yield (
            "What drives the outcome",
            [*importance(problem, tables), *effects(run, problem), *what_if(problem)],
        )
        yield "The decision", decision(problem, tables)
        yield "Does it work for everyone?", subgroups(problem)
        yield "How well it predicts", performance(problem, tables)
    by_setting = settings(problem) if has_scores and not problem.is_sampled else ()
    yield "The comparison", [*search(problem, tables), *by_setting, *comparison(problem)]
    yield "Inside the fits on the first split", _diagnostics(problem, tables)
    yield "Data", background.data(problem)
    yield "Method", background.method(problem)


def _diagnostics(problem: ProblemRecord, tables: Tables) -> Iterator[Block]:
    stored = tables.diagnostics()
    for number, drawn in enumerate(stored.curves, start=1):
        yield training.curves(problem, drawn, number)
    if stored.out_of_bag:
        yield from training.out_of_bag(problem, stored.out_of_bag)
    if stored.tree:
        yield tree(problem, stored.tree, tables.rare_labels())
