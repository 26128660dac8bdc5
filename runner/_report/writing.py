"""Writing a Run's report."""

from runner._files import write_file
from runner._report.contents import compose
from runner._report.markup import template
from runner._report.paper_table import exported
from runner._store.folder import read_run
from runner._store.record import RunRecord
from runner._store.shared import shared_view
from runner._text.across_datasets import across_datasets

_PAGES = ("report.html", "report.md")


def write_report(run: RunRecord) -> None:
    """Write report.html, report.md, charts/ and the tables across data sets, from the folder."""
    # Storing changes some values (infinity becomes null, a tuple a list). Reading them back is
    # what makes the sweep's report the same, byte for byte, as any later one.
    run = shared_view(read_run(run.path, unfinished=True))
    report = compose(run)
    if across := across_datasets(run):
        for name, text in exported(across).items():
            write_file(run.path / name, text)
    for chart in report.charts:
        write_file(run.path / chart.file, chart.svg, durable=False)
    for name in _PAGES:
        write_file(run.path / name, template(name).render(report=report))
