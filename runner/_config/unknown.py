"""Refusing a key that nothing in the sweep would read."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from runner._config.groups import SHIPPED, shipped_defaults
from runner._config.keys import GROUPS, KEYS, OTHER_WORDS, UNGROUPED_KEYS, short_name
from runner._config.options import Option, suggestion
from runner._config.parse import Request
from runner._errors import ConfigError
from runner._keys import spell
from runner._secrets import safe_argument


def refuse_unknown_keys(request: Request, options: Mapping[str, Sequence[Option]]) -> None:
    """Raise ConfigError for a key that nothing reads. A +KEY that is like no key becomes a tag."""
    known = {key: KEYS[key] for key in UNGROUPED_KEYS}
    for group in GROUPS:
        for option in options[group]:
            known.update(option.keys)
            known.update({name: option.keys[key] for name, key in option.prefixed.items()})
    known.update(dict.fromkeys((*GROUPS, "experiment"), KEYS["seed"]))
    prefixed = {name for option in options["model"] for name in option.prefixed}
    for key, text in request.added.items():
        name = short_name(key)
        is_note = (
            key not in known and "." not in name and not _owners(key) and name not in OTHER_WORDS
        )
        if (
            is_note
            and key in request.asked
            and not get_close_matches(name, map(short_name, known), 1, 0.8)
        ):
            del request.asked[key]
            request.ask(f"tags.{name}", [text])
    for key in [*request.asked, *request.removed]:
        if key in known or (key in request.removed and _owners(key)):
            continue
        name = short_name(key)
        values = request.asked.get(key)
        typed = f"{name}={','.join(map(spell, values[:10]))}" if values else f"~{name}"
        group = key.partition(".")[0]
        if group in request.groups.options("model") or group in (o.name for o in options["model"]):
            raise ConfigError(f"{safe_argument(typed)} is not valid: {_for_model(key, options)}")
        if group not in GROUPS or group == "dataset":
            reason = f"there is no key '{name}'."
        else:
            chosen = ",".join(dict.fromkeys(option.name for option in options[group]))
            reason = f"{group}={chosen} has no key '{name}'."
        hint = suggestion(
            key, {k: known[k] for k in known if k not in prefixed or group not in GROUPS}
        )
        if owners := _owners(key):
            hint = f" It belongs to {' and '.join(owners)}.{hint if group == 'model' else ''}"
        has = [short_name(other) for other in known if other.startswith(f"{group}.")]
        listing = f" Its keys are {', '.join(has)}." if has and "mean" not in hint else ""
        raise ConfigError(f"{safe_argument(typed)} is not valid: {reason}{hint}{listing}")


def _for_model(key: str, options: Mapping[str, Sequence[Option]]) -> str:
    """Why a MODEL.KEY is not valid."""
    model, _, setting = key.partition(".")
    names = list(dict.fromkeys(option.name for option in options["model"]))
    if model not in names:
        return f"this sweep has no model {model}. Use model={','.join([*names, model])} -m."
    keys = next(option.keys for option in options["model"] if option.name == model)
    listing = f" Its keys are {', '.join(map(short_name, keys))}."
    return f"model={model} has no key '{setting}'.{suggestion(f'model.{setting}', keys) or listing}"


def _owners(key: str) -> list[str]:
    group = key.partition(".")[0]
    files = sorted((SHIPPED / group).glob("*.yaml")) if group in GROUPS else []
    return [f"{group}={file.stem}" for file in files if key in shipped_defaults(group, file.stem)]
