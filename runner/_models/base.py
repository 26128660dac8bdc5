"""What the runner asks of a kind of model. Validating a sweep imports nothing heavy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from runner._errors import ConfigError
from runner._keys import Key, spell
from runner._predictions import Predictions

if TYPE_CHECKING:
    import numpy as np

    from runner._data.encoders.base import Encoding
    from runner._data.schema import Schema
    from runner._io.options import Task
    from runner._models.training import Training

Settings = Mapping[str, Any]
Note = Callable[[str], None]  # tells the user why they are kept waiting
Trust = Sequence[str] | Literal[True]


class FitFailed(Exception):
    """A fit gave nothing that may be scored or saved."""


class Predictor(ABC):
    """What a Model learned from some preprocessed rows.

    `warnings` are those of its fit or, once it is loaded, of its loading.
    """

    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    converged: bool = True

    @abstractmethod
    def predict(self, features: np.ndarray, threads: int) -> Predictions: ...

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The stored form, which its Model's `load` reads."""

    def effects(self) -> np.ndarray | None:
        """Coefficients or importances, as (1 or classes, preprocessed columns)."""
        return None

    def contributions(self, features: Any, threads: int) -> np.ndarray | None:
        """Exact Shapley values as (rows, outputs, features + 1), or None if it has no such method.

        The last entry is the base value. A row adds up to the output that the model is additive
        in: see `link`. Two classes have one output, for the second; more have one each.
        """
        return None

    @property
    def link(self) -> Literal["identity", "log", "logit"]:
        """What turns a prediction or a probability into the sum of its `contributions`."""
        return "identity"

    def used_features(self) -> np.ndarray | None:
        """A mask of the features that can change a prediction, if it is known that some cannot."""
        return None

    def intercepts(self) -> np.ndarray | None:
        """A linear model's intercept for each row of `effects`."""
        return None

    def diagnostics(self, training: Training) -> dict[str, Any]:
        """JSON for the report to draw: any of `curves`, `out_of_bag` and `tree`."""
        return {}

    def learned(self) -> dict[str, Any]:
        """JSON that `Model.final_settings` gets, such as where a fit stopped early."""
        return {}


