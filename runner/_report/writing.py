"""Writing a Run's report."""

from runner._files import write_file
from runner._report.contents import compose
from runner._report.markup import template
from runner._runs.folder import read_run
from runner._runs.record import RunRecord

_PAGES = ("report.html", "report.md")


def write_report(run: RunRecord) -> None:
    """Write report.html, report.md and charts/ into a folder that holds the Run's results."""
    # Storing changes some values (infinity becomes null, a tuple a list). Reading them back is
    # what makes the sweep's report the same, byte for byte, as any later one.
    report = compose(read_run(run.path, unfinished=True))
    for chart in report.charts:
        write_file(run.path / chart.file, chart.svg, durable=False)
    for name in _PAGES:
        write_file(run.path / name, template(name).render(report=report))
