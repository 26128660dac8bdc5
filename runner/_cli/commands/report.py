"""Writing a Run's report again, from its folder alone."""

from argparse import Namespace

from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal
from runner._files import no_wider_than
from runner._report.writing import write_report
from runner._store.folder import find_run, read_run
from runner._wording import shown


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Write a stored Run's report again."""
    words = parse_words(arguments, 1, 1)
    run = read_run(find_run(words.operands[0], words.output_dir))
    with no_wider_than([run.path / "run.json"]):
        write_report(run)
    terminal.address("Report", shown(run.path / "report.html"))
    return 0
