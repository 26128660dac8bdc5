"""Refusing a setting that the target does not suit, with the remedy."""

from algorithms._objectives import OBJECTIVES
from runner._data.dataset import Dataset
from runner._data.schema import Schema
from runner._errors import ConfigError


def check_loss(setting: str, loss: str, dataset: Dataset) -> None:
    """Raise ConfigError if the target has values that this Objective cannot take."""
    if needed := OBJECTIVES[loss]().problem_with(dataset.target):
        raise ConfigError(
            f"{setting} needs a target that is {needed} in every row, but "
            f"'{dataset.schema.target}' "
            f"in {dataset.name} goes down to {dataset.target.min():g}. Leave it "
            "out, or use another."
        )


def or_as_number(schema: Schema) -> str:
    """The remedy for classes that are numbers, such as ratings; else ''."""
    if schema.classes and schema.label_type in ("integer", "float"):
        return f"; or, to predict '{schema.target}' as a number, add dataset.task=regression"
    return ""


def described(dataset: Dataset) -> str:
    """What the target is, for a message."""
    classes = len(dataset.schema.classes)
    holds = f"has {classes} classes" if classes else "is a number"
    return f"'{dataset.schema.target}' in {dataset.name} {holds}"


def require_two_classes(setting: str, dataset: Dataset) -> None:
    """Raise ConfigError unless the target has two classes."""
    if dataset.schema.positive is None:
        raise ConfigError(f"{setting} needs two classes, but {described(dataset)}. Leave it out.")


def check_logarithm(setting: str, dataset: Dataset) -> None:
    """Raise ConfigError unless the target is a number that is never negative."""
    if dataset.schema.classes:
        raise ConfigError(
            f"{setting} needs a number, but {described(dataset)}. Leave it out"
            f"{or_as_number(dataset.schema)}."
        )
    if negative := int((dataset.target < 0).sum()):
        raise ConfigError(
            f"{setting} takes the logarithm of '{dataset.schema.target}', which is negative in "
            f"{negative:,} of the rows of {dataset.name} (down to {dataset.target.min():g}). Leave "
            "it out or, if such a value means missing, name it in dataset.missing."
        )
