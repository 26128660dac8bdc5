"""Warnings about a bare key that reaches several models, or none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from runner._config.keys import short_name
from runner._config.options import Option
from runner._keys import spell
from runner._notices import Notice


def model_key_warnings(
    asked: Mapping[str, list[Any]], models: Sequence[Option]
) -> Iterator[Notice]:
    """Notices of each bare key that reaches no model, or means two things to those it reaches."""
    for key, values in asked.items():
        name = short_name(key)
        typed = ",".join(spell(value, exact=True) for value in values[:10])
        having = [option for option in models if key in option.keys]
        reached = [option for option in having if f"{option.name}.{name}" not in asked]
        ours = [option for option in reached if option.keys[key].elsewhere]
        others = [option for option in reached if not option.keys[key].elsewhere]
        if having and not reached:
            names = [option.name for option in having]
            yield Notice("key_reaches_no_model", name, {"values": typed, "models": names})
        if ours and others:
            facts = {
                "values": typed,
                "models": [option.name for option in reached],
                "our_model": ours[0].name,
                "our_meaning": ours[0].keys[key].help,
                "other_model": others[0].name,
                "other_meaning": ours[0].keys[key].elsewhere,
            }
            yield Notice("key_has_two_meanings", name, facts)
    scaled = [option.model for option in models if "standardize" in option.axes(asked)]
    if scaled and not any(model and model.scale_matters for model in scaled):
        yield Notice("scaling_changes_nothing", "standardize")
