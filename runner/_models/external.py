"""Other people's estimators: any scikit-learn-style class that a YAML names, or an object."""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from runner._digest import digest
from runner._errors import ConfigError
from runner._keys import Key, spell
from runner._models.base import Model, Note, Predictor, Settings, Trust
from runner._models.outside.class_version import local_code, pinned_packages
from runner._models.outside.fitting import fit_estimator, weight_parameter, weights_in_codes
from runner._models.outside.recipe import Recipe, targets_in, versions_in

if TYPE_CHECKING:
    from runner._data.encoders.base import Encoding
    from runner._data.schema import Schema
    from runner._io.options import Task
    from runner._models.training import Training

_CLASS_WEIGHTS = ("class_weight", "class_weights", "scale_pos_weight", "is_unbalance")
_ANYTHING = Key(
    "a setting of the class", "a value", lambda value: None if value == "None" else value
)


@dataclass(frozen=True)
class External(Model):
    """`declared` are the settings in its YAML, which a class that takes **kwargs may not list."""

    classifier: Recipe | None
    regressor: Recipe | None
    inputs: Encoding
    declared: tuple[str, ...]

    kind = "external"
    slow_to_predict = True
    content = "skops"
    content_file = "estimator.skops"
    requirements = ("scikit-learn", "skops")

    @classmethod
    def define(cls, definition: Mapping[str, Any], declared: Settings) -> Model:
        nested = declared if any(targets_in(declared)) else {}
        classifier, regressor, either = (
            _recipe(definition.get(key), nested) for key in ("classifier", "regressor", "_target_")
        )
        if "object" in definition:
            either = Recipe.of_object(definition["name"], definition["object"])
        recipes = [recipe for recipe in (classifier, regressor, either) if recipe]
        if not recipes:
            raise ConfigError("A model's YAML names no class. Set `classifier` or `regressor`.")
        kinds = [_estimator_kind(recipe) for recipe in recipes]
        if either:
            classifies, regresses = _tasks_of(kinds[-1])
            classifier = classifier or (either if classifies else None)
            regressor = regressor or (either if regresses else None)
        name = definition.get("name") or recipes[0].target.rpartition(".")[2]
        inputs = definition.get("inputs", "frame" if "object" in definition else "onehot")
        found = _Unprepared if inputs == "frame" else cls
        return found(name, classifier, regressor, inputs, tuple(declared))

    @classmethod
    def spell(cls, value: Any) -> str:
        return spell(value, exact=True)  # to max_features, 1 is a count and 1.0 a fraction

    @property
    def keys(self) -> Mapping[str, Key]:
        return {key: _ANYTHING for each in self._recipes for key in each.parameters(self.declared)}

    @property
    def encoding(self) -> Encoding:
        return self.inputs

    @property
    def _recipes(self) -> list[Recipe]:
        return list(dict.fromkeys(filter(None, (self.classifier, self.regressor))))

    def _recipe(self, task: Task) -> Recipe:
        recipe = self.classifier if task == "classification" else self.regressor
        assert recipe is not None
        return recipe

    def code_versions(self) -> Mapping[str, str]:
        recipes = digest([[recipe.target, recipe.arguments] for recipe in self._recipes])
        return {"scikit-learn": version("scikit-learn"), "recipe": recipes, **self.classes()}

    def classes(self) -> Mapping[str, str]:
        return {path: found for each in self._recipes for path, found in each.versions().items()}

    def local_code(self, settings: Settings) -> Mapping[str, bytes]:
        return local_code(self._modules(settings))[0]

    def packages(self, settings: Settings) -> tuple[str, ...]:
        return pinned_packages({"sklearn", "skops", *local_code(self._modules(settings))[1]})

    def _modules(self, settings: Settings) -> set[str]:
        return {module for recipe in self._recipes for module in recipe.modules(settings)}

    def prepare(self, note: Note) -> None:
        self._modules({})

    def serves(self, task: Task) -> bool:
        return (self.classifier if task == "classification" else self.regressor) is not None

    def gives_probabilities(self, settings: Settings) -> bool:
        estimator = self._recipe("classification").make(settings)
        # A search or a stack has the method only once it is fitted.
        return hasattr(estimator, "predict_proba") or not hasattr(estimator, "decision_function")

    def takes_weights(self, settings: Settings, task: Task) -> bool:
        return weight_parameter(self._recipe(task).make(settings)) is not None

    def weighs_classes(self, settings: Settings) -> bool:
        return any(
            value not in (None, False, 1)
            for key, value in settings.items()
            if key.endswith(_CLASS_WEIGHTS)
        )

    def shared(self, settings: Settings) -> str:
        return repr((dict(settings), versions_in(settings)))

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        recipe = self._recipe(schema.task)
        for key in settings.keys() - set(recipe.parameters(self.declared)):
            raise ConfigError(f"{key}={spell(settings[key])} is not a setting of {recipe.target}.")
        if "auto" in settings.values() and "dart" in (
            settings.get("boosting_type"),
            settings.get("booster"),
        ):
            raise ConfigError(
                f"model={self.name} cannot stop early under dart. Give a number of rounds."
            )
        try:
            estimator = recipe.make(weights_in_codes(settings, schema))
            nested = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
            for part in (estimator, *nested):
                if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
                    part._validate_params()
        except (TypeError, ValueError) as error:
            raise ConfigError(f"model={self.name}: {error}") from error
        return settings

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor]:
        recipe = self._recipe(training.schema.task)
        return [fit_estimator(recipe, settings, training) for settings in grid]

    def final_settings(
        self, settings: Settings, learned: Sequence[Mapping[str, Any]], growth: float, weight: float
    ) -> Settings:
        keys = {key for each in learned for key in each}
        rounds = {key: statistics.median(each[key] for each in learned) for key in keys}
        return {**settings, **{key: round(count * growth) for key, count in rounds.items()}}

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        from runner._models.outside.storage import load

        return load(content, schema, trust)


@dataclass(frozen=True)
class _Unprepared(External):
    """One that does its own preprocessing, and so gets numbers as they are."""

    scale_matters = False


def _recipe(written: Any, nested: Settings) -> Recipe | None:
    """`written` is an import path, or a mapping with a `_target_`."""
    if not isinstance(written, Mapping):
        return Recipe.of_path(written, nested) if written else None
    arguments = dict(written)
    if "${" in spell(arguments):
        raise ConfigError(
            "${...} is not resolved under `classifier` or `regressor`. Set that value with a key "
            "of its own, such as step__parameter."
        )
    return Recipe.of_path(arguments.pop("_target_"), arguments)


def _estimator_kind(recipe: Recipe) -> Any:
    """The class or, where that does not tell what it can do, an instance."""
    try:
        found = recipe.maker if recipe.is_plain_class else recipe.make({})
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{recipe.target} cannot be made as it is written: {error}") from error
    if not (hasattr(found, "fit") and hasattr(found, "predict")):
        raise ConfigError(f"{recipe.target} is not an estimator: it lacks fit or predict.")
    return found


def _tasks_of(found: Any) -> tuple[bool, bool]:
    """Whether a class or an instance is taken for a classifier, and whether for a regressor."""
    from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier, is_regressor

    kind = found if isinstance(found, type) else type(found)
    classifies = issubclass(kind, ClassifierMixin) or hasattr(found, "predict_proba")
    regresses = issubclass(kind, RegressorMixin)
    if found is not kind:
        with suppress(AttributeError):  # it has no tags
            classifies, regresses = classifies or is_classifier(found), is_regressor(found)
    return not regresses, not classifies