@dataclass(frozen=True)
class Model(ABC):
    """A kind of learner. `name` is what follows `model=`.

    A Run stores `kind`, and its report is written from the class alone. So whatever the report
    needs is a class attribute or a class method.
    """

    name: str

    kind: ClassVar[str] = ""
    KEYS: ClassVar[Mapping[str, Key]] = {}
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    scale_matters: ClassVar[bool] = True
    has_losses: ClassVar[bool] = False  # it has the keys `loss` and `power`
    takes_sparse: ClassVar[bool] = False  # its features may be a CSR matrix
    keeps_monotone: ClassVar[bool] = False  # it obeys `Training.monotone`
    slow_to_predict: ClassVar[bool] = False  # predicting a row may cost as much as fitting one
    fits_each_class: ClassVar[bool] = False  # so that a fit's time grows with their number
    largest_grid: ClassVar[int | None] = None  # Candidates in a Job, to store long work in steps
    rank: ClassVar[float] = 3  # among kinds, smaller is simpler; Runs store it, so it never changes
    # Solvers add in an order that depends on the BLAS library, its threads and the path's grid.
    tolerance: ClassVar[float] = 1e-5

    content: ClassVar[str] = ""  # the name of its stored form; models with one name share `load`
    content_file: ClassVar[str] = "arrays.npz"
    requirements: ClassVar[tuple[str, ...]] = ()  # the further packages that `load` imports

    title: ClassVar[str] = "other estimators"
    effects_title: ClassVar[str] = "Importances"
    effects_are_slopes: ClassVar[bool] = False  # so that they can be given for a column's unit
    tree_title: ClassVar[str] = "The first tree"
    gap_remedy: ClassVar[str] = "stronger regularization"

    @classmethod
    def define(cls, definition: Mapping[str, Any], declared: Settings) -> Model:
        """The Model that a YAML defines. `declared` are the settings that it lists."""
        for key in definition.keys() - {"name", "kind"}:
            raise ConfigError(
                f"A model's YAML has both `kind: {cls.kind}` and `{key}`. Keep one of them."
            )
        return cls(definition.get("name", cls.kind))

    @classmethod
    def spell(cls, value: Any) -> str:
        """A setting's value as names, tables and MLflow show it."""
        return spell(value)

    @classmethod
    def effects_meaning(cls, settings: Settings, positive: str | None, has_classes: bool) -> str:
        """A sentence on how to read `Predictor.effects`."""
        return "The estimator's own feature importances."

    @classmethod
    def drops_columns(cls, settings: Settings) -> bool:
        """Whether an effect of exactly 0 means that the fit chose to do without the column."""
        return False

    @property
    def keys(self) -> Mapping[str, Key]:
        """The settings that this model has."""
        return self.KEYS

    @property
    def encoding(self) -> Encoding:
        """How its columns are preprocessed."""
        return "onehot"

    @property
    def needs_serial_blas(self) -> bool:
        """Whether a fit is so sensitive to rounding that BLAS's thread count would change it."""
        return False

    def resolve(self, settings: Settings) -> Settings:
        """Fill in what follows from other settings, and leave out what does not apply."""
        return settings

    def why_unused(self, key: str, settings: Settings) -> str:
        """Why `resolve` left a key out of these settings."""
        return f"{self.name} does not use it."

    def serves(self, task: Task) -> bool:
        return task in self.tasks

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        """Resolve what depends on the data. Raises ConfigError if the settings do not suit it."""
        return settings

    def takes_weights(self, settings: Settings, task: Task) -> bool:
        """Whether its fit uses `Training.weights`."""
        return False

    def weighs_classes(self, settings: Settings) -> bool:
        """Whether these settings make some classes count for more, which shifts probabilities."""
        return bool(settings.get("class_weight"))

    def gives_probabilities(self, settings: Settings) -> bool:
        """Whether it does as a classifier, as far as can be known before a fit."""
        return True

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        """The order of simplicity within this kind: smaller is simpler."""
        return ()

    @abstractmethod
    def code_versions(self) -> Mapping[str, str]:
        """The code and libraries, beyond the runner's own, that decide its Results."""

    def classes(self) -> Mapping[str, str]:
        """The version of each class from elsewhere that it uses, by import path."""
        return {}

    def packages(self, settings: Settings) -> tuple[str, ...]:
        """What pip must install, beyond the runner's own needs, to load a saved model."""
        return self.requirements

    def local_code(self, settings: Settings) -> Mapping[str, bytes]:
        """The source files of the user's own that it needs, by their place on the import path."""
        return {}

    kernels: ClassVar[str | None] = None  # the module that compiles its code, if it has any

    def prepare(self, note: Note) -> None:  # noqa: B027
        """Load what fitting needs, so that the thread limits reach its libraries."""

    def shared(self, settings: Settings) -> str:
        """A text that is equal for settings that can go into one call of `fit`."""
        return repr(dict(settings))

    def count_fits(self, grid: Sequence[Settings]) -> int:
        """How many separate fits one call of `fit` makes."""
        return 1

    @abstractmethod
    def fit(self, grid: Sequence[Settings], training: Training) -> Sequence[Predictor | FitFailed]:
        """The outcome for each of these settings, whose `shared` is equal."""

    def final_settings(
        self, settings: Settings, learned: Sequence[Mapping[str, Any]], growth: float, weight: float
    ) -> Settings:
        """The settings for the fit on all rows, which are `growth` times a Split's training rows.

        `learned` has each Split's `Predictor.learned`. `weight` is below 1 in an ensemble.
        """
        return settings

    def final_effort(self, settings: Settings, learned: Mapping[str, Any], weight: float) -> float:
        """How many times a Split's fit the one with `final_settings` costs, on as many rows."""
        return 1

    def predict_each(
        self, predictors: Sequence[Any], features: np.ndarray, threads: int
    ) -> Predictions:
        """The stacked predictions of Predictors from one call of `fit`, which may share work."""
        return Predictions.stack([each.predict(features, threads) for each in predictors])

    def predict_training(
        self, predictors: Sequence[Any], training: Training
    ) -> tuple[Predictions, Predictions | None]:
        """`predict_each` of the training rows, and out of bag (NaN where none is) if it can."""
        return self.predict_each(predictors, training.features, training.threads), None

    @classmethod
    @abstractmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        """The Predictor whose `to_bytes` gave this, in this or any earlier release."""
