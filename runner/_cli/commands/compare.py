"""Ranking Candidates across Runs."""

from argparse import Namespace
from collections.abc import Sequence

from runner._cli.parsed_arguments import parse_words
from runner._cli.ranking import print_ranking
from runner._cli.terminal import Terminal
from runner._pipeline.compare import compare_runs
from runner._pipeline.config_differences import config_differences
from runner._store.folder import find_run, read_run
from runner._store.record import RunRecord


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Print the comparison of the named Runs."""
    words = parse_words(arguments, 2, None, ["metric"])
    runs = [read_run(find_run(name, words.output_dir)) for name in words.operands]
    for number, run in enumerate(runs, start=1):
        terminal.say(f"[{number}] {run.title}", "dim")
    # First, since runs that cannot be ranked together are refused for one of these differences.
    _print_differences(terminal, runs)
    for problem in compare_runs(runs, words.keys.get("metric")):
        print_ranking(terminal, problem, whole=True)
    return 0


def _print_differences(terminal: Terminal, runs: Sequence[RunRecord]) -> None:
    terminal.say()
    if not (differences := config_differences(runs)):
        terminal.say("Their configs are the same.")
        return
    terminal.say("Their configs differ in:")
    for key, values in differences.items():
        said = (f"[{number}] {value}" for number, value in enumerate(values, start=1))
        terminal.line(f"  {key:{max(map(len, differences))}}  {'  '.join(said)}")
