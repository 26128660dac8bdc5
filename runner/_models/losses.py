"""The `loss` and `power` settings that our regressors share."""

from collections.abc import Mapping
from typing import Any

from algorithms._objectives import OBJECTIVES, Objective
from runner._keys import Key, number, require


def _as_loss(value: Any) -> str:
    require(isinstance(value, str) and (value == "auto" or value in OBJECTIVES))
    return str(value)


LOSS_KEYS = {
    "loss": Key(
        "what a regression fits; auto suits the metric",
        f"one of auto, {', '.join(OBJECTIVES)}",
        _as_loss,
        choices=("auto", *OBJECTIVES),
        plain=True,
    ),
    "power": number(
        "of loss=tweedie: 1 is Poisson and 2 is gamma",
        "a number between 1 and 2",
        lambda power: 1 < power < 2,
        nullable=True,
    ),
}


def objective_of(settings: Mapping[str, Any]) -> Objective:
    """The Objective of a model's settings, once they are bound to a regression."""
    shape = {key: settings[key] for key in ("power", "quantile") if settings.get(key)}
    return OBJECTIVES[settings.get("loss", "squared_error")](**shape)
