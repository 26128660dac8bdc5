"""The table of Models. Nothing outside this package asks which one it has."""

from collections.abc import Mapping
from typing import Any

from runner._errors import StorageError
from runner._models.base import Model
from runner._models.boost import Boost
from runner._models.ensemble import Ensemble
from runner._models.external import External
from runner._models.linreg import Linreg
from runner._models.logreg import Logreg
from runner._models.mlp import Mlp
from runner._models.trees import ExtraTrees, Forest, Tree

# By what follows `kind:` in a model's YAML. A YAML without one names other people's classes.
MODELS: dict[str, type[Model]] = {
    "logreg": Logreg,
    "linreg": Linreg,
    "tree": Tree,
    "forest": Forest,
    "extra_trees": ExtraTrees,
    "boost": Boost,
    "mlp": Mlp,
}
# For each task, when the user names no model.
DEFAULT_MODELS = {"classification": "logreg", "regression": "linreg"}


def define_model(definition: Mapping[str, Any], declared: Mapping[str, Any]) -> Model:
    """The Model of a YAML. `declared` are the settings that it lists."""
    return model_class(definition.get("kind")).define(definition, declared)


def model_class(kind: str | None) -> type[Model]:
    """Return the class of the Models of this kind."""
    return Ensemble if kind == Ensemble.kind else MODELS.get(kind or "", External)


def reader_of(content: str) -> type[Model]:
    """The Model class that loads this stored form."""
    for model in map(model_class, [*MODELS, Ensemble.kind, None]):
        if model.content == content:
            return model
    raise StorageError(f"A model stored as '{content}' needs a newer tabular-runner. Upgrade it.")
