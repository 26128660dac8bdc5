"""A Problem's answer and ranked table."""

from runner._cli.terminal import Terminal
from runner._runs import narration
from runner._runs.record import CandidateRecord, ProblemRecord

_MOST_ROWS = 30
_MOST_WARNINGS = 8
_STYLES = {"worse": "dim", "dropped": "dim", "failed": "red"}


def print_ranking(terminal: Terminal, problem: ProblemRecord, whole: bool = False) -> None:
    """Unless `whole`, a long table is cut short and points to summary.csv."""
    terminal.say()
    terminal.say(narration.headline(problem), "bold")
    terminal.say(" ".join(narration.explanation(problem)))
    terminal.say()
    terminal.say(f"{problem.label}, {narration.splits(problem)}")
    listed = [
        candidate
        for place, candidate in enumerate(problem.candidates)
        if whole or place < _MOST_ROWS or candidate.name == problem.recommended
    ]
    rows = [_row(problem, candidate) for candidate in listed]
    styles = [
        "bold" if c.name == problem.recommended else _STYLES.get(c.verdict or "", "")
        for c in listed
    ]
    if more := len(problem.candidates) - len(listed):
        rows.append([f"and {more:,} more in summary.csv", "", "", ""])
    rows.append(narration.baseline_row(problem))
    terminal.table(narration.header(problem), rows, [*styles, "dim", "dim"], right=[1])
    for note in ["* recommended"] * bool(problem.recommended) + narration.notes(problem):
        terminal.say(note, "dim")
    warnings = narration.warnings(problem)
    if warnings:
        terminal.say()
    for text in warnings[:_MOST_WARNINGS]:
        terminal.check(text)
    if len(warnings) > _MOST_WARNINGS:
        terminal.check(f"The report has {len(warnings) - _MOST_WARNINGS:,} more warnings.")


def _row(problem: ProblemRecord, candidate: CandidateRecord) -> list[str]:
    *cells, verdict = narration.table_row(problem, candidate)
    return [*cells, verdict.replace(", recommended", " *")]  # names need the room
