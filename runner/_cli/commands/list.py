"""What there is to choose from, and the Runs so far."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal, shown
from runner._config.groups import Groups, shipped_config, shipped_defaults
from runner._config.keys import GROUPS, IDENTITY, KEYS
from runner._errors import StorageError
from runner._keys import spell
from runner._models.table import MODELS
from runner._store.folder import read_run
from runner._wording import counted, figure

_MOST_RUNS = 10


def execute(arguments: Namespace, terminal: Terminal) -> int:
    words = parse_words(arguments, 0, 0)
    if not arguments.all:
        _choices(terminal, Groups(arguments.config_dir))
    folders = sorted((words.output_dir / "runs").glob("*/"))
    terminal.say(f"Runs in {shown(words.output_dir)}: {len(folders):,}", "bold")
    listed = folders if arguments.all else folders[-_MOST_RUNS:]
    for folder in listed:
        terminal.line(f"  {folder.name}  {_about(folder)}")
    if len(listed) < len(folders):
        terminal.say(f"These are the latest {len(listed)}; `list --all` shows every run.", "dim")
    return 0


def _choices(terminal: Terminal, groups: Groups) -> None:
    for group in (*GROUPS, "experiment"):
        options = [[name, groups.description(group, name)] for name in groups.options(group)]
        _section(terminal, [f"{group}=", ""], options)
    for name, model in MODELS.items():
        defaults = shipped_defaults("model", name)
        rows = [[k, spell(defaults.get(f"model.{k}")), key.help] for k, key in model.KEYS.items()]
        _section(terminal, [name, "default", ""], rows)
    defaults = _defaults(groups)
    identities = {f"{group}.{key}" for group in GROUPS for key in IDENTITY[group]}
    rows = [[k, spell(defaults.get(k)), v.help] for k, v in KEYS.items() if k not in identities]
    _section(terminal, ["key", "default", ""], rows)


def _section(terminal: Terminal, header: list[str], rows: list[list[str]]) -> None:
    terminal.table(header, rows, folded=len(header) - 1)
    terminal.say()


def _defaults(groups: Groups) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for group in ("split", "engine", "tracking"):
        for name in (*groups.options(group), shipped_config()[group]):
            defaults.update(shipped_defaults(group, name))
    return {**defaults, **shipped_config()}


def _about(folder: Path) -> str:
    if not (folder / "run.json").exists():
        return "unfinished"
    try:
        run = read_run(folder, unfinished=True)
    except StorageError:
        return "unreadable"
    first, *others = run.problems
    label = f"run_name={run.run_name}  " if run.run_name else ""
    if run.status != "finished":
        return f"{label}unfinished"
    answer = "no score"
    if first.selected:
        score = first.candidate(first.selected).means[first.metric]
        answer = f"{first.selected} ({first.metric} {figure(score)})"
    more = f", and {counted(len(others), 'more problem')}" if others else ""
    return f"{label}{first.label}: {answer}{more}"
