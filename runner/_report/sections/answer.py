"""The first screen: the answer, the ranked table and the checks. Also the table in full."""

import math
from collections.abc import Iterator, Sequence

from runner._report.abridging import sentences
from runner._report.elements import Block, Bullets, Cell, Paragraph, Row, Span, Table
from runner._runs import narration
from runner._runs.record import CandidateRecord, ProblemRecord, RunRecord

_FIRST_SCREEN_ROWS = 8
_MOST_ROWS = 500
_MOST_UNFOLDED = 30
_MOST_WARNINGS = 30


def scored(problem: ProblemRecord) -> list[CandidateRecord]:
    return [c for c in problem.candidates if not math.isnan(c.means[problem.metric])]


def anchor(problem: ProblemRecord) -> str:
    return f"problem-{problem.number}"


def overview(run: RunRecord) -> Iterator[Block]:
    """What opens the report of several Problems."""
    rows = []
    for problem in run.problems:
        answer = ["-", "-"]
        if problem.recommended is not None:
            score = problem.candidate(problem.recommended).means[problem.metric]
            answer = [problem.recommended, f"{problem.metric} {narration.figure(score)}"]
        warned = f"{len(narration.warnings(problem)):,}"
        rows.append(Row([Cell(problem.label, anchor=anchor(problem)), *answer, warned]))
    caption = "Candidates are compared only within a Problem: one table of data and its splits."
    yield Table(["Problem", "recommended", "score", "warnings"], rows, [3], caption=caption)
    own = {f"{p.label}: {text}" for p in run.problems for text in narration.warnings(p)}
    if others := [text for text in run.warnings if text not in own]:
        yield _warnings(others)


def _warnings(texts: Sequence[str]) -> Bullets:
    more = len(texts) - _MOST_WARNINGS
    rest = [f"And {more:,} more in run.json."] if more > 0 else []
    return Bullets([*texts[:_MOST_WARNINGS], *rest], "warnings")


def answer(problem: ProblemRecord, run_warnings: Sequence[str]) -> Iterator[Block]:
    yield Paragraph(
        narration.headline(problem), "headline" if problem.recommended else "headline no"
    )
    if explanation := narration.explanation(problem):
        yield Paragraph(" ".join(explanation), "lead")
    yield _ranking(problem)
    if warnings := list(dict.fromkeys([*narration.warnings(problem), *run_warnings])):
        yield _warnings(warnings)
    else:
        yield Paragraph("The checks found nothing wrong.", "quiet")


def _leaders(problem: ProblemRecord, most: int) -> list[tuple[int, CandidateRecord]]:
    """With their ranks. The recommended Candidate is among them wherever it stands."""
    ranked = enumerate(problem.candidates, start=1)
    return [(rank, c) for rank, c in ranked if rank <= most or c.name == problem.recommended]


def _style(problem: ProblemRecord, candidate: CandidateRecord) -> str:
    return "recommended" if candidate.name == problem.recommended else candidate.verdict or ""


def _ranking(problem: ProblemRecord) -> Table:
    shown = [candidate for _, candidate in _leaders(problem, _FIRST_SCREEN_ROWS)]
    rows = [
        Row(narration.table_row(problem, candidate), _style(problem, candidate), span)
        for candidate, span in zip(shown, _spans(problem, shown), strict=True)
    ]
    if more := len(problem.candidates) - len(shown):
        rows.append(Row([f"and {more:,} more", "", "", ""], "aside"))
    rows.append(Row(narration.baseline_row(problem), "aside"))
    caption = sentences(
        f"Means over {narration.splits(problem)}.",
        any(c.verdict == "tied" for c in shown) and "Tied: the data cannot tell it from the best.",
        *narration.notes(problem),
    )
    return Table(narration.header(problem), rows, [1], caption=caption, style="ranking")


def _spans(problem: ProblemRecord, shown: Sequence[CandidateRecord]) -> list[Span | None]:
    ranges = [(c.low, c.means[problem.metric], c.high) for c in shown]
    ends = [end for own in ranges for end in own if not math.isnan(end)]
    start, length = min(ends, default=0), max(ends, default=0) - min(ends, default=0)
    if len(shown) == 1 or not length:
        return [None] * len(shown)
    shares = [[(end - start) / length for end in own] for own in ranges]
    return [None if math.isnan(low) else Span(low, mean, high) for low, mean, high in shares]


def every_candidate(problem: ProblemRecord) -> Table:
    listed = _leaders(problem, _MOST_ROWS)
    rows = [
        Row([str(rank), *narration.table_row(problem, c), *_particulars(c)], _style(problem, c))
        for rank, c in listed
    ]
    total = len(problem.candidates)
    caption = sentences(
        len(listed) < total and f"Abridged to {len(listed):,} of {total:,} Candidates.",
        f"p is the adjusted p-value against the best, and training is the {problem.metric} on "
        "training rows. summary.csv has every metric of every Candidate.",
    )
    return Table(
        ["rank", *narration.header(problem), "p", "training"],
        rows,
        numeric=[0, 2, 5, 6],
        title="Every Candidate",
        caption=caption,
        style="listing",
        folded=len(rows) > _MOST_UNFOLDED,
    )


def _particulars(candidate: CandidateRecord) -> list[str]:
    p = candidate.p_value
    spelled = "-" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"
    return [spelled, narration.figure(candidate.means["train_score"])]
