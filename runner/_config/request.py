"""What the user asked for, from YAML and arguments, before the grid is expanded.

Later layers win: the shipped defaults, the chosen groups' files, the primary file, the
experiment file, the arguments.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runner._config.groups import Groups, entries, flatten, shipped_config
from runner._config.keys import (
    GROUPS,
    HYDRA_EQUIVALENTS,
    SWEEP_PREFIXES,
    full_name,
    short_name,
    without_sweep_prefix,
)
from runner._config.mapping import read_mapping
from runner._config.overrides import read_values
from runner._config.ranges import is_range
from runner._errors import ConfigError, did_you_mean
from runner._keys import spell
from runner._secrets import safe_argument


@dataclass
class Request:
    """`asked` maps each key that a study or an argument set to its values, several if swept.

    A group's value is the name of an option, or a mapping that defines one in place.
    """

    groups: Groups
    defaults: dict[str, Any]
    asked: dict[str, list[Any]] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    multirun: bool = False
    warnings: list[str] = field(default_factory=list)
    globbed: bool = False  # the models were matched by glob(), not named
    scorers: Mapping[str, Any] = field(default_factory=dict)  # metrics that were given in Python

    def choices(self, group: str) -> list[Any]:
        return self.asked.get(group, [self.defaults[group]])

    def ask(self, key: str, values: list[Any]) -> None:
        self.globbed &= key != "model"
        if key == "hydra.mode":
            self._set_mode(values)
        elif key.startswith(("hydra.", "hydra/")):
            _refuse_hydra(key, values)
        else:
            self.asked[key] = values

    def ask_text(self, key: str, text: str) -> None:
        self.ask(key, read_values(key, text, self.groups.options(key) if key in GROUPS else ()))
        self.globbed |= key == "model" and text.startswith("glob(")

    def _set_mode(self, values: list[Any]) -> None:
        mode = spell(values[0]).upper()
        if len(values) > 1 or mode not in ("RUN", "MULTIRUN", "NULL"):
            raise ConfigError(f"hydra.mode={spell(values[0])} is not valid. Use RUN or MULTIRUN.")
        self.multirun = mode == "MULTIRUN"


def read_request(
    arguments: Sequence[str] | Mapping[str, Any],
    *,
    multirun: bool = False,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    objects: Mapping[str, Any] | None = None,
) -> Request:
    """`objects` are estimators by name. They are the sweep's models, unless it names its own."""
    groups = Groups(config_dir, objects)
    given: dict[str, list[Any]] = {}
    if isinstance(arguments, Mapping):
        arguments, given = read_mapping(arguments, groups.options("model"))
    request = Request(groups, dict(shipped_config()))
    choices = {group: request.defaults[group] for group in GROUPS}
    shipped = {key: value for key, value in request.defaults.items() if key not in GROUPS}
    typed = _split_arguments(arguments, request)
    experiment = _experiment(typed.pop("experiment", None), groups)
    name = (config_name or "config").removesuffix(".yaml")
    if not groups.composer.has(name):
        raise ConfigError(
            f"--config-name {name}: there is no {name}.yaml. Name its folder with --config-dir."
        )
    if config_dir or experiment:
        chosen, layers = groups.composer.study(name, choices, experiment)
        request.asked.update({g: [c] for g, c in chosen.items() if c != choices[g]})
        for layer in layers:
            if flatten(layer) != shipped:
                _apply_file(layer, request)
    for key in request.removed:
        request.asked.pop(key, None)
    from_files = dict(request.asked)
    for key, text in typed.items():
        request.ask_text(key, text)
    for key, values in given.items():
        request.ask(key, values)
    _drop_superseded(request, from_files, {*typed, *given})
    if objects:
        _include_objects(request)
    request.multirun |= multirun
    _require_multirun(request)
    return request


