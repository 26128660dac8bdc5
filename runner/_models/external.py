"""Other people's estimators: any scikit-learn-style class that a YAML names."""

from __future__ import annotations

import inspect
import pkgutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from runner._errors import ConfigError, StorageError
from runner._keys import Key, spell
from runner._models.arrays import widen
from runner._models.base import FitFailed, Model, Note, Predictor, Settings, Trust
from runner._models.class_version import class_version
from runner._models.library_warnings import collected
from runner._predictions import Predictions

if TYPE_CHECKING:
    from runner._data.options import Task
    from runner._data.schema import Schema
    from runner._models.training import Training

_ANYTHING = Key(
    "a setting of the class", "a value", lambda value: None if value == "None" else value
)
_THREAD_SETTINGS = ("n_jobs", "thread_count")


@dataclass(frozen=True)
class External(Model):
    """`declared` are the settings in its YAML, which a class that takes **kwargs may not list."""

    classifier: str | None
    regressor: str | None
    inputs: Literal["onehot", "native"]
    declared: tuple[str, ...]

    kind = "external"
    content = "skops"
    content_file = "estimator.skops"
    requirements = ("scikit-learn", "skops")

    @classmethod
    def define(cls, definition: Mapping[str, Any], declared: tuple[str, ...]) -> Model:
        classifier, regressor = definition.get("classifier"), definition.get("regressor")
        if either := definition.get("_target_"):
            classifies, regresses = _tasks_of(either)
            classifier = classifier or (either if classifies else None)
            regressor = regressor or (either if regresses else None)
        if not (classifier or regressor):
            raise ConfigError("A model's YAML names no class. Set `classifier` or `regressor`.")
        name = definition.get("name") or str(classifier or regressor).rpartition(".")[2]
        return cls(name, classifier, regressor, definition.get("inputs", "onehot"), declared)

    @classmethod
    def spell(cls, value: Any) -> str:
        return spell(value, exact=True)  # to max_features, 1 is a count and 1.0 a fraction

    @property
    def keys(self) -> Mapping[str, Key]:
        return {key: _ANYTHING for path in self._paths for key in self._parameters(path)}

    @property
    def encoding(self) -> Literal["onehot", "native"]:
        return self.inputs

    @property
    def _paths(self) -> list[str]:
        return [path for path in (self.classifier, self.regressor) if path]

    def _path(self, task: Task) -> str | None:
        return self.classifier if task == "classification" else self.regressor

    def _parameters(self, path: str) -> list[str]:
        named, open_ended = _signature(_estimator_class(path))
        return [*named, *(self.declared if open_ended else ())]

    def code_versions(self) -> Mapping[str, str]:
        return {"scikit-learn": version("scikit-learn"), **self.classes()}

    def classes(self) -> Mapping[str, str]:
        return {path: class_version(_estimator_class(path)) for path in self._paths}

    def prepare(self, note: Note) -> None:
        for path in self._paths:
            _estimator_class(path)

    def serves(self, task: Task) -> bool:
        return self._path(task) is not None

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        path = self._path(schema.task)
        assert path is not None
        for key in settings.keys() - set(self._parameters(path)):
            raise ConfigError(f"{key}={spell(settings[key])} is not a setting of {path}.")
        try:
            estimator = _estimator_class(path)(**_in_codes(settings, schema))
            if hasattr(estimator, "_parameter_constraints"):
                estimator._validate_params()
        except (TypeError, ValueError) as error:
            raise ConfigError(f"model={self.name}: {error}") from error
        return settings

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor]:
        predictors: list[Predictor] = []
        for settings in grid:
            with _contained(training.threads) as raised:
                start = time.perf_counter()
                estimator, present = self._fitted(settings, training)
                seconds = time.perf_counter() - start
            classes, width = len(training.schema.classes), training.features.shape[1]
            predictors.append(_Estimator(estimator, present, classes, width, seconds).told(raised))
        return predictors

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        import skops.io

        needed = skops.io.get_untrusted_types(data=content)
        if trust is not True and not set(needed) <= set(trust):
            raise StorageError(
                "Loading this model runs code of types that skops does not vouch for. If you trust "
                f"them and the Run's author, add --trust {','.join(needed)} (in Python, pass these "
                "names as trust=[...])."
            )
        try:
            stored = skops.io.loads(content, trusted=needed)
        except ImportError as error:
            raise StorageError(
                f"This model cannot be loaded: {error}. Install it first."
            ) from error
        loaded = _Estimator(stored["estimator"], stored["classes"], len(schema.classes))
        found = type(loaded.estimator)
        if "code" in stored and stored["code"] != class_version(found):
            loaded.warnings = (
                f"The class {found.__module__}.{found.__name__}, or code that it imports, has "
                "changed since this model was saved, so it may not predict as it did. Restore that "
                "code, or run the sweep again.",
            )
        return loaded

    def _fitted(self, settings: Settings, training: Training) -> tuple[Any, np.ndarray]:
        """The estimator, and the classes that its own 0, 1, 2... stand for."""
        path = self._path(training.schema.task)
        assert path is not None
        categorical = training.preprocessor.categorical
        supplied = {
            "random_state": training.seed % 2**31,
            **dict.fromkeys(_THREAD_SETTINGS, training.threads),
            **({"categorical_features": categorical} if categorical.any() else {}),
        }
        found = _estimator_class(path)
        supplied = {key: value for key, value in supplied.items() if key in _signature(found)[0]}
        target, present = training.target, np.empty(0, dtype=int)
        if training.schema.classes:
            present, target = np.unique(target, return_inverse=True)
        given = _in_codes(settings, training.schema, present)
        estimator = found(**{**supplied, **given})
        # LightGBM is told of category columns when it is fitted, not when it is made.
        tells_fit = "categorical_feature" in inspect.signature(estimator.fit).parameters
        columns = np.flatnonzero(categorical).tolist()
        extra = {"categorical_feature": columns} if tells_fit and columns else {}
        estimator.fit(training.features, target, **extra)
        return estimator, present


