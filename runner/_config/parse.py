"""Parsing: from arguments and YAML to a Request, which is what the user asked for.

Later layers win: the shipped defaults, the chosen groups' files, the primary file, the
experiment file, the arguments. A list of columns or markers is added to instead of replaced.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from runner._config.groups import Groups, entries, flatten, shipped_config
from runner._config.hydra_api import read_file
from runner._config.keys import (
    GROUPS,
    HYDRA_EQUIVALENTS,
    SWEEP_PREFIXES,
    adds_up,
    empties_list,
    full_name,
    joined_lists,
    short_name,
    without_sweep_prefix,
)
from runner._config.overrides import read_mapping, read_values
from runner._config.ranges import is_range
from runner._errors import ConfigError, did_you_mean
from runner._keys import spell
from runner._notices import Notice
from runner._secrets import safe_argument

# A key's full name, with its values or with a text to read them from.
Override = tuple[str, str | list[Any]]


@dataclass
class Request:
    """What the user asked for, before it is validated and its grid is expanded.

    `asked` maps each key that a study or an argument set to its values, several if it is swept.
    A group's value is the name of an option, or a mapping that defines one in place.
    """

    groups: Groups
    defaults: dict[str, Any]
    asked: dict[str, list[Any]] = field(default_factory=dict)
    given: set[str] = field(default_factory=set)  # those of `asked` that no shipped study chose
    removed: list[str] = field(default_factory=list)  # by ~KEY
    added: dict[str, str] = field(default_factory=dict)  # by +KEY, with its text
    emptied: set[str] = field(default_factory=set)  # list keys to which no group's file adds
    experiment: str | None = None
    multirun: bool = False
    warnings: list[Notice] = field(default_factory=list)
    globbed: bool = False  # the models were matched by glob(), not named
    scorers: Mapping[str, Any] = field(default_factory=dict)  # metrics that were given in Python

    grids: list[dict[str, Any]] = field(default_factory=list)  # a `sweep` that is a list
    others: list["Request"] = field(default_factory=list)  # of further grids or experiments

    @property
    def parts(self) -> list["Request"]:
        """It and the others, whose Candidates all go into one Run."""
        return [self, *self.others]

    def copy(self) -> "Request":
        """One whose keys can be changed without changing this one's."""
        changing = {
            name: getattr(self, name).copy() for name in ("asked", "given", "emptied", "warnings")
        }
        return replace(self, **changing, others=[other.copy() for other in self.others])

    def choices(self, group: str) -> list[Any]:
        """The options that are chosen in a group."""
        return self.asked.get(group, [self.defaults[group]])

    def read(self, key: str, value: str | list[Any]) -> list[Any]:
        """The values of an override. A text is read as on the command line."""
        if isinstance(value, list):
            return value
        has_options = key in (*GROUPS, "experiment")
        return read_values(key, value, self.groups.options(key) if has_options else ())

    def ask(self, key: str, value: str | list[Any]) -> None:
        """Set a key, or add to it if it holds a list."""
        values = self.read(key, value)
        if key == "model":
            self.globbed = isinstance(value, str) and value.startswith("glob(")
        if key == "hydra.mode":
            self._set_mode(values)
        elif key.startswith(("hydra.", "hydra/")):
            _refuse_hydra(key, values)
        elif key.startswith(("metrics.", "tags.")):
            self._set_within(key, values)
        elif key.startswith("prepare.step."):
            self._set_in_step(key, values)
        elif not adds_up(key):
            self.asked[key] = values
        elif empties_list(values):
            self.asked[key] = values
            self.emptied.add(key)
        else:
            earlier = self.asked.get(key, [None])
            self.asked[key] = [joined_lists(old, new) for old in earlier for new in values]

    def _set_within(self, key: str, values: list[Any]) -> None:
        """Set one entry of a key that holds a mapping, such as metrics.NAME.SETTING."""
        if len(values) > 1:
            raise ConfigError(f"{key} cannot be swept: it holds for the whole run. Give one value.")
        outer, *inner, last = key.split(".")
        mapping = within = deepcopy(self.asked.get(outer, [None])[0]) or {}
        for name in inner:
            within = within.setdefault(name, {})
        within[last] = values[0]
        self.asked[outer] = [mapping]

    def _set_in_step(self, key: str, values: list[Any]) -> None:
        """Set one setting of the user's transformer. Several values give a transformer each."""
        setting = key.removeprefix("prepare.step.")
        steps = self.asked.get("prepare.step", [{}])
        changed = [{**step, setting: v} for step in steps if isinstance(step, dict) for v in values]
        others = [step for step in steps if not isinstance(step, dict)]
        self.asked["prepare.step"] = [*others, *changed]

    def _set_mode(self, values: list[Any]) -> None:
        mode = spell(values[0]).upper()
        if len(values) > 1 or mode not in ("RUN", "MULTIRUN", "NULL"):
            raise ConfigError(f"hydra.mode={spell(values[0])} is not valid. Use RUN or MULTIRUN.")
        self.multirun = mode == "MULTIRUN"


