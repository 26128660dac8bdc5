"""The one module that imports Hydra: its value grammar and its composition of YAML files.

Composition goes through Hydra's defaults-list functions and not through `hydra.compose`, which
needs Hydra's global state (a host application owns that), searches a user's folder last, and
cannot tell what a study set from what a group's file did.
"""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.defaults_list import DefaultsList, create_defaults_list
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import (
    ChoiceSweep,
    Glob,
    IntervalSweep,
    Override,
    OverrideType,
    RangeSweep,
    ValueType,
)
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner._config.keys import GROUPS, MOST_CANDIDATES
from runner._config.yaml_limits import MAX_DEPTH, MAX_FILES, check_file, check_references
from runner._errors import ConfigError


def _parsed(key: str, text: str) -> Any:
    try:
        return OverridesParser.create().parse_override(f"key={text}")._value
    except HydraException as error:
        raise ConfigError(
            f"Cannot read {key}={text}: {str(error).splitlines()[0]}. Separate values with "
            f"""plain commas, and put a text with other signs in quotes: "{key}='...'"."""
        ) from error
    except RecursionError:
        raise ConfigError(f"The value of {key} is nested too deep. Check its brackets.") from None


def parse_interval(key: str, text: str) -> tuple[Any, Any, set[str]]:
    """The ends and the tags of a text such as tag(log,interval(1,10))."""
    value = _parsed(key, text)
    if not isinstance(value, IntervalSweep):
        raise ConfigError(f"{key}={text} is not one range. Write it as interval(LOW,HIGH).")
    return value.start, value.end, value.tags


def parse_values(key: str, text: str, options: Sequence[str] = ()) -> list[Any]:
    """Every value that `key=text` asks for. `options` are what glob() chooses from."""
    value = _parsed(key, text)
    if isinstance(value, IntervalSweep):
        return [text]
    if isinstance(value, RangeSweep):
        return _range(f"{key}={text}", value)
    if isinstance(value, Glob):
        return value.filter(list(options))
    items = value.list if isinstance(value, ChoiceSweep) else [value]
    return [Override._convert_value(item) for item in items]


def _range(typed: str, sweep: RangeSweep) -> list[Any]:
    """In decimal arithmetic, since Hydra's own range(0.1,0.4,0.1) drifts and includes 0.4."""
    bounds: tuple[Any, ...] = (sweep.start, sweep.stop, sweep.step)
    if sweep.step == 0 or not all(map(math.isfinite, bounds)):
        raise ConfigError(f"{typed} never ends. Give finite bounds and a step other than 0.")
    start, stop, step = (Decimal(str(bound)) for bound in bounds)
    count = math.ceil((stop - start) / step)
    if count > MOST_CANDIDATES:
        raise ConfigError(
            f"{typed} has {count:,} values, and a sweep may have {MOST_CANDIDATES:,} candidates. "
            "Use a larger step."
        )
    kind = int if all(isinstance(bound, int) for bound in bounds) else float
    return [kind(start + index * step) for index in range(count)]


class _Files(CachingConfigRepository):
    """Hydra's reader, held to the limits."""

    def __init__(self, folders: Sequence[Path]) -> None:
        search_path = ConfigSearchPathImpl()
        for folder in folders:
            search_path.append("runner", f"file://{folder}")
        super().__init__(ConfigRepository(search_path))
        self._folders = folders
        self._checked = cache(check_file)
        self.opened = 0  # for the defaults list in hand

    def load_config(self, config_path: str) -> Any:
        name = f"{config_path.removesuffix('.yaml')}.yaml"
        self.opened += 1
        if self.opened > MAX_FILES:
            raise ConfigError(
                f"Cannot read {name}: the `defaults` lists include more than the limit of "
                f"{MAX_FILES} files. Check that no file includes itself."
            )
        if path := next((f / name for f in self._folders if (f / name).is_file()), None):
            self._checked(path)
        return super().load_config(config_path)


