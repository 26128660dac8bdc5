"""Warnings about a bare key that reaches several models, or none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from runner._config.keys import short_name
from runner._config.options import Option
from runner._keys import spell


def model_key_warnings(asked: Mapping[str, list[Any]], models: Sequence[Option]) -> Iterator[str]:
    for key, values in asked.items():
        name, typed = short_name(key), ",".join(spell(value, exact=True) for value in values[:10])
        having = [option for option in models if key in option.keys]
        reached = [option for option in having if f"{option.name}.{name}" not in asked]
        ours = [option for option in reached if option.keys[key].elsewhere]
        others = [option for option in reached if not option.keys[key].elsewhere]
        if having and not reached:
            winners = " and ".join(f"{option.name}.{name}" for option in having)
            yield f"{name}={typed} reaches no model, because of {winners}. Leave it out."
        if ours and others:
            meaning = ours[0].keys[key]
            yield (
                f"{name} means two things here. In {ours[0].name} it is the {meaning.help}; in "
                f"a class such as {others[0].name}'s it is {meaning.elsewhere}. Give each its "
                f"own values, as in {' '.join(f'{o.name}.{name}={typed}' for o in reached)}."
            )
    scaled = [option.model for option in models if "standardize" in option.axes(asked)]
    if scaled and not any(model and model.scale_matters for model in scaled):
        yield "standardize changes nothing here: trees use only the order of values."
