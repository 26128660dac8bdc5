"""The answer with its ranked table, the warnings about it, and what that table leaves out."""

import math
import shlex
from collections.abc import Iterator, Sequence

from runner._execution.candidate_record import CandidateRecord
from runner._report.abridging import joined
from runner._report.elements import Block, Bullets, Cell, Command, Paragraph, Row, Span, Table
from runner._store.record import ProblemRecord, RunRecord
from runner._text import findings, narration
from runner._text.search_narration import shortlist
from runner._wording import figure

_FIRST_SCREEN_ROWS = 8
_MOST_ROWS = 500
_MOST_WARNINGS = 30


def anchor(problem: ProblemRecord) -> str:
    """The name under which a Problem's section is linked."""
    return f"problem-{problem.number}"


def overview(run: RunRecord) -> Iterator[Block]:
    """What opens the report of several Problems."""
    rows = []
    for problem in run.problems:
        cells = [problem.selected, narration.promise(problem)] if problem.selected else ["-", "-"]
        warned = f"{len(_warnings_of(problem)):,}"
        rows.append(Row([Cell(problem.label, anchor=anchor(problem)), *cells, warned]))
    caption = "Candidates are compared only within a problem: one table of data and its splits."
    yield Table(["problem", "use", "score", "warnings"], rows, [3], caption=caption)
    if run.notices:
        yield _warnings(run.notices)


def _warnings_of(problem: ProblemRecord) -> list[str]:
    return [*narration.warnings(problem), *problem.notices]


def _warnings(texts: Sequence[str]) -> Bullets:
    more = len(texts) - _MOST_WARNINGS
    rest = [f"And {more:,} more in run.json."] if more > 0 else []
    return Bullets([*texts[:_MOST_WARNINGS], *rest], "warnings")


def answer(run: RunRecord, problem: ProblemRecord) -> Iterator[Block]:
    """The headline, what voids it, the reasons for it, and the ranked table."""
    objections = narration.objections(problem)
    is_sound = problem.selected and not objections
    yield Paragraph(narration.headline(problem), "headline" if is_sound else "headline no")
    if objections:
        yield _warnings(objections)
    if explanation := narration.explanation(problem):
        yield Paragraph(" ".join(explanation), "lead")
    # A Run of release 1.1.0 stores no sentences, only the figures behind them.
    if found := problem.findings or [*findings.column_worth(problem), *findings.row_worth(problem)]:
        yield Paragraph(" ".join(found), "lead")
    if problem.saved_model and problem.threshold is not None and len(run.problems) == 1:
        yield Paragraph("To find the rows to flag in a new file:")
        yield Command(f"python -m runner predict {shlex.quote(run.name)} NEW.csv -o flagged.csv")
    yield _ranking(problem)


def warnings(problem: ProblemRecord, run_notices: Sequence[str]) -> Iterator[Block]:
    """What could make the answer wrong, beyond what stands under the headline."""
    said = narration.objections(problem)
    if texts := [t for t in dict.fromkeys([*_warnings_of(problem), *run_notices]) if t not in said]:
        yield _warnings(texts)


def _leaders(problem: ProblemRecord, most: int) -> list[tuple[int, CandidateRecord]]:
    """The leading Candidates with their ranks, and the selected one wherever it stands."""
    ranked = enumerate(problem.candidates, start=1)
    return [(rank, c) for rank, c in ranked if rank <= most or c.name == problem.selected]


def _style(problem: ProblemRecord, candidate: CandidateRecord) -> str:
    return "selected" if candidate.name == problem.selected else candidate.verdict or ""


def _ranking(problem: ProblemRecord) -> Table:
    shown = shortlist(problem, _FIRST_SCREEN_ROWS)
    rows = [
        Row(narration.table_row(problem, candidate), _style(problem, candidate), span)
        for candidate, span in zip(shown, _spans(problem, shown), strict=True)
    ]
    if more := len(problem.candidates) - len(shown):
        rows.append(Row([f"and {more:,} more", "", "", ""], "aside"))
    rows.append(Row(narration.baseline_row(problem), "aside"))
    caption = joined(
        f"Means over {narration.splits(problem)}.",
        any(c.verdict == "tied" for c in shown) and "Tied: the data cannot tell it from the best.",
        *narration.notes(problem),
    )
    return Table(narration.header(problem), rows, [1], caption=caption, style="ranking")


def _spans(problem: ProblemRecord, shown: Sequence[CandidateRecord]) -> list[Span | None]:
    ranges = [(c.low, c.means[problem.metric], c.high) for c in shown]
    ends = [end for triple in ranges for end in triple if not math.isnan(triple[0])]
    start, length = min(ends, default=0), max(ends, default=0) - min(ends, default=0)
    if len(shown) == 1 or not length:
        return [None] * len(shown)
    shares = [[(end - start) / length for end in triple] for triple in ranges]
    return [None if math.isnan(low) else Span(low, mean, high) for low, mean, high in shares]


def comparison(problem: ProblemRecord) -> Iterator[Table]:
    """Each Candidate's test against the best. Scores are repeated only if the ranking was cut."""
    listed, total = _leaders(problem, _MOST_ROWS), len(problem.candidates)
    caption = joined(
        len(listed) < total and f"Abridged to {len(listed):,} of {total:,} candidates.",
        f"p is the adjusted p-value against the best, and training is the {problem.metric} on "
        "training rows. summary.csv has every metric of every candidate.",
    )
    if total > _FIRST_SCREEN_ROWS or problem.is_sampled:
        header = ["rank", *narration.header(problem), "p", "training"]
        rows = [
            Row([str(rank), *narration.table_row(problem, c), *_particulars(c)], _style(problem, c))
            for rank, c in listed
        ]
        yield Table(header, rows, [0, 2, 5, 6], "Every candidate", caption, "listing", folded=True)
    elif total > 1 and problem.best:
        top = problem.candidate(problem.best).means[problem.metric]
        rows = [
            Row([c.name, figure(abs(top - c.means[problem.metric])), *_particulars(c)])
            for c in problem.candidates
            if c.is_judged
        ]
        header = ["candidate", "behind the best", "p", "training"]
        if all(math.isnan(c.means["train_score"]) for c in problem.candidates):
            header, rows = header[:-1], [Row(row.cells[:-1]) for row in rows]
            caption = "p is the adjusted p-value against the best."
        yield Table(header, rows, range(1, len(header)), "Against the best", caption, "compact")


def _particulars(candidate: CandidateRecord) -> list[str]:
    p = candidate.p_value
    spelled = "-" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"
    return [
        spelled,
        figure(candidate.means["train_score"]) if candidate.is_judged else "-",
    ]
