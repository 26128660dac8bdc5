"""Other people's estimators: any scikit-learn-style class that a YAML names."""

from __future__ import annotations

import inspect
import pkgutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from runner._digest import source_digest
from runner._errors import ConfigError
from runner._keys import Key, spell
from runner._models.arrays import widen
from runner._models.base import Fit, FitFailed, Model, Output, Refit, Settings, Training
from runner._models.library_warnings import collected

if TYPE_CHECKING:
    from runner._data.options import Task
    from runner._data.schema import Schema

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
        named, open_ended = _signature(path)
        return [*named, *(self.declared if open_ended else ())]

    def code_versions(self) -> Mapping[str, str]:
        versions = {"scikit-learn": version("scikit-learn")}
        for path in self._paths:
            versions[path] = _class_version(path)
        return versions

    def prepare(self, announce_compiling: Callable[[], None]) -> None:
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

    def fit(
        self, grid: Sequence[Settings], training: Training, test: np.ndarray, exhibit: bool
    ) -> Iterator[tuple[int, Fit | FitFailed]]:
        from sklearn.exceptions import ConvergenceWarning

        n_classes = len(training.schema.classes)
        for position, settings in enumerate(grid):
            with _contained(training.threads) as raised:
                start = time.perf_counter()
                estimator, present = self._fitted(settings, training)
                seconds = time.perf_counter() - start
                tested = predict(estimator, present, test, n_classes)
                trained = predict(estimator, present, training.features, n_classes)
            fit = Fit(
                test=tested,
                train=trained,
                seconds=seconds,
                effects=_importances(estimator, test.shape[1]),
                warnings=tuple(raised),
                converged=not any(issubclass(kind, ConvergenceWarning) for kind in raised.values()),
            )
            yield position, fit

    def refit(self, settings: Settings, training: Training) -> Refit:
        import skops.io

        with _contained(training.threads) as raised:
            estimator, present = self._fitted(settings, training)
        content = skops.io.dumps({"estimator": estimator, "classes": present})
        return Refit("skops", content, tuple(raised))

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
        supplied = {key: value for key, value in supplied.items() if key in _signature(path)[0]}
        target, present = training.target, np.empty(0, dtype=int)
        if training.schema.classes:
            present, target = np.unique(target, return_inverse=True)
        given = _in_codes(settings, training.schema, present)
        estimator = _estimator_class(path)(**{**supplied, **given})
        # LightGBM is told of category columns when it is fitted, not when it is made.
        tells_fit = "categorical_feature" in inspect.signature(estimator.fit).parameters
        columns = np.flatnonzero(categorical).tolist()
        extra = {"categorical_feature": columns} if tells_fit and columns else {}
        estimator.fit(training.features, target, **extra)
        return estimator, present


def predict(estimator: Any, present: np.ndarray, features: np.ndarray, n_classes: int) -> Output:
    values = np.ravel(estimator.predict(features))
    if not np.isfinite(values).all():
        raise FitFailed("The model predicts values that are not finite. Check its settings.")
    if not n_classes:
        return Output(values.astype(float))
    codes = present[values.astype(int)]
    if not hasattr(estimator, "predict_proba"):
        return Output(codes, np.full((len(features), n_classes), np.nan))
    shares = np.asarray(estimator.predict_proba(features), dtype=float)
    return Output(codes, widen(shares[:, : len(present)], present, n_classes))


@contextmanager
def _contained(threads: int) -> Iterator[dict[str, type[Warning]]]:
    from threadpoolctl import threadpool_limits

    # OpenMP's limit, unlike that of BLAS, belongs to the thread that sets it.
    with threadpool_limits(threads, user_api="openmp"), collected() as raised:
        yield raised


def tasks_of(path: str) -> tuple[bool, bool]:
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


def _importances(estimator: Any, width: int) -> np.ndarray | None:
    found = np.asarray(getattr(estimator, "feature_importances_", ()), dtype=float)
    return found[None] if found.shape == (width,) else None


@cache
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
def _signature(path: str) -> tuple[tuple[str, ...], bool]:
    """The parameters that a class names, and whether it takes others as well."""
    named: list[str] = []
    for base in _estimator_class(path).__mro__[:-1]:
        if "__init__" not in vars(base):
            continue
        parameters = list(inspect.signature(vars(base)["__init__"]).parameters.values())[1:]
        named += [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        if all(p.kind != p.VAR_KEYWORD for p in parameters):
            return tuple(named), False
    return tuple(named), bool(named)


def _class_version(path: str) -> str:
    """Its package's version or, for a user's own unversioned code, a digest of all its source."""
    found = _estimator_class(path)
    package = sys.modules[found.__module__.partition(".")[0]]
    modules = [sys.modules.get(base.__module__) for base in found.__mro__]
    places = {file for module in modules if (file := getattr(module, "__file__", None))}
    released = getattr(package, "__version__", "")
    if not released or "site-packages" not in Path(package.__file__ or "").parts:
        places.update(getattr(package, "__path__", ()))
    return f"{released} {source_digest(*sorted(places))}".strip()
