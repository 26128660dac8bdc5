"""The `class_weight` setting that our classifiers share."""

from typing import TYPE_CHECKING, Any

import numpy as np

from runner._errors import ConfigError, did_you_mean
from runner._keys import Key, as_number, as_text, require, spell

if TYPE_CHECKING:
    from runner._data.schema import Schema
    from runner._models.training import Training


def _convert(value: Any) -> Any:
    if value == "balanced":
        return value
    require(isinstance(value, dict) and bool(value))
    weights = {as_text(label): as_number(weight) for label, weight in value.items()}
    require(min(weights.values()) > 0)
    return dict(sorted(weights.items()))


CLASS_WEIGHT = Key(
    "how much each class counts",
    "balanced, or positive weights by class such as {yes:5,no:1}",
    _convert,
    nullable=True,
    choices=("balanced",),
    shape="mapping",
    plain=True,
)


def check_classes(setting: Any, schema: "Schema") -> None:
    """Raise ConfigError unless class_weight suits the target's classes."""
    given = f"class_weight={spell(setting)}"
    if setting is not None and schema.task == "regression":
        raise ConfigError(f"{given} needs classes, but the target is a number. Leave it out.")
    for label in setting if isinstance(setting, dict) else ():
        if label not in schema.classes:
            raise ConfigError(
                f"{given} names '{label}', but the classes are {', '.join(schema.classes[:20])}."
                + did_you_mean(label, schema.classes)
            )


def weights_by_code(setting: Any, training: "Training") -> np.ndarray | None:
    """Return the weight of each class code, or None if classes are not weighted."""
    if setting is None:
        return None
    classes = training.schema.classes
    if setting != "balanced":
        return np.array([setting.get(label, 1.0) for label in classes])
    counts = np.bincount(training.target, training.weights, len(classes))
    return len(training.target) / (np.count_nonzero(counts) * np.where(counts > 0, counts, 1))