def parse_request(
    arguments: Sequence[str] | Mapping[str, Any],
    *,
    multirun: bool = False,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    objects: Mapping[str, Any] | None = None,
) -> Request:
    """The Request of these arguments and of the YAML files that they name.

    `objects` are estimators by name. They are the sweep's models, unless it names its own.
    """
    request = Request(Groups(config_dir, objects), dict(shipped_config()))
    if isinstance(arguments, Mapping):
        overrides = list(read_mapping(arguments, request.groups.options("model")))
    else:
        overrides, request.removed = _split_arguments(arguments)
    overrides = _without_replaced(overrides, request)
    if not isinstance(arguments, Mapping):
        added = (argument.partition("=") for argument in arguments if argument.startswith("+"))
        request.added = {full_name(name.lstrip("+")): text for name, _, text in added}
    request.multirun, parts = multirun, []
    experiments = _experiments(dict(overrides).get("experiment"), request)
    for name in experiments:
        study = replace(request.copy(), experiment=name, grids=[])
        _apply_study(study, (config_name or "config").removesuffix(".yaml"))
        parts += _one_for_each_grid(study)
    for part in parts:
        _apply_arguments(part, overrides)
    if len(experiments) > 1 and not parts[0].multirun:
        raise ConfigError(
            f"experiment={','.join(map(spell, experiments))} has several values. Add -m "
            "to compare them."
        )
    return replace(parts[0], others=parts[1:])


def _one_for_each_grid(request: Request) -> list[Request]:
    """The Request with each entry of a `sweep` that is a list; or itself, if there is none."""
    parts = []
    for grid in request.grids:
        parts.append(request.copy())
        parts[-1].given |= _apply_file({"sweep": grid}, parts[-1])
    return parts or [request]


def _apply_arguments(request: Request, overrides: Sequence[Override]) -> None:
    for key in request.removed:
        request.asked.pop(key, None)
        if adds_up(key):
            request.emptied.add(key)
    from_files = dict(request.asked)
    for key, value in overrides:
        if key in request.added and key.startswith("model.") and not _is_in_grammar(key, value):
            request.ask(key, [value])  # a note, which may hold any text
        elif key != "experiment":
            request.ask(key, value)
    typed = {key for key, _ in overrides}
    _drop_superseded(request, from_files, typed)
    request.given = (request.given | typed) & request.asked.keys()
    if request.groups.objects:
        _include_objects(request)
    _require_multirun(request)


def parse_stored(path: Path) -> Request:
    """The Request in a Run's config.yaml. No other file of the Run is read, and no code is run."""
    request = Request(Groups(), dict(shipped_config()))
    request.given = _apply_file(read_file(path), request)
    first, *others = _one_for_each_grid(request)
    return replace(first, others=others)


def _split_arguments(arguments: Sequence[str]) -> tuple[list[Override], list[str]]:
    """The KEY=VALUE arguments, and the keys of the ~KEY ones."""
    overrides: list[Override] = []
    removed = []
    for argument in arguments:
        name, equals, text = argument.partition("=")
        if name.startswith("~"):
            removed.append(full_name(name[1:]))
        elif equals and name.lstrip("+"):
            overrides.append((full_name(without_sweep_prefix(name.lstrip("+"))), text))
        else:
            hint = f" For a data file, write dataset={argument}." if "." in argument else ""
            raise ConfigError(f"'{argument}' is not KEY=VALUE. See --help.{hint}")
    return overrides, removed


def _is_in_grammar(key: str, text: Any) -> bool:
    try:
        read_values(key, text)
    except ConfigError:
        return False
    return ", " not in text


def _without_replaced(overrides: Sequence[Override], request: Request) -> list[Override]:
    """One layer's overrides, each key with its last value. Adds a Notice of each that is lost."""
    last = dict(overrides)
    for key, value in overrides:
        if not adds_up(key) and value != last[key]:
            request.warnings.append(_replaced((key, value), (key, last[key])))
    if "dataset.path" in last and "dataset" in last:
        choices = request.read("dataset", last["dataset"])
        options = request.groups.options("dataset")
        if any(isinstance(choice, str) and choice not in options for choice in choices):
            old, new = (("dataset", last["dataset"]), ("dataset.path", last["dataset.path"]))
            request.warnings.append(_replaced(old, new))
    return [(key, value if adds_up(key) else last[key]) for key, value in overrides]


