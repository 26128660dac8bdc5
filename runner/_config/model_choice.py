"""Choosing the models when the user has not named them: by default, or with glob()."""

from collections.abc import Sequence
from dataclasses import replace

from runner._config.groups import shipped_defaults
from runner._config.options import load_option
from runner._config.parse import Request
from runner._errors import ConfigError
from runner._io.options import Task
from runner._models.table import DEFAULT_MODELS
from runner._notices import Notice


def with_default_models(request: Request, tasks: Sequence[Task]) -> Request | None:
    """The request with the default model of each task, or None if that changes nothing."""
    models = [model for task, model in DEFAULT_MODELS.items() if task in tasks]
    request = request.copy()
    unnamed = [
        part
        for part in request.parts
        if "model" not in part.asked and models != part.choices("model")
    ]
    for part in unnamed:
        part.asked["model"] = models
    return request if unnamed else None


def with_implied_model(request: Request) -> Request:
    """The request with the default regressor, if it names no model and a key that only that has."""
    classifier, regressor = (shipped_defaults("model", name) for name in DEFAULT_MODELS.values())
    if "model" in request.asked or not request.asked.keys() & (
        regressor.keys() - classifier.keys()
    ):
        return request
    request = request.copy()
    request.asked["model"] = [DEFAULT_MODELS["regression"]]
    return request


def without_uninstalled(request: Request) -> Request:
    """The request without the globbed models that need a missing package, and a note on each.

    A Model says that it needs one by raising ConfigError from the ImportError, when it is defined
    or asked for its keys.
    """
    if not request.globbed:
        return request
    kept, notes = [], []
    for name in request.choices("model"):
        try:
            load_option(request.groups, "model", name)
            kept.append(name)
        except ConfigError as error:
            if not isinstance(error.__cause__, ImportError):
                raise
            package = error.__cause__.name or "a package that it needs"
            notes.append(Notice("model_not_installed", name, {"package": package}))
    if not kept:  # the first one's own error names the remedy
        return request
    asked = {**request.asked, "model": kept}
    return replace(request, asked=asked, warnings=[*request.warnings, *notes])