def _drop_superseded(
    request: Request, from_files: Mapping[str, list[Any]], typed: set[str]
) -> None:
    """A file's MODEL.KEY goes with its model, and a range gives way to the bare key if typed."""
    listed = [name for name in from_files.get("model", ()) if isinstance(name, str)]
    for key, values in from_files.items():
        model, _, setting = key.partition(".")
        is_overridden = full_name(setting) in typed and is_range(values[0])
        if (
            model in listed
            and key not in typed
            and (is_overridden or model not in request.asked["model"])
        ):
            del request.asked[key]


def _include_objects(request: Request) -> None:
    objects = request.groups.objects
    chosen = request.asked.setdefault("model", list(objects))
    names = [choice.get("name") if isinstance(choice, dict) else choice for choice in chosen]
    if idle := [name for name in objects if name not in names]:
        request.warnings.append(
            f"models= has {', '.join(idle)}, which this sweep leaves out. To fit an object, add "
            "its name to `model`."
        )


def _split_arguments(arguments: Sequence[str], request: Request) -> dict[str, str]:
    typed: dict[str, str] = {}
    for argument in arguments:
        name, equals, text = argument.partition("=")
        if name.startswith("~"):
            request.removed.append(full_name(name[1:]))
            continue
        if not (equals and name.lstrip("+")):
            hint = f" For a data file, write dataset={argument}." if "." in argument else ""
            raise ConfigError(f"'{argument}' is not KEY=VALUE. See --help.{hint}")
        key = full_name(without_sweep_prefix(name.lstrip("+")))
        if typed.get(key, text) != text:
            name = short_name(key)
            new, old = (safe_argument(f"{name}={value}") for value in (text, typed[key]))
            twice = f"{name} is given twice; {new} replaces {old}"
            request.warnings.append(f"{twice} (for both, use one list and -m).")
        typed[key] = text
    return typed


def _experiment(text: str | None, groups: Groups) -> str | None:
    if text is None:
        return None
    options = groups.options("experiment")
    name, *others = read_values("experiment", text, options)
    if others:
        raise ConfigError(f"experiment={text}: a run holds one experiment. Run each on its own.")
    if name is None or (name in ("none", "None") and name not in options):
        return None
    groups.require("experiment", name)
    return str(name)


def _apply_file(layer: Mapping[str, Any], request: Request) -> None:
    layer = dict(layer)
    # Without a `# @package _global_` line, an experiment's keys land under its group's name.
    if isinstance(layer.get("experiment"), dict):
        layer.update(layer.pop("experiment"))
    if layer.pop("experiment", None):
        raise ConfigError("In YAML, choose an experiment in the `defaults` list, not by a key.")
    for key, value in entries(layer, request.groups.options("model")):
        axis = full_name(without_sweep_prefix(key).lstrip("+"))
        if not key.startswith(SWEEP_PREFIXES):
            request.ask(full_name(key), [value])
        elif isinstance(value, list) and value:
            request.ask(axis, value)
        elif isinstance(value, list | str):
            request.ask_text(axis, str(value or ""))
        else:
            request.ask(axis, [value])
    request.multirun |= "sweep" in layer


def _refuse_hydra(key: str, values: list[Any]) -> None:
    dotted = key.replace("/", ".")
    ours = [use for start, use in HYDRA_EQUIVALENTS.items() if dotted.startswith(start)]
    advice = f"Use {ours[0]}." if ours else "Only hydra.mode and hydra.sweeper.params are read."
    hint = "" if ours else did_you_mean(dotted, ["hydra.mode", "hydra.sweeper.params"])
    raise ConfigError(f"{key}={spell(values[0])} has no effect here. {advice}{hint}")


def _require_multirun(request: Request) -> None:
    for key, values in request.asked.items():
        if len(values) > 1 and not request.multirun:
            name, listed = short_name(key), ",".join(map(spell, values[:10]))
            in_brackets = f" For one list, write '{name}=[{listed}]'." if "." in name else ""
            raise ConfigError(
                f"{name}={listed} has several values. Add -m to sweep over them.{in_brackets}"
            )
