"""Ranking Candidates across Runs."""

from argparse import Namespace

from runner._cli.parsed_arguments import parse_words
from runner._cli.ranking import print_ranking
from runner._cli.terminal import Terminal
from runner._pipeline.compare import compare_runs
from runner._runs.folder import find_run, read_run


def execute(arguments: Namespace, terminal: Terminal) -> int:
    words = parse_words(arguments, 2, None, ["metric"])
    runs = [read_run(find_run(name, words.output_dir)) for name in words.operands]
    problems = compare_runs(runs, words.keys.get("metric"))
    for number, run in enumerate(runs, start=1):
        terminal.say(f"[{number}] {run.name}", "dim")
    for problem in problems:
        print_ranking(terminal, problem, whole=True)
    return 0
