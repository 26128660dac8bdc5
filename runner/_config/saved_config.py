"""The request as one YAML file that needs no other, with its secrets left unresolved."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runner._config.decision_keys import CANDIDATE_KEYS
from runner._config.groups import flatten
from runner._config.hydra_api import from_yaml, to_yaml
from runner._config.interpolation import nest, resolve
from runner._config.keys import GROUPS, UNGROUPED_KEYS, adds_up, short_name
from runner._config.options import Option
from runner._config.parse import Request
from runner._errors import ConfigError, did_you_mean
from runner._io.options import is_address
from runner._keys import spell
from runner._secrets import hide_passwords, safe_address

_FILE_KEYS = ("dataset.path", "split.test_path")
_ADDRESS_KEYS = ("tracking.uri", "engine.address")


def stored_config(request: Request, options: Mapping[str, Sequence[Option]]) -> str:
    """The YAML of one grid."""
    asked = {
        key: [_storable(key, value) for value in values]
        for key, values in request.asked.items()
        if key not in GROUPS
    }
    # A MODEL.KEY is stored as an axis even with one value, so that it still wins over the bare key.
    prefixed = {key for option in options["model"] for key in option.prefixed}
    fixed = {k: values[0] for k, values in asked.items() if len(values) == 1 and k not in prefixed}
    tree: dict[str, Any] = {}
    sweep: dict[str, Any] = {}
    for group in GROUPS:
        definitions = [_definition(option, fixed, asked) for option in options[group]]
        if len(definitions) == 1:
            tree[group] = definitions[0]
        else:
            sweep[group] = definitions
    for key in UNGROUPED_KEYS:
        of_candidates = key == "standardize" or key in CANDIDATE_KEYS
        if key in fixed or not (key in asked or of_candidates):
            section, _, name = key.rpartition(".")
            within = tree.setdefault(section, {}) if section else tree
            within[name] = fixed.get(key, request.defaults[key])
    sweep.update({short_name(key): values for key, values in asked.items() if key not in fixed})
    return to_yaml({**tree, "sweep": sweep} if sweep else tree)


def joined_configs(configs: Sequence[str]) -> str:
    """Stored configs that differ in their Candidates alone, as one whose `sweep` is a list."""
    grids = []
    for config in configs:
        tree = from_yaml(config)
        grid: dict[str, object] = {
            key: [tree.pop(key)] for key in ("model", "standardize") if key in tree
        }
        for section, _, name in (key.partition(".") for key in CANDIDATE_KEYS):
            if name in tree.get(section, {}):
                grid[f"{section}.{name}"] = [tree[section].pop(name)]
        grids.append(grid | tree.pop("sweep", {}))
    return to_yaml({**{key: value for key, value in tree.items() if value != {}}, "sweep": grids})


def _definition(
    option: Option, fixed: Mapping[str, Any], asked: Mapping[str, Any]
) -> dict[str, Any]:
    values = {key: _storable(key, value) for key, value in option.values.items()}
    if option.group == "model" and "standardize" not in asked:
        values["model.standardize"] = values.pop("standardize", True)
    values = {key: value for key, value in values.items() if key not in asked or adds_up(key)}
    axes = option.axes({key: [value] for key, value in fixed.items()})
    values.update({key: value for key, (value,) in axes.items()})
    if "dataset.path" in asked and option.group == "dataset":
        values.setdefault("dataset.path", None)
        if values.pop("dataset.builtin", None) and "dataset.name" not in asked:
            values.pop("dataset.name", None)
    return dict(nest(values)[option.group])


def _storable(key: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if key in _FILE_KEYS and is_address(value):
        file = value.removeprefix("sqlite:///")
        return (
            safe_address(value)
            if file == value or "${" in value
            else f"sqlite:///{Path(file).absolute()}"
        )
    if key in _FILE_KEYS and "${" not in value:
        return str(Path(value).expanduser().absolute())
    return safe_address(value) if key in _ADDRESS_KEYS else value


def with_decided(config: str, values: Mapping[str, Any], split: Mapping[str, Any] | None) -> str:
    """The stored config with these keys set, and with this split in place of split=auto."""
    tree = from_yaml(config)
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[name] = value
    if split and "split" in tree:
        tree["split"] = {k: list(v) if isinstance(v, tuple) else v for k, v in split.items()}
    return to_yaml(tree)


def shown_config(config: str, package: str | None, resolves: bool) -> str:
    """The stored config, or one `package` of it. If it `resolves`, each ${...} has its value."""
    tree: Any = from_yaml(config)
    if resolves:
        fixed = flatten({key: value for key, value in tree.items() if key != "sweep"})
        tree |= nest(resolve(fixed)[0])
    for name in package.split(".") if package and package != "_global_" else ():
        if not isinstance(tree, dict) or name not in tree:
            hint = did_you_mean(name, tree) if isinstance(tree, dict) else ""
            raise ConfigError(f"--package {package}: the config has no '{name}'.{hint}")
        tree = tree[name]
    text = to_yaml(tree) if isinstance(tree, dict) else f"{spell(tree)}\n"
    return hide_passwords(f"# @package {package}\n{text}" if package else text)
