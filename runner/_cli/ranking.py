"""A Problem's answer and ranked table."""

import re

from runner._cli.terminal import Terminal
from runner._execution.candidate_record import CandidateRecord
from runner._store.record import ProblemRecord, RunRecord
from runner._text import narration
from runner._text.across_datasets import across_datasets, spell_p
from runner._text.findings import subgroup_table
from runner._text.search_narration import shortlist

_MOST_ROWS = 30
_MOST_WARNINGS = 8
_STYLES = {"worse": "dim", "dropped": "dim", "failed": "red"}


def print_ranking(terminal: Terminal, problem: ProblemRecord, whole: bool = False) -> None:
    """Print a Problem's answer and table. Unless `whole`, a long table is cut short."""
    terminal.say()
    terminal.say(narration.headline(problem), "bold")
    for text in narration.objections(problem):
        terminal.check(text)
    terminal.say(" ".join(narration.explanation(problem)))
    terminal.say()
    terminal.say(f"{problem.label}, {narration.splits(problem)}")
    listed = problem.candidates if whole else shortlist(problem, _MOST_ROWS)
    rows = [_row(problem, candidate) for candidate in listed]
    styles = [
        "bold" if c.name == problem.selected else _STYLES.get(c.verdict or "", "") for c in listed
    ]
    if more := len(problem.candidates) - len(listed):
        rows.append([f"and {more:,} more in summary.csv", "", "", ""])
    rows.append(narration.baseline_row(problem))
    terminal.table(narration.header(problem), rows, [*styles, "dim", "dim"], right=[1])
    if problem.selection:
        terminal.say(f"* {narration.mark(problem)}", "dim")
    for note in narration.notes(problem):
        terminal.say(note, "dim")
    if problem.findings:
        terminal.say()
        terminal.say(" ".join(problem.findings))
    if problem.subgroups:
        terminal.say()
        header, cells = subgroup_table(problem)
        terminal.table(header, cells, right=range(1, len(header)))
    warnings = [
        text for text in narration.warnings(problem) if text not in narration.objections(problem)
    ]
    if warnings:
        terminal.say()
    for text in warnings[:_MOST_WARNINGS]:
        terminal.check(text)
    if len(warnings) > _MOST_WARNINGS:
        terminal.check(f"The report has {len(warnings) - _MOST_WARNINGS:,} more warnings.")


def print_across(terminal: Terminal, run: RunRecord) -> None:
    """The mean ranks, if the Run has several data sets."""
    if not (found := across_datasets(run)):
        return
    terminal.say()
    terminal.say(found.headline(), "bold")
    terminal.say(" ".join(found.explanation()))
    ranks = found.ranks_frame()
    rows = [
        [name, f"{rank:.2f}", spell_p(p), verdict]
        for name, rank, verdict, p in ranks.head(_MOST_ROWS).itertuples(index=False)
    ]
    if more := len(ranks) - len(rows):
        rows.append([f"and {more:,} more in ranks.csv", "", "", ""])
    if rows:
        terminal.say()
        styles = [_STYLES.get(row[-1], "") for row in rows]
        terminal.table(["candidate", "mean rank", "p", "verdict"], rows, styles, right=[1, 2])


def _row(problem: ProblemRecord, candidate: CandidateRecord) -> list[str]:
    *cells, verdict = narration.table_row(problem, candidate)
    return [*cells, re.sub(f",? ?{narration.mark(problem)}", " *", verdict)]  # names need the room