class Composer:
    """Reads YAML from folders; a file in an earlier folder wins."""

    def __init__(self, folders: Sequence[Path]) -> None:
        Plugins.instance()  # registers the reader of file:// sources
        self._files = _Files(folders)

    def options(self, group: str) -> list[str]:
        return self._files.get_group_options(group, ObjectType.CONFIG)

    def has(self, name: str) -> bool:
        return self._files.config_exists(name)

    def option(self, group: str, name: str) -> dict[str, Any]:
        """The content of one group's file, with whatever it extends."""
        with _explained(f"{group}/{name}.yaml"):
            return self._merged(self._defaults(f"{group}/{name}", {}, known=()).defaults)

    def study(
        self, name: str, choices: Mapping[str, str], experiment: str | None
    ) -> tuple[dict[str, Any], list[tuple[str, dict[str, Any]]]]:
        """The option that each group takes, and each other file's name and content, in order.

        `choices` serve for the groups that the primary file does not list.
        """
        with _explained(f"experiment/{experiment}.yaml" if experiment else f"{name}.yaml"):
            known = self._defaults(name, {}, known=()).overrides.known_choices
            wanted = {group: choice for group, choice in choices.items() if group not in known}
            if experiment:
                wanted["experiment"] = experiment
            found = self._defaults(name, wanted, known=list(known))
            layers = [
                (str(default.config_path), self._merged([default]))
                for default in found.defaults
                if str(default.config_path).split("/")[0] not in GROUPS
            ]
            chosen = found.overrides.known_choices
            return {group: chosen[group] for group in GROUPS if chosen.get(group)}, layers

    def _defaults(
        self, name: str, choices: Mapping[str, str], known: Sequence[str]
    ) -> DefaultsList:
        overrides = [
            Override(
                OverrideType.CHANGE if group in known else OverrideType.ADD,
                group,
                ValueType.ELEMENT,
                choice,
            )
            for group, choice in choices.items()
        ]
        self._files.opened = 0
        return create_defaults_list(self._files, name, overrides, False, False)

    def _merged(self, defaults: Sequence[Any]) -> dict[str, Any]:
        merged = OmegaConf.create()
        self._files.opened = 0
        for default in defaults:
            found = self._files.load_config(default.config_path)
            assert found is not None
            if not OmegaConf.is_dict(found.config):
                raise ConfigError(f"{default.config_path}.yaml must hold `key: value` lines.")
            if default.package:
                OmegaConf.update(merged, default.package, found.config)
            else:
                merged.merge_with(found.config)
        return {str(key): value for key, value in _plain(merged).items()}


def read_file(path: Path) -> dict[str, Any]:
    """The content of one YAML file as it is written: nothing is included or resolved."""
    with _explained(str(path)):
        check_file(path)
        content = _plain(OmegaConf.load(path))
    if not isinstance(content, dict):
        raise ConfigError(f"{path} must hold `key: value` lines.")
    return {str(key): value for key, value in content.items()}


def interpolate(tree: Mapping[str, Any]) -> dict[str, Any]:
    """Resolve each ${...} in a nested mapping."""
    if not OmegaConf.has_resolver("now"):
        setup_globals()
    with _explained("a ${...} value"):
        check_references(tree)
        return _plain(OmegaConf.create(dict(tree)), resolve=True)


def to_yaml(tree: Mapping[str, Any]) -> str:
    """Return a tree of values as Hydra prints it."""
    return OmegaConf.to_yaml(OmegaConf.create(dict(tree)))


def from_yaml(text: str) -> dict[str, Any]:
    """What `to_yaml` gave this text for."""
    return _plain(OmegaConf.create(text))


def _plain(config: Any, resolve: bool = False) -> Any:
    return OmegaConf.to_container(config, resolve=resolve)


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Hydra's advice on its own older versions
            yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        reason = " ".join(str(error).split("\n    full_key")[0].split("Config search")[0].split())
        if "hydra/" in reason:
            reason += " Hydra's own groups are not used: engine=local or engine=dask runs the jobs."
        raise ConfigError(f"Cannot read {what}: {reason}") from error
    except RecursionError:
        raise ConfigError(
            f"Cannot read {what}: it is nested deeper than the limit of {MAX_DEPTH} levels. "
            "Check its brackets and references."
        ) from None
