"""How to make an estimator: from a class, a tree of `_target_`s, or a user's object."""

from __future__ import annotations

import copy
import inspect
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from runner._digest import digest
from runner._errors import ConfigError
from runner._models.base import Settings
from runner._models.outside.class_version import class_version, modules_version
from runner._models.outside.importing import resolve
from runner._models.outside.object_digest import describe

# Of Hydra's own keys, these two change nothing here: values are always plain, and always built.
_IDLE = ("_convert_", "_recursive_")
_SPECIAL = ("_args_", *_IDLE)


@dataclass(frozen=True)
class Recipe:
    """`target` is an import path, called with the JSON `arguments` and then the settings.

    What cannot be imported by another process is `held`: a user's object, or a class of their
    script. `held_digest` then identifies it, and `held_modules` has the modules that it uses.
    """

    target: str
    arguments: str = "{}"
    held_digest: str = ""
    held_modules: tuple[str, ...] = ()
    held: Any = field(default=None, compare=False, repr=False)

    @classmethod
    def of_path(cls, target: str, arguments: Settings) -> Recipe:
        found = resolve(target)
        if not callable(found):
            raise ConfigError(f"{target} is not an estimator. Name a class with fit and predict.")
        named = {*signature(found)[0], *_SPECIAL}
        text = json.dumps({k: v for k, v in arguments.items() if k in named or signature(found)[1]})
        if found.__module__ == "__main__":
            return cls(target, text, *describe(found), found)
        return cls(target, text)

    @classmethod
    def of_object(cls, name: str, estimator: Any) -> Recipe:
        unfitted = _unfitted_copy(estimator)
        return cls(name, "{}", *describe(unfitted), unfitted)

    @property
    def maker(self) -> Any:
        """The class or function to call, or None for an object."""
        if self.held is None:
            return resolve(self.target)
        return self.held if inspect.isclass(self.held) or inspect.isroutine(self.held) else None

    @property
    def is_plain_class(self) -> bool:
        return self.arguments == "{}" and inspect.isclass(self.maker)

    def parameters(self, declared: tuple[str, ...]) -> list[str]:
        """Its settings. Those `declared` in its YAML count if it takes **kwargs."""
        named, open_ended = signature(self.maker or type(self.held))
        own = [key for key in declared if open_ended or key in _SPECIAL]
        if self.is_plain_class:
            return [*named, *own]
        made = self.make({})
        return [*named, *own, *(made.get_params() if hasattr(made, "get_params") else ())]

    def make(self, settings: Settings) -> Any:
        """A new estimator. A setting that its maker does not take, such as step__C, is set last."""
        maker = self.maker
        if maker is None:
            estimator, later = _unfitted_copy(self.held), dict(settings)
        else:
            given, named = {**json.loads(self.arguments), **settings}, signature(maker)
            is_own = {k: k in (*named[0], *_SPECIAL) or (named[1] and "__" not in k) for k in given}
            estimator = _called(maker, {key: given[key] for key in given if is_own[key]})
            later = {key: given[key] for key in given if not is_own[key]}
        if later and hasattr(estimator, "set_params"):
            before = estimator.get_params()
            estimator.set_params(**{k: _like(before.get(k), built(v)) for k, v in later.items()})
        elif later:
            vars(estimator).update(later)
        return estimator

    def versions(self) -> dict[str, str]:
        """The version of each class that it uses, by import path."""
        own = {}
        if self.held is not None:
            own[self.target] = digest(self.held_digest, modules_version(self.held_modules))
        return versions_in(self._imported()) | own

    def modules(self, settings: Settings) -> set[str]:
        """The modules that hold its code."""
        found = map(resolve, targets_in([self._imported(), dict(settings)]))
        bases = (base for each in found for base in getattr(each, "__mro__", [each]))
        return {base.__module__ for base in bases} | set(self.held_modules)

    def _imported(self) -> dict[str, Any]:
        own = {"_target_": self.target} if self.held is None else {}
        return {**own, **json.loads(self.arguments)}


def targets_in(value: Any) -> Iterator[str]:
    """Each `_target_` at any depth of a value."""
    if isinstance(value, Mapping) and "_target_" in value:
        yield str(value["_target_"])
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from targets_in(item)


def versions_in(value: Any) -> dict[str, str]:
    """Return the version of each class that a value names with `_target_`."""
    return {target: class_version(resolve(target)) for target in targets_in(value)}


def built(value: Any) -> Any:
    """The value with each `_target_` in it called, as Hydra's `instantiate` does."""
    if isinstance(value, list):
        return [built(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" not in value:
        return {key: built(item) for key, item in value.items()}
    arguments = dict(value)
    maker = resolve(arguments.pop("_target_"))
    if arguments.pop("_partial_", False):
        return _called(partial(partial, maker), arguments) if arguments else maker
    return _called(maker, arguments)


def _called(maker: Any, arguments: Settings) -> Any:
    named = {key: built(value) for key, value in arguments.items() if key not in _IDLE}
    for key, value in named.items():
        if isinstance(value, list) and key != "_args_":
            parameter = inspect.signature(maker).parameters.get(key)
            named[key] = _like(parameter and parameter.default, value)
    return maker(*named.pop("_args_", ()), **named)


def _like(default: Any, value: Any) -> Any:
    """YAML has no tuples, and scikit-learn insists on some, such as ngram_range."""
    return tuple(value) if isinstance(default, tuple) and isinstance(value, list) else value


def _unfitted_copy(estimator: Any) -> Any:
    from sklearn.base import clone

    try:
        return clone(estimator, safe=False)
    except (RuntimeError, TypeError):  # its constructor changes its arguments, as CatBoost's does
        return copy.deepcopy(estimator)


def signature(maker: Any) -> tuple[tuple[str, ...], bool]:
    """The parameters that a class or function names, and whether it takes others as well."""
    if inspect.isclass(maker):
        functions = [vars(b)["__init__"] for b in maker.__mro__[:-1] if "__init__" in vars(b)]
    else:
        functions = [maker]
    named: list[str] = []
    for function in functions:
        parameters = list(inspect.signature(function).parameters.values())
        parameters = parameters[inspect.isclass(maker) :]
        named += [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        if all(p.kind != p.VAR_KEYWORD for p in parameters):
            return tuple(named), False
    return tuple(named), bool(named)
