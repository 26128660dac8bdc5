"""A Candidate: a preparation, a Model with its settings, and a decision rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from runner._digest import digest
from runner._models.base import Model, Settings
from runner._postfit.decision import DecisionRule

if TYPE_CHECKING:
    from runner._data.dataset import Dataset
    from runner._data.encoders.base import Encoding


@dataclass(frozen=True)
class Preparation:
    """What is done to the training rows before a Model sees them.

    `without` and `monotone` have input columns: as they were typed and then, within a Problem, by
    name. `step` is the JSON of the user's own transformer.
    """

    standardize: bool = True
    without: tuple[str | int, ...] = ()
    train_share: float = 1.0
    log_target: bool = False
    monotone: tuple[tuple[str | int, int], ...] = ()
    derive: bool = False
    top: int | None = None
    step: str | None = None

    def view(self, dataset: "Dataset") -> "Dataset":
        """The Dataset with the columns that the Candidate may use."""
        return dataset.without(self.without) if self.without else dataset


@dataclass(frozen=True)
class Candidate:
    """`written` gives, for a setting that may be a secret, the text to store in its place.

    `asked` has the prepare.* and decision.* keys that the request names, which tables then show.
    `origin` says where a Search got it.
    """

    model: Model
    settings: Settings
    preparation: Preparation = field(default_factory=Preparation)
    decision: DecisionRule = field(default_factory=DecisionRule)
    written: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    asked: tuple[str, ...] = ()
    origin: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def settings_key(self) -> str:
        """A digest of the settings, in which 1 and 1.0 differ."""
        return digest(repr(sorted(self.settings.items())))

    @cached_property
    def identity(self) -> str:
        """A digest that is equal for Candidates that are the same but for their names."""
        return digest(repr((self.model, self.preparation, self.decision)), self.settings_key)

    @property
    def encoding(self) -> "Encoding":
        """How its columns are preprocessed. The user's own step takes plain numbers."""
        if self.preparation.step and self.model.encoding == "native":
            return "onehot"
        return self.model.encoding

    @property
    def complexity(self) -> tuple[float, ...]:
        """Its place in the order of simplicity: smaller is simpler."""
        rank = self.model.rank
        if self.preparation.top:  # fewer columns are simpler, within a kind of model
            rank -= 0.1 / (1 + self.preparation.top)
        return (rank, *self.model.complexity(self.settings))

    @property
    def public_settings(self) -> dict[str, Any]:
        """The Model's settings as they may be stored and printed."""
        return {key: self.written.get(key, value) for key, value in self.settings.items()}
