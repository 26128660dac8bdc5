"""The options of each config group, as flat `group.key` mappings."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from runner._config.hydra_api import Composer
from runner._config.keys import GROUPS, IDENTITY, SECTIONS, full_name, without_sweep_prefix
from runner._errors import ConfigError, did_you_mean
from runner._keys import spell
from runner._models.table import MODELS

_PACKAGE = Path(__file__).parent.parent
# A wheel carries conf/ inside the package; a checkout has it beside the package.
SHIPPED = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


class Groups:
    """The shipped options, and the user's own, which win. `objects` are estimators, by name."""

    def __init__(
        self, config_dir: str | Path | None = None, objects: Mapping[str, Any] | None = None
    ) -> None:
        self.folders, self.objects = [SHIPPED], objects or {}
        self.user_folder = None if config_dir is None else Path(config_dir).expanduser().resolve()
        if self.user_folder:
            if not self.user_folder.is_dir():
                raise ConfigError(f"--config-dir {config_dir}: there is no such folder.")
            self.folders.insert(0, self.user_folder)
        self.composer = Composer(self.folders)

    def is_users(self, name: str) -> bool:
        """Whether a file such as `split/kfold` is read from the user's folder."""
        if self.user_folder in (None, SHIPPED.resolve()):
            return False
        return (self.folders[0] / f"{name.removesuffix('.yaml')}.yaml").is_file()

    def users_keys(self, group: str, choice: Any) -> list[str]:
        """The keys that an option sets, if it is defined in place or in a file of the user's."""
        if isinstance(choice, dict):
            return list(flatten({group: choice}))
        if choice in self.composer.options(group) and self.is_users(f"{group}/{choice}"):
            return [full_name(key) for key in flatten(self.composer.option(group, choice))]
        return []

    def options(self, group: str) -> list[str]:
        objects = self.objects if group == "model" else ()
        return sorted({*self.composer.options(group), *objects})

    def description(self, group: str, name: str) -> str:
        """The first comment of an option's file."""
        files = (folder / group / f"{name}.yaml" for folder in self.folders)
        lines = next(file for file in files if file.is_file()).read_text("utf-8").splitlines()
        comments = (line[1:].strip() for line in lines if line.startswith("#"))
        return next((comment for comment in comments if not comment.startswith("@")), "")

    def require(self, group: str, name: Any) -> None:
        options = self.options(group)
        if name in options:
            return
        hint = did_you_mean(spell(name), options)
        if Path("conf", group, f"{name}.yaml").is_file():
            hint = f" To use your conf/{group}/{name}.yaml, add --config-dir conf."
        if (group, name) == ("model", "auto"):
            hint = " To have the model chosen for you, use experiment=auto."
        others = "a file's path or " if group == "dataset" else ""
        raise ConfigError(
            f"{group}={spell(name)} is not valid: {group} must be {others}one of "
            f"{', '.join(options)}.{hint}"
        )

    def load(self, group: str, choice: Any) -> dict[str, Any]:
        """An option's values, over the shipped defaults of its kind."""
        if isinstance(choice, dict):
            values = flatten({group: choice})
        elif group == "model" and spell(choice) in self.objects:
            values = {"model.name": choice, "model.object": type(self.objects[choice]).__name__}
        elif group == "dataset" and choice not in self.options(group) and _is_path(choice):
            values = {"dataset.path": choice}
        else:
            name = "none" if group == "tracking" and choice in (None, "None") else choice
            self.require(group, name)
            values = self._from_file(group, name)
        if group == "dataset":
            return values
        if "model.standardize" in values:
            values["standardize"] = values.pop("model.standardize")
        kind = values.get(f"{group}.{IDENTITY[group][0]}")
        return {**shipped_defaults(group, spell(kind)), **values} if kind else values

    def _from_file(self, group: str, name: str) -> dict[str, Any]:
        is_shipped = self.folders == [SHIPPED]
        flat = (
            shipped_defaults(group, name)
            if is_shipped
            else flatten(self.composer.option(group, name))
        )
        values = {full_name(key): value for key, value in flat.items()}
        if group == "model":  # `model: logreg` is the Hydra habit for saying which model this is
            said = values.pop("model", None) or values.pop("model.model", None)
            values.update({"model.kind": said} if spell(said) in MODELS else {})
        if not any(f"{group}.{key}" in values for key in IDENTITY[group]):
            identity = f"{group}.{IDENTITY[group][-1 if group == 'dataset' else 0]}"
            if identity not in shipped_defaults(group, name):
                needed = " or ".join(f"`{key}`" for key in IDENTITY[group])
                raise ConfigError(f"{group}/{name}.yaml does not say what it is. Add {needed}.")
            values[identity] = name
        if group in ("dataset", "model"):
            values.setdefault(f"{group}.name", name)
        return values


@cache
def _shipped_composer() -> Composer:
    return Composer([SHIPPED])


@cache
def shipped_config() -> Mapping[str, Any]:
    """The shipped primary file: its keys, and the option that it takes in each group."""
    choices, ((_, values),) = _shipped_composer().study("config", {}, None)
    return {**flatten(values), **choices}


@cache
def shipped_defaults(group: str, name: str) -> Mapping[str, Any]:
    """Empty if no such option is shipped. Its keys are the ones that this kind has."""
    composer = _shipped_composer()
    return flatten(composer.option(group, name)) if name in composer.options(group) else {}


def is_inline(group: str, value: Any) -> bool:
    """Whether a group's value defines an option in place, and does not name one."""
    return isinstance(value, dict) and any(key in value for key in IDENTITY[group])


def flatten(tree: Mapping[str, Any], models: Collection[str] = ()) -> dict[str, Any]:
    """The tree with dotted keys. A mapping that is a setting, such as class_weight, stays whole.

    One under the name of one of `models` holds settings for that model.
    """
    flat = {}
    for key, value in tree.items():
        if isinstance(value, dict) and (_is_section(key) or without_sweep_prefix(key) in models):
            inside = {f"{key}.{inner}": item for inner, item in value.items()}
            flat.update(flatten(inside, models))
        else:
            flat[key] = value
    return flat


def entries(layer: Mapping[str, Any], models: Collection[str]) -> Iterator[tuple[str, Any]]:
    """A layer's dotted keys and their values. An option that is defined in place stays whole."""
    for key, value in layer.items():
        if key in GROUPS and is_inline(key, value):
            yield key, value
        else:
            yield from flatten({key: value}, models).items()


def _is_section(key: str) -> bool:
    in_hydra = key.split(".")[0] == "hydra" and not key.startswith("hydra.sweeper.params.")
    return key in (*GROUPS, *SECTIONS, "sweep") or in_hydra


def _is_path(choice: Any) -> bool:
    return isinstance(choice, str) and (
        any(sign in choice for sign in "./\\$") or (choice != "" and Path(choice).exists())
    )
