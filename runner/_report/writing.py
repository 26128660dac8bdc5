"""Writing a Run's report."""

from runner._files import write_file
from runner._runs import wording
from runner._runs.record import RunRecord


def write_report(run: RunRecord) -> None:
    for name in ("report.html", "report.md"):
        write_file(run.path / name, "\n".join(map(wording.headline, run.problems)))
