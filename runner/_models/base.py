"""What the runner asks of a kind of model. Validating a sweep imports nothing heavy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from runner._keys import Key, spell

if TYPE_CHECKING:
    import numpy as np

    from runner._data.options import Task
    from runner._data.preprocessing import Preprocessor
    from runner._data.schema import Schema

Settings = Mapping[str, Any]


class FitFailed(Exception):
    """A fit gave nothing that may be scored or saved."""


@dataclass(frozen=True)
class Training:
    """Preprocessed training rows, and what a fit may know about them."""

    features: np.ndarray
    target: np.ndarray
    schema: Schema
    preprocessor: Preprocessor
    seed: int
    threads: int


@dataclass(frozen=True)
class Output:
    """One model's answer for some rows. Probabilities follow the full class list."""

    values: np.ndarray
    probabilities: np.ndarray | None = None

    @classmethod
    def of_shares(cls, shares: np.ndarray) -> Output:
        """The class with the largest share wins; the first class wins a tie."""
        if shares.shape[1] == 2:  # argmax is slow over a short last axis
            return cls((shares[:, 1] > shares[:, 0]).astype("int16"), shares)
        return cls(shares.argmax(axis=1).astype("int16"), shares)


@dataclass(frozen=True)
class Fit:
    """One Candidate fitted on one Split, before scoring.

    `out_of_bag` covers the training rows where `voted` is true. `effects` holds coefficients or
    importances as (1 or classes, preprocessed columns). `exhibits` is JSON for the report.
    """

    test: Output
    train: Output
    seconds: float
    out_of_bag: Output | None = None
    voted: np.ndarray | None = None
    effects: np.ndarray | None = None
    exhibits: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    converged: bool = True


@dataclass(frozen=True)
class Refit:
    """A fit on all rows, as stored: `format` names the reader of `content`."""

    format: Literal["linear", "forest", "skops"]
    content: bytes
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Model(ABC):
    """`name` is what follows `model=`; `kind` is which of ours it is, or "external"."""

    name: str
    kind: str

    @property
    @abstractmethod
    def keys(self) -> Mapping[str, Key]:
        """The settings that this model has."""

    @property
    @abstractmethod
    def encoding(self) -> Literal["onehot", "native"]:
        """How its columns are preprocessed."""

    @abstractmethod
    def code_versions(self) -> Mapping[str, str]:
        """The code and libraries, beyond the runner's own, that decide its Results."""

    @abstractmethod
    def fit(
        self, grid: Sequence[Settings], training: Training, test: np.ndarray, exhibit: bool
    ) -> Iterator[tuple[int, Fit | FitFailed]]:
        """Fit settings whose `shared` is equal; yield each one's position and outcome."""

    @abstractmethod
    def refit(self, settings: Settings, training: Training) -> Refit: ...

    def resolve(self, settings: Settings) -> Settings:
        """Fill in what follows from other settings, and leave out what does not apply."""
        return settings

    def why_unused(self, key: str, settings: Settings) -> str:
        """Why `resolve` left a key out of these settings."""
        return f"{self.name} does not use it."

    def serves(self, task: Task) -> bool:
        return True

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        """Resolve what depends on the data. Raises ConfigError if the settings do not suit it."""
        return settings

    def shared(self, settings: Settings) -> str:
        """Equal for settings that can go into one call of `fit`."""
        return spell(dict(settings))

    def count_fits(self, grid: Sequence[Settings]) -> int:
        """How many separate fits one call of `fit` makes."""
        return 1

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        """Smaller is simpler. The first number orders the kinds of model."""
        return (3,)

    @abstractmethod
    def prepare(self, announce_compiling: Callable[[], None]) -> None:
        """Load what fitting needs, so that the thread limits reach its libraries."""

    @property
    def largest_grid(self) -> int | None:
        """How many Candidates one Job may hold, so that long work is stored in steps."""
        return None

    @property
    def scale_matters(self) -> bool:
        return True

    @property
    def effects_name(self) -> str:
        return "importance"
