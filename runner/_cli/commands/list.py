"""What there is to choose from, and the Runs so far."""

import sys
from argparse import Namespace
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal
from runner._config.groups import Groups, shipped_config, shipped_defaults
from runner._config.keys import GROUPS, IDENTITY, KEYS
from runner._errors import ConfigError, StorageError, did_you_mean
from runner._keys import spell
from runner._models.table import MODELS
from runner._store.folder import read_run, to_json
from runner._wording import counted, figure, shown

_MOST_RUNS = 10
_FIELDS = (
    "name",
    "run_name",
    "status",
    "created",
    "seconds",
    "dataset",
    "target",
    "model",
    "metric",
    "score",
)


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Print the choices and the latest Runs. Any flag asks for the Runs alone, and all of them."""
    words = parse_words(arguments, 0, 0)
    only_runs = arguments.all or arguments.json or arguments.filter or arguments.sort
    if not only_runs:
        _choices(terminal, Groups(arguments.config_dir))
    folders = sorted((words.output_dir / "runs").glob("*/"))
    runs = [_facts(folder) for folder in (folders if only_runs else folders[-_MOST_RUNS:])]
    known = {*_FIELDS, *(name for run in runs for name in run.get("tags", ()))}
    for condition in arguments.filter:
        name, equals, text = condition.partition("=")
        names = [_field("--filter", name, known)] if equals else known
        runs = [
            r
            for r in runs
            if any(
                (text if equals else name).casefold() in spell(_value(r, n)).casefold()
                for n in names
            )
        ]
    if arguments.sort:
        runs.sort(key=partial(_place, _field("--sort", arguments.sort, known)))
    if arguments.json:
        sys.stdout.write(to_json(runs, ascii_only=True))
        return 0
    terminal.say(
        f"Runs in {shown(words.output_dir)}: {len(runs if only_runs else folders):,}", "bold"
    )
    for run in runs:
        terminal.line(f"  {run['name']}  {_about(run)}")
    if not only_runs and len(runs) < len(folders):
        terminal.say(f"These are the latest {len(runs)}; `list --all` shows every run.", "dim")
    return 0


def _field(flag: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise ConfigError(
            f"{flag} {name}: a run has no such field.{did_you_mean(name, known)} It has "
            f"{', '.join(sorted(known))}."
        )
    return name


def _value(run: Mapping[str, Any], name: str) -> Any:
    return run.get(name, run.get("tags", {}).get(name))


def _place(name: str, run: Mapping[str, Any]) -> tuple[Any, ...]:
    """Runs without the field go last. Scores are ordered within each metric, the best first."""
    value = _value(run, name)
    if value is None or value != value:
        return (1,)
    if name == "score":
        return (0, run["metric"], -value if run["higher_is_better"] else value)
    return (0, value)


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


def _facts(folder: Path) -> dict[str, Any]:
    """A Run's fields, with the answer to its first Problem."""
    facts: dict[str, Any] = {"name": folder.name, "path": str(folder), "status": "unfinished"}
    if not (folder / "run.json").exists():
        return facts
    try:
        run = read_run(folder, unfinished=True)
    except StorageError:
        return {**facts, "status": "unreadable"}
    first = run.problems[0]
    return {
        **facts,
        **{
            name: getattr(run, name)
            for name in ("run_name", "created", "seconds", "command", "tags")
        },
        "status": "finished" if run.status == "finished" else "unfinished",
        "problems": len(run.problems),
        "dataset": first.label,
        "target": first.target,
        "model": first.selected,
        "metric": first.metric,
        "higher_is_better": first.higher_is_better,
        "score": first.candidate(first.selected).means[first.metric] if first.selected else None,
        "expected_score": first.expected_score,
    }


def _about(run: Mapping[str, Any]) -> str:
    notes = {"run_name": run.get("run_name"), **run.get("tags", {})}
    label = "".join(f"{name}={text}  " for name, text in notes.items() if text)
    if run["status"] != "finished":
        return f"{label}{run['status']}"
    answer = (
        f"{run['model']} ({run['metric']} {figure(run['score'])})" if run["model"] else "no score"
    )
    more = f", and {counted(run['problems'] - 1, 'more problem')}" if run["problems"] > 1 else ""
    return f"{label}{run['dataset']}: {answer}{more}"
