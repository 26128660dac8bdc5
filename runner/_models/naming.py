"""Short names for Candidates: the model, and the settings in which they differ."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

_OPEN = ("auto", "null")  # defaults that the data fills in, so that no choice lies behind them
Described = tuple[str, Mapping[str, str]]  # a model's name, and its settings as it spells them


def varied_keys(candidates: Sequence[Described]) -> dict[str, list[str]]:
    """For each model, the keys that take more than one value."""
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for model, settings in candidates:
        for key, value in settings.items():
            values[model][key].add(value)
    return {
        model: [key for key, seen in values[model].items() if len(seen) > 1]
        for model, _ in dict(candidates).items()
    }


def candidate_names(
    candidates: Sequence[Described],
    always: Collection[str] = (),
    unsaid: Collection[tuple[str, str, str]] = (),
    in_full: Collection[str] = (),
) -> list[str]:
    """The keys in `always` are part of a name even where they do not vary.

    So are all the keys of the models `in_full` for which `unsaid` has another value.
    No name has the settings in `unsaid`, each a model, a key and a value.
    """
    varied = varied_keys(candidates)
    names, uses = [], Counter[str]()
    for model, settings in candidates:
        defaulted = {key for own, key, value in unsaid if own == model and value not in _OPEN}
        fixed = [key for key in settings if model in in_full and key in defaulted]
        keys = dict.fromkeys([*varied[model], *fixed, *sorted(always)])
        parts = [
            f"{key}={settings[key]}"
            for key in keys
            if key in settings and (model, key, settings[key]) not in unsaid
        ]
        name = " ".join([model, *parts])
        uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names


def find_name(typed: str, names: Sequence[str]) -> str | None:
    """The name that is meant. Where it is not ambiguous, 1 stands for 1.0."""
    near = [name for name in names if f"{name} ".replace(".0 ", " ") == f"{typed} "]
    return typed if typed in names else near[0] if len(near) == 1 else None
