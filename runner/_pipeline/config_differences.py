"""How the requests of several Runs differ."""

from collections import defaultdict
from collections.abc import Sequence

import yaml

from runner._config.groups import flatten, shipped_config, shipped_defaults
from runner._config.keys import GROUPS, short_name
from runner._keys import spell
from runner._store.folder import reading
from runner._store.record import RunRecord

ABSENT = "-"
_NAMING_KEYS = {
    "model.name": "model",
    "dataset.builtin": "dataset",
    "dataset.path": "dataset",
    "split.scheme": "split",
    "model.standardize": "standardize",
}
_NO_SETTINGS = ("run_name", "kind")


def config_differences(runs: Sequence[RunRecord]) -> dict[str, list[str]]:
    """Each key that differs, with its values in each Run as they would be typed.

    A key that only some Runs have, such as a model's own, counts unless it is at its default.
    """
    configs, defaults = zip(*map(_settings, runs), strict=True)
    usual = {key: spell(value) for key, value in shipped_config().items()}
    usual |= {key: value for own in defaults for key, value in own.items()}
    found = {}
    for key in dict.fromkeys(
        key for config in configs for key in config if key not in _NO_SETTINGS
    ):
        if len({config.get(key, usual.get(key)) for config in configs}) > 1:
            absent = usual[key] if key in shipped_config() else ABSENT
            found[key] = [config.get(key, absent) for config in configs]
    return found


def _settings(run: RunRecord) -> tuple[dict[str, str], dict[str, str]]:
    """The values in a Run's config.yaml by key, and the defaults of the options that it chose."""
    values: dict[str, list[str]] = defaultdict(list)
    defaults: dict[str, object] = {}
    with reading(run.path / "config.yaml"):
        try:
            tree = yaml.safe_load((run.path / "config.yaml").read_bytes())
        except yaml.YAMLError as error:
            raise ValueError("it is not YAML") from error
        sweep = tree.pop("sweep", {})
        grids = sweep if isinstance(sweep, list) else [sweep]
        grids.append({key: [value] for key, value in tree.items()})
        for axis, choices in (item for grid in grids for item in grid.items()):
            for choice in choices:
                own = flatten({axis: choice})
                for key, value in own.items():
                    if value is not None or key not in _NAMING_KEYS:
                        values[_NAMING_KEYS.get(key, short_name(key))].append(spell(value))
                if axis in GROUPS:
                    option = choice.get("name") or choice.get("scheme") or choice.get("kind")
                    defaults |= shipped_defaults(axis, str(option))
    return (
        {key: ",".join(dict.fromkeys(own)) for key, own in values.items()},
        {short_name(key): spell(v) for key, v in defaults.items() if key not in _NAMING_KEYS},
    )
