"""The request as one YAML file that needs no other, with its secrets left unresolved."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runner._config.decision_keys import CANDIDATE_KEYS
from runner._config.hydra_api import to_yaml
from runner._config.interpolation import nest
from runner._config.keys import GROUPS, UNGROUPED_KEYS, adds_up, short_name
from runner._config.options import Option
from runner._config.request import Request
from runner._secrets import safe_address

_FILE_KEYS = ("dataset.path", "split.test_path")
_ADDRESS_KEYS = ("tracking.uri", "engine.address")


def stored_config(request: Request, options: Mapping[str, Sequence[Option]]) -> str:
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
    if key in _FILE_KEYS and "${" not in value:
        return str(Path(value).expanduser().absolute())
    return safe_address(value) if key in _ADDRESS_KEYS else value