@dataclass
class _Estimator(Predictor):
    """`present` has the classes that the estimator's own 0, 1, 2... stand for."""

    estimator: Any
    present: np.ndarray
    n_classes: int
    n_features: int = 0
    seconds: float = 0.0

    def told(self, raised: Mapping[str, type[Warning]]) -> _Estimator:
        """Itself, having taken note of its library's warnings."""
        self.warnings = tuple(dict.fromkeys([*self.warnings, *raised]))
        bases = {base.__name__ for kind in raised.values() for base in kind.__mro__}
        self.converged &= "ConvergenceWarning" not in bases
        return self

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        with _contained(threads) as raised:
            predictions = self._predict(features)
        self.told(raised)
        return predictions

    def _predict(self, features: np.ndarray) -> Predictions:
        values = np.ravel(self.estimator.predict(features))
        if not np.isfinite(values).all():
            raise FitFailed("The model predicts values that are not finite. Check its settings.")
        if not self.n_classes:
            return Predictions(values.astype(float))
        codes = self.present[values.astype(int)].astype("int16")
        if not hasattr(self.estimator, "predict_proba"):
            return Predictions(codes, np.full((len(features), self.n_classes), np.nan))
        own = np.asarray(self.estimator.predict_proba(features), dtype=float)
        return Predictions(codes, widen(own[:, : len(self.present)], self.present, self.n_classes))

    def to_bytes(self) -> bytes:
        import skops.io

        code = class_version(type(self.estimator))
        return skops.io.dumps({"estimator": self.estimator, "classes": self.present, "code": code})

    def effects(self) -> np.ndarray | None:
        found = np.asarray(getattr(self.estimator, "feature_importances_", ()), dtype=float)
        return found[None] if found.shape == (self.n_features,) else None


@contextmanager
def _contained(threads: int) -> Iterator[dict[str, type[Warning]]]:
    from threadpoolctl import threadpool_limits

    # OpenMP's limit, unlike that of BLAS, belongs to the thread that sets it.
    with threadpool_limits(threads, user_api="openmp"), collected() as raised:
        yield raised


def _tasks_of(path: str) -> tuple[bool, bool]:
    """Whether a class is taken for a classifier, and whether for a regressor."""
    from sklearn.base import ClassifierMixin, RegressorMixin

    found = _estimator_class(path)
    classifies = issubclass(found, ClassifierMixin) or hasattr(found, "predict_proba")
    return not issubclass(found, RegressorMixin), not classifies


def _in_codes(settings: Settings, schema: Schema, present: Any = None) -> Settings:
    """The estimator sees codes, so weights given by label are passed on by code."""
    weights = settings.get("class_weight")
    if not isinstance(weights, dict):
        return settings
    by_label = {spell(label): weight for label, weight in weights.items()}
    for label in by_label.keys() - set(schema.classes):
        raise ValueError(f"class_weight names '{label}', which is not a class of the target.")
    codes = range(len(schema.classes)) if present is None else present
    by_code = {own: by_label.get(schema.classes[code], 1.0) for own, code in enumerate(codes)}
    return {**settings, "class_weight": by_code}


def _estimator_class(path: str) -> type:
    try:
        found = pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the module, which may raise anything
        raise ConfigError(
            f"Cannot import the class {path}: {error}. "
            "Check its spelling, and install the package that holds it."
        ) from error
    if not (inspect.isclass(found) and hasattr(found, "fit") and hasattr(found, "predict")):
        raise ConfigError(f"{path} is not an estimator. Name a class that has fit and predict.")
    return found


@cache
def _signature(found: type) -> tuple[tuple[str, ...], bool]:
    """The parameters that a class names, and whether it takes others as well."""
    named: list[str] = []
    for base in found.__mro__[:-1]:
        if "__init__" not in vars(base):
            continue
        parameters = list(inspect.signature(vars(base)["__init__"]).parameters.values())[1:]
        named += [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        if all(p.kind != p.VAR_KEYWORD for p in parameters):
            return tuple(named), False
    return tuple(named), bool(named)
