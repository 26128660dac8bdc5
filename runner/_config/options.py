"""One chosen option of a group: the keys that it has, and the values of its file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from runner._config.groups import Groups, shipped_defaults
from runner._config.keys import IDENTITY, KEYS, OTHER_WORDS, adds_up, joined_lists, short_name
from runner._errors import ConfigError, did_you_mean
from runner._keys import Key, as_text, one_of, spell, text
from runner._models.base import Model
from runner._models.table import MODELS, define_model


def _class_key(help: str) -> Key:
    def convert(value: Any) -> Any:
        return value if isinstance(value, dict) and "_target_" in value else as_text(value)

    return Key(help, "an import path, or a mapping with a _target_", convert, nullable=True)


_MODEL_DEFINITION = {
    "model.name": text("what tables call the model"),
    "model.classifier": _class_key("the class for classification"),
    "model.regressor": _class_key("the class for regression"),
    "model.object": text("the type of an object that was given to runner.run"),
    "model._target_": text("a class, for whichever task it serves"),
    "model.inputs": one_of("how columns are prepared", "onehot", "native", "frame"),
}


@dataclass(frozen=True)
class Option:
    """`keys` are those that a user may set on it, by full name."""

    group: str
    name: str
    values: Mapping[str, Any]
    keys: Mapping[str, Key]
    model: Model | None = None

    @property
    def prefixed(self) -> dict[str, str]:
        """Of a model: each MODEL.KEY, with the full name of the key that it sets."""
        return {f"{self.name}.{k.removeprefix('model.')}": k for k in self.keys if self.model}

    def axes(self, asked: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
        """The values asked for each of its keys. MODEL.KEY wins over the bare key."""
        prefixed = self.prefixed
        own = {prefixed[key]: values for key, values in asked.items() if key in prefixed}
        axes = {key: values for key, values in asked.items() if key in self.keys} | own
        for key in filter(adds_up, axes):
            axes[key] = [joined_lists(self.values.get(key), value) for value in axes[key]]
        return axes


def load_option(groups: Groups, group: str, choice: Any, without: Collection[str] = ()) -> Option:
    """A group's option, checked, and `without` the values that its file gives for these keys."""
    values = {key: value for key, value in groups.load(group, choice).items() if key not in without}
    if group == "model":
        option = _model_option(values, groups.objects)
    elif group == "dataset":
        keys = {key: KEYS[key] for key in KEYS if key.startswith("dataset.")}
        option = Option(group, spell(choice), values, keys)
    else:
        identity = f"{group}.{IDENTITY[group][0]}"
        kind = KEYS[identity].check(identity, values.get(identity))
        keys = {key: KEYS[key] for key in shipped_defaults(group, kind) if key != identity}
        option = Option(group, kind, values, keys)
    defining = {f"{group}.{key}" for key in IDENTITY[group]} | set(_MODEL_DEFINITION)
    for key, value in values.items():
        if key not in option.keys and key not in defining:
            raise ConfigError(
                f"The YAML of {group}={option.name} sets {short_name(key)}={spell(value)}, "
                f"which is not one of its keys.{suggestion(key, option.keys)}"
            )
    return option


def suggestion(key: str, keys: Mapping[str, Key]) -> str:
    """A sentence, with its leading space, that names the key which may be meant; or ''."""
    typed, names = short_name(key), [short_name(name) for name in keys]
    last = typed.rpartition(".")[2]
    for other_word in (OTHER_WORDS.get(typed), OTHER_WORDS.get(last)):
        if other_word in names:
            return f" Did you mean '{other_word}'?"
    # A shared section alone, as in dataset.sheet and dataset.shape, makes no keys alike.
    near = get_close_matches(
        last.casefold(), [n.rpartition(".")[2].casefold() for n in names], 3, 0.7
    )
    alike = [name for name in names if name.rpartition(".")[2].casefold() in near]
    same = [name for name in alike if name.rpartition(".")[2] == last]
    return did_you_mean(typed, same or alike, cutoff=0) or did_you_mean(typed, names, cutoff=0.9)


def _model_option(values: Mapping[str, Any], objects: Mapping[str, Any]) -> Option:
    defining = {**_MODEL_DEFINITION, "model.kind": one_of("one of our models", *MODELS)}
    definition = {
        key.removeprefix("model."): kind.check(key, values[key])
        for key, kind in defining.items()
        if key in values
    }
    if "object" in definition:
        name = str(definition.get("name"))
        if name not in objects:
            raise ConfigError(
                f"model={name} is a Python object (a {definition['object']}), which a config does "
                f"not hold. Give it to runner.run as models={{{name!r}: ...}}."
            )
        definition["object"] = objects[name]
    declared = {k.removeprefix("model."): value for k, value in values.items() if k not in defining}
    model = define_model(definition, declared)
    keys = {f"model.{name}": key for name, key in model.keys.items()}
    keys["standardize"] = KEYS["standardize"]
    return Option("model", model.name, values, keys, model)
