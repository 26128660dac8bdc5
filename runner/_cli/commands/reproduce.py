"""Fitting a Run again and comparing every score."""

from argparse import Namespace

from runner._cli.commands.sweep import Printer
from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal
from runner._pipeline.reproduce import reproduce
from runner._store.folder import find_run, read_run


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Print what agrees and what differs. The status is 1 if anything differs."""
    moved = ["dataset", "dataset.path", "split.test_path"]
    words = parse_words(arguments, 1, 1, [*moved, "engine.workers"])
    run = read_run(find_run(words.operands[0], words.output_dir))
    reproduction = reproduce(run, words.keys, arguments.trust.split(","), Printer(terminal))
    if reproduction.differences:
        terminal.say(f"{run.name} did not reproduce.", "bold red")
    else:
        terminal.say(f"Reproduced {run.name}.", "bold green")
    for text in reproduction.agreements:
        terminal.say(text)
    for text in reproduction.differences:
        terminal.check(text)
    if reproduction.drift:
        terminal.say("What has changed since the run:")
    elif reproduction.differences:
        terminal.say("The packages, the code and the platform are those of the run.")
    for text in reproduction.drift:
        terminal.say(text, indent="  ")
    return 1 if reproduction.differences else 0
