"""Sending MLflow what it is missing."""

from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from runner._cli.commands.sweep import Printer
from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal, shown
from runner._config.interpolation import secrets_in
from runner._errors import StorageError
from runner._store.folder import find_run, finished_runs, read_run
from runner._tracking.destination import Destination
from runner._tracking.resend import destination_of
from runner._tracking.tracker import PARTS, tracking_to
from runner._wording import counted


def execute(arguments: Namespace, terminal: Terminal) -> int:
    words = parse_words(arguments, 0, 1, ["tracking.uri", "tracking.experiment"])
    named = [find_run(name, words.output_dir) for name in words.operands]
    runs = [read_run(folder) for folder in named or finished_runs(words.output_dir)]
    by_destination: dict[Destination, list[Path]] = defaultdict(list)
    for run in runs:
        if run.tracking or named or words.keys:
            destination = destination_of(run.tracking, words.keys, words.output_dir)
            by_destination[destination].append(run.path)
    if not runs:
        terminal.say(f"There is no finished run in {shown(words.output_dir)} to send.")
    if skipped := len(runs) - sum(map(len, by_destination.values())):
        terminal.say(
            f"Left out {counted(skipped, 'run')} with tracking=none; `sync RUN` sends one."
        )
    secrets = secrets_in(" ".join([*arguments.words, *(str(run.tracking) for run in runs)]))
    failures = [
        _send(terminal, destination, folders, secrets, keep_deleted=not named)
        for destination, folders in by_destination.items()
    ]
    if any(failures):
        raise StorageError(" ".join(filter(None, failures)))
    return 0


def _send(
    terminal: Terminal,
    destination: Destination,
    folders: list[Path],
    secrets: dict[str, str],
    keep_deleted: bool,
) -> str | None:
    """Returns what went wrong, so that one destination does not hold up the others."""
    added = 0
    with tracking_to(destination, secrets) as tracker:
        tracker.open(keep_deleted)
        for folder in folders:
            for part in PARTS:
                tracker.send(folder, part)
            delivery = tracker.wait(Printer(terminal))
            if delivery.failure:
                return (
                    f"MLflow did not get {folder.name}: {delivery.failure} Nothing is lost; run "
                    "sync again later, or with another tracking.uri."
                )
            added += delivery.added
    sent = f"{counted(added, 'MLflow run')} added" if added else "nothing was missing"
    terminal.say(f"MLflow holds {counted(len(folders), 'run')}: {sent}.")
    terminal.addresses("MLflow", delivery.links)
    return None
