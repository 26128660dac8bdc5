"""Our logistic regression. A grid of `C` shares one warm-started path."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Literal

import numpy as np

from runner._digest import source_digest
from runner._keys import Key, number, one_of, spell, whole
from runner._models.arrays import pack, widen
from runner._models.base import Fit, FitFailed, Model, Output, Refit, Settings, Training
from runner._models.class_weight import CLASS_WEIGHT, check_classes, weights_by_code

if TYPE_CHECKING:
    from algorithms._linear.fitting import LinearFit
    from runner._data.options import Task
    from runner._data.schema import Schema

C_NOTE = "C is the penalty's strength: larger shrinks more (scikit-learn's C is 1/C)."
_DESCENT = ("gd", "sgd")
_CURVE_POINTS = 200

KEYS = {
    "C": number(
        "L2 strength: larger shrinks more (1/C in scikit-learn)",
        "a number of at least 0",
        lambda value: value >= 0,
    ),
    "solver": one_of("auto, newton, lbfgs, gd or sgd", "auto", "newton", "lbfgs", *_DESCENT),
    "alpha": number(
        "learning rate of gd and sgd", "a number above 0", lambda value: value > 0, nullable=True
    ),
    "batch_size": whole("rows in each step of sgd", 1, nullable=True),
    "tol": number("when to stop", "a number of at least 0", lambda v: v >= 0, nullable=True),
    "max_iter": whole("most iterations", 1, nullable=True),
    "class_weight": CLASS_WEIGHT,
}


class Logreg(Model):
    @property
    def keys(self) -> Mapping[str, Key]:
        return KEYS

    @property
    def encoding(self) -> Literal["onehot", "native"]:
        return "onehot"

    @property
    def largest_grid(self) -> int:
        return 50

    @property
    def effects_name(self) -> str:
        return "coefficient"

    def code_versions(self) -> Mapping[str, str]:
        return {"algorithms._linear": source_digest("algorithms/_linear")}

    def prepare(self, announce_compiling: Callable[[], None]) -> None:
        import_module("algorithms._linear.fitting")

    def resolve(self, settings: Settings) -> Settings:
        resolved = dict(settings)
        if resolved["solver"] == "auto" and resolved["alpha"] is not None:
            resolved["solver"] = "gd"
        if resolved["solver"] == "gd" and resolved["alpha"] is None:
            resolved["alpha"] = 1.0
        if resolved["solver"] not in _DESCENT:
            del resolved["alpha"]
        if resolved["solver"] != "sgd":
            del resolved["batch_size"]
        return resolved

    def why_unused(self, key: str, settings: Settings) -> str:
        owner = "gd" if key == "alpha" else "sgd"
        return (
            f"solver={settings['solver']} has no such setting. "
            f"Use solver={owner}, or leave {key} out."
        )

    def serves(self, task: Task) -> bool:
        return task == "classification"

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        check_classes(settings["class_weight"], schema)
        return settings

    def shared(self, settings: Settings) -> str:
        return spell({**settings, "C": None})

    def count_fits(self, grid: Sequence[Settings]) -> int:
        return len(grid) if grid[0]["solver"] in _DESCENT else 1

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        return (0, -settings["C"])

    def fit(
        self, grid: Sequence[Settings], training: Training, test: np.ndarray, exhibit: bool
    ) -> Iterator[tuple[int, Fit | FitFailed]]:
        present, path = _fit_path(grid, training)
        n_classes = len(training.schema.classes)
        sound = [fitted for fitted in path if fitted.status != "diverged"]
        tested, trained = (
            _outputs(sound, present, x, n_classes) for x in (test, training.features)
        )
        for position, fitted in enumerate(path):
            if fitted.status == "diverged":
                yield position, FitFailed(fitted.message)
                continue
            shows_curve = exhibit and fitted.solver in _DESCENT
            fit = Fit(
                test=next(tested),
                train=next(trained),
                seconds=fitted.seconds,
                effects=_coefficients(fitted, present, training.schema),
                exhibits={"loss_curve": _thinned(fitted.loss_curve)} if shows_curve else {},
                warnings=(fitted.message,) if fitted.message else (),
                converged=fitted.status == "converged",
            )
            yield position, fit

    def refit(self, settings: Settings, training: Training) -> Refit:
        present, (fitted,) = _fit_path([settings], training)
        if fitted.status == "diverged":
            raise FitFailed(fitted.message)
        warnings = (fitted.message,) if fitted.message else ()
        arrays = {"coef": fitted.coef, "intercept": fitted.intercept, "classes": present}
        return Refit("linear", pack(arrays), warnings)


def predict(arrays: Mapping[str, np.ndarray], features: np.ndarray, n_classes: int) -> Output:
    from algorithms._linear.loss import probabilities

    shares = probabilities(features, arrays["coef"], arrays["intercept"])
    return Output.of_shares(widen(shares, arrays["classes"], n_classes))


def _fit_path(grid: Sequence[Settings], training: Training) -> tuple[np.ndarray, list[LinearFit]]:
    from algorithms._linear.fitting import fit_path

    present = np.flatnonzero(np.bincount(training.target))
    if len(present) < 2:
        raise FitFailed("The training rows hold one class only. Use more rows or another split.")
    settings = grid[0]
    weights = weights_by_code(settings["class_weight"], training)
    path = fit_path(
        training.features,
        np.searchsorted(present, training.target),
        len(present),
        [point["C"] for point in grid],
        solver=settings["solver"],
        alpha=settings.get("alpha"),
        tol=settings["tol"],
        max_iter=settings["max_iter"],
        batch_size=settings.get("batch_size"),
        class_weight=None if weights is None else weights[present],
        seed=training.seed,
    )
    return present, path


def _outputs(
    path: Sequence[LinearFit], present: np.ndarray, features: np.ndarray, n_classes: int
) -> Iterator[Output]:
    from algorithms._linear.loss import probabilities_of_each

    coefs, intercepts = np.stack([f.coef for f in path]), np.stack([f.intercept for f in path])
    for shares in probabilities_of_each(features, coefs, intercepts):
        yield Output.of_shares(widen(shares, present, n_classes))


def _coefficients(fitted: LinearFit, present: np.ndarray, schema: Schema) -> np.ndarray:
    """Towards the positive class for two classes, else a row for each class."""
    if len(schema.classes) == 2:
        return fitted.coef if schema.positive == 1 else -fitted.coef
    by_class = np.full((len(schema.classes), fitted.coef.shape[1]), np.nan)
    by_class[present] = fitted.coef if len(present) > 2 else fitted.coef * [[-0.5], [0.5]]
    return by_class


def _thinned(curve: Sequence[float] | np.ndarray) -> dict[str, list[float]]:
    steps = np.unique(np.geomspace(1, len(curve), _CURVE_POINTS).round().astype(int)) - 1
    return {"iteration": steps.tolist(), "loss": np.asarray(curve)[steps].tolist()}
