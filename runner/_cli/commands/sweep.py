"""The main job. Its heavy imports come after validation, so that a mistake is answered at once."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from runner._cli.arguments import PROGRAM
from runner._cli.progress import progress, search_progress
from runner._cli.terminal import Terminal
from runner._config.experiment import Experiment
from runner._config.keys import GROUPS
from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from runner._config.saved_config import shown_config
from runner._errors import ConfigError
from runner._keys import spell
from runner._observer import Observer
from runner._secrets import safe_argument
from runner._tracking.tracker import tracker_for
from runner._version import __version__
from runner._wording import shown, where

if TYPE_CHECKING:
    from runner._pipeline.run import Outcome
    from runner._store.record import RunRecord


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Run the sweep, or only show it. The status is 1 if a part of it failed."""
    if arguments.cfg and (arguments.json or arguments.dry_run):
        raise ConfigError("--cfg job prints YAML and stops. Leave out --json and --dry-run.")
    if (arguments.package or arguments.resolve) and not arguments.cfg:
        raise ConfigError("--package and --resolve shape what --cfg job prints. Add it.")
    if arguments.shell_completion:
        from runner._cli.completion import complete

        sys.stdout.write(complete(arguments.words, arguments.config_dir))
        return 0
    request = parse_request(
        arguments.words,
        multirun=arguments.multirun,
        config_dir=arguments.config_dir,
        config_name=arguments.config_name,
    )
    experiment = resolve_request(request)
    if arguments.cfg:
        sys.stdout.write(shown_config(experiment.config, arguments.package, arguments.resolve))
        return 0
    if arguments.info:
        _print_info(terminal, experiment)
        return 0
    if arguments.dry_run:
        from runner._cli.preview import preview

        preview(experiment, Printer(terminal), terminal, arguments.json)
        return 0
    with tracker_for(experiment) as tracker:
        from runner._pipeline.run import make_run

        outcome = make_run(experiment, arguments.typed, Printer(terminal), tracker)
    _print_places(terminal, outcome, experiment)
    if arguments.json:
        from runner._store.folder import run_json, to_json

        record = {**run_json(outcome.run), "path": str(outcome.run.path)}
        sys.stdout.write(to_json(record, ascii_only=True))
    return 0 if outcome.succeeded else 1


class Printer(Observer):
    """Shows a sweep's progress and its answer on the terminal."""

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal

    def understood(self, description: Sequence[str]) -> None:
        self.terminal.say(description[0])
        for line in description[1:]:
            self.terminal.say(line, "dim", indent="  ")

    def note(self, text: str) -> None:
        self.terminal.note(text)

    def warn(self, text: str) -> None:
        self.terminal.warn(text)

    def found(self, text: str) -> None:
        self.terminal.say(text)
        self.terminal.say()

    def working(self, doing: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
        return progress(self.terminal, doing, total)

    def searching(self, status: Callable[[], str]) -> AbstractContextManager[Callable[[], None]]:
        return search_progress(self.terminal, status)

    def scored(self, run: RunRecord) -> None:
        from runner._cli.ranking import print_across, print_ranking

        for problem in run.problems:
            print_ranking(self.terminal, problem)
        print_across(self.terminal, run)
        self.terminal.say()


def _print_info(terminal: Terminal, experiment: Experiment) -> None:
    request = experiment.request
    terminal.say(f"tabular-runner {__version__}", "bold")
    terminal.addresses("Folders", [str(folder) for folder in request.groups.folders])
    chosen = [
        [g, ",".join(c if isinstance(c, str) else "(in place)" for c in request.choices(g))]
        for g in GROUPS
    ]
    experiments = ",".join(dict.fromkeys(spell(part.experiment) for part in request.parts))
    terminal.table(
        ["group", "option"],
        [[group, safe_argument(name)] for group, name in [*chosen, ["experiment", experiments]]],
    )
    terminal.say()
    sys.stdout.write(experiment.config)


def _print_places(terminal: Terminal, outcome: Outcome, experiment: Experiment) -> None:
    from runner._text.notices import sentence

    run, delivery, place = outcome.run, outcome.delivery, where(experiment.output_dir)
    terminal.say(f"Results: {run.fitted:,} fitted, {run.reused:,} reused from the cache.", "dim")
    terminal.address("Report", shown(run.path / "report.html"))
    if (run.path / "comparison.tex").exists():
        terminal.address("Table", f"{shown(run.path / 'comparison.tex')}, .md and .csv")
    if any(problem.saved_model for problem in run.problems):
        name = shlex.quote(run.run_name or "latest")
        choice = " --problem 1" if len(run.problems) > 1 else ""
        terminal.address("Predict", f"{PROGRAM} predict {name} FILE{choice}{place}")
    if delivery and not delivery.failure:
        has_own_ui = delivery.destination.site or delivery.destination.is_service
        command = [] if has_own_ui else [f"{PROGRAM} ui{place}"]
        terminal.addresses("MLflow", command + delivery.links)
        for model, version in delivery.registered:
            terminal.say(f"Registered version {version} of the model '{model}'.")
    for notice in outcome.notices:
        terminal.warn(sentence(notice))
