"""Sending MLflow what it is missing."""

from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from runner._cli.commands.sweep import Printer
from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal
from runner._config.interpolation import secrets_in
from runner._errors import ConfigError, StorageError
from runner._store.folder import find_run, finished_runs, read_run
from runner._store.record import not_registered
from runner._text.notices import sentence
from runner._tracking.destination import Destination
from runner._tracking.resend import destination_of, is_own
from runner._tracking.tracker import PARTS, tracking_to
from runner._wording import counted, shown


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Send the named Run, or all. The status is 1 if a model was to be registered and was not."""
    keys = ["tracking.uri", "tracking.experiment", "tracking.register"]
    words = parse_words(arguments, 0, 1, keys)
    named = [find_run(name, words.output_dir) for name in words.operands]
    runs = [read_run(folder) for folder in named or finished_runs(words.output_dir)]
    registers = bool(words.keys.get("tracking.register"))
    if registers and not named:
        raise ConfigError(
            "tracking.register is for one run. Name it: sync RUN tracking.register=NAME."
        )
    by_destination: dict[Destination, list[Path]] = defaultdict(list)
    for run in runs:
        if run.tracking or named or words.keys:
            by_destination[destination_of(run, words.keys, words.output_dir)].append(run.path)
        if (run.tracking or {}).get("register") and not (registers or is_own(run)):
            terminal.note(
                f"{run.name} was made elsewhere, so its model is not registered unless you add "
                "tracking.register=NAME."
            )
    if not runs:
        terminal.say(f"There is no finished run in {shown(words.output_dir)} to send.")
    if skipped := len(runs) - sum(map(len, by_destination.values())):
        terminal.say(
            f"Left out {counted(skipped, 'run')} with tracking=none; `sync RUN` sends one."
        )
    secrets = secrets_in(
        " ".join([*arguments.words, *(str(r.tracking) for r in runs if is_own(r))])
    )
    failures = [
        _send(terminal, destination, folders, secrets, keep_deleted=not named)
        for destination, folders in by_destination.items()
    ]
    if any(failures):
        raise StorageError(" ".join(filter(None, failures)))
    refusals = not_registered(runs[0], words.keys["tracking.register"]) if registers else []
    for notice in refusals:
        terminal.warn(sentence(notice))
    return 1 if refusals else 0


def _send(
    terminal: Terminal,
    destination: Destination,
    folders: list[Path],
    secrets: dict[str, str],
    keep_deleted: bool,
) -> str | None:
    """Returns what went wrong, so that one destination does not hold up the others."""
    added, registered = 0, []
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
            registered += [
                f"Registered version {v} of the model '{m}'." for m, v in delivery.registered
            ]
    sent = (
        f"{counted(added, 'run or model', 'runs or models')} added"
        if added
        else "nothing was missing"
    )
    if registered and not added:
        sent = "all their files were there"
    terminal.say(f"MLflow holds {counted(len(folders), 'run')}: {sent}.")
    for line in registered:
        terminal.say(line)
    terminal.addresses("MLflow", delivery.links)
    return None