def _replaced(old: Override, new: Override) -> Notice:
    facts = {"old": _as_argument(*old), "new": _as_argument(*new)}
    return Notice("key_given_twice", short_name(old[0]), facts)


def _as_argument(key: str, value: str | list[Any]) -> str:
    text = value if isinstance(value, str) else ",".join(map(spell, value))
    return safe_argument(f"{short_name(key)}={text}")


def _experiments(value: str | list[Any] | None, request: Request) -> list[str | None]:
    names: list[str | None] = []
    options = request.groups.options("experiment") if value else []
    for name in [None] if value is None else request.read("experiment", value):
        if name is None or (name in ("none", "None") and name not in options):
            names.append(None)
        else:
            request.groups.require("experiment", name)
            names.append(str(name))
    return names


def _apply_study(request: Request, primary: str) -> None:
    """Apply the primary file and the experiment's file, with whatever they include."""
    groups = request.groups
    if not groups.composer.has(primary):
        raise ConfigError(
            f"--config-name {primary}: there is no {primary}.yaml. Name its folder with "
            "--config-dir."
        )
    if groups.user_folder is None and request.experiment is None:
        return
    usual = {group: request.defaults[group] for group in GROUPS}
    chosen, layers = groups.composer.study(primary, usual, request.experiment)
    for group, choice in chosen.items():
        if choice != usual[group]:
            request.asked[group] = [choice]
            request.given.add(group)
    for name, layer in layers:
        if groups.is_users(name):
            request.given.update(_apply_file(layer, request))
        elif name != "config":  # the shipped primary file holds the defaults
            request.given.difference_update(_apply_file(layer, request))


def _apply_file(layer: Mapping[str, Any], request: Request) -> set[str]:
    """Apply one file's content, and return the keys that it sets."""
    shipped = {key: value for key, value in request.defaults.items() if key not in GROUPS}
    if flatten(layer) == shipped:  # an unchanged copy of the shipped primary file
        return set()
    layer = dict(layer)
    # Without a `# @package _global_` line, an experiment's keys land under its group's name.
    if isinstance(layer.get("experiment"), dict):
        layer.update(layer.pop("experiment"))
    if layer.pop("experiment", None):
        raise ConfigError("In YAML, choose an experiment in the `defaults` list, not by a key.")
    if isinstance(grids := layer.get("sweep"), list):
        if not grids or not all(isinstance(grid, dict) for grid in grids):
            raise ConfigError(
                "A `sweep` that is a list holds grids, each with `key: values` lines."
            )
        request.grids, layer["sweep"] = grids, {}
    values: list[Override] = []
    axes: list[Override] = []
    for key, value in entries(layer, request.groups.options("model")):
        if key.startswith(SWEEP_PREFIXES):
            axes.append((full_name(without_sweep_prefix(key).lstrip("+")), _axis(value)))
        else:
            values.append((full_name(key), [value]))
    overrides = _without_replaced(values, request) + _without_replaced(axes, request)
    for key, value in overrides:
        request.ask(key, value)
    request.multirun |= "sweep" in layer
    return {key for key, _ in overrides}


def _axis(value: Any) -> str | list[Any]:
    """What a key under `sweep` holds: a list of values, a text in Hydra's grammar, or one value."""
    if isinstance(value, list | str):
        return value or ""
    return [value]


def _drop_superseded(
    request: Request, from_files: Mapping[str, list[Any]], typed: set[str]
) -> None:
    """A file's MODEL.KEY goes with its model, and a range gives way to the bare key if typed."""
    listed = [name for name in from_files.get("model", ()) if isinstance(name, str)]
    for key, values in from_files.items():
        model, _, setting = key.partition(".")
        if model not in listed or key in typed:
            continue
        is_overridden = full_name(setting) in typed and is_range(values[0])
        if is_overridden or model not in request.asked["model"]:
            del request.asked[key]


def _include_objects(request: Request) -> None:
    objects = request.groups.objects
    chosen = request.asked.setdefault("model", list(objects))
    names = [choice.get("name") if isinstance(choice, dict) else choice for choice in chosen]
    for name in objects:
        if name not in names:
            request.warnings.append(Notice("object_left_out", name))


def _refuse_hydra(key: str, values: list[Any]) -> NoReturn:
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
