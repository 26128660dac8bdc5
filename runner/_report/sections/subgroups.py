"""The selected Candidate's scores in the groups of explain.by."""

from collections.abc import Iterator

from runner._report.elements import Block, Row, Table
from runner._store.record import ProblemRecord
from runner._text import findings


def subgroups(problem: ProblemRecord) -> Iterator[Block]:
    """Each group's score and error rates."""
    if not problem.subgroups:
        return
    header, rows = findings.subgroup_table(problem)
    caption = (
        "These come from the test predictions. A star marks a gap to the other rows that is more "
        "than chance, allowing for how many gaps were looked at. subgroups.csv has the figures."
    )
    yield Table(
        header,
        [Row(row) for row in rows],
        range(1, len(header)),
        "Scores by group",
        caption,
        "compact",
    )
