"""An Encoder, and the training rows that it learns from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np

from runner._data.dataset import Dataset, Inputs
from runner._data.schema import Feature, Schema

# "onehot" is for models that need plain numbers, and "native" for trees, which take gaps and
# category codes. Under "raw" the Inputs stay as they are, and "frame" is the user's own frame.
Encoding = Literal["onehot", "native", "raw", "frame"]

FOLDS = 5
_MOST_CLASSES = 32  # that get an output of their own
_MOST_DEVIATIONS = 6  # a wilder target would decide its level's or its words' score alone
_MOST_REMEMBERED = 200
T = TypeVar("T")


class Output(NamedTuple):
    """One column of a model's input. It is `gain * value + shift` if it is a feature rescaled."""

    name: str
    columns: tuple[str, ...]  # the input columns that it is made from
    feature: int | None = None  # its position among the features, if it is one of them
    labels: tuple[str, ...] | None = None  # if it holds category codes
    gain: float = 1.0
    shift: float = 0.0


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """The rows that Encoders learn from, and what the Candidate asks of them.

    `target` is on the scale that is fitted. Only `columns` may be used. One that is `monotone` may
    give nothing but its own value.
    """

    dataset: Dataset
    rows: np.ndarray
    target: np.ndarray
    weights: np.ndarray | None
    seed: int
    encoding: Encoding
    standardize: bool
    columns: frozenset[str]
    takes_sparse: bool = False
    monotone: frozenset[str] = frozenset()
    derives: bool = False

    def features(self, kind: str, free: bool = False) -> list[tuple[int, Feature]]:
        """The usable features of a kind, with their positions. `free` leaves out monotone ones."""
        usable = self.columns - self.monotone if free else self.columns
        features = enumerate(self.dataset.schema.features)
        return [(index, f) for index, f in features if f.kind == kind and f.column in usable]

    def values(self, index: int) -> np.ndarray:
        """One feature's value in each row."""
        return self.dataset.features[self.rows, index]

    @cached_property
    def signal(self) -> np.ndarray:
        """The target as standardized (rows, outputs): itself, or an indicator for each class."""
        if self.dataset.schema.classes:
            signal = (self.target[:, None] == self._signal_classes).astype(float)
        else:
            signal = self.target[:, None]
        scores = (signal - signal.mean(axis=0)) / (signal.std(axis=0).mean() or 1)
        return (
            scores
            if self.dataset.schema.classes
            else scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        )

    @property
    def signal_names(self) -> list[str]:
        """What to add to a name for each output of `signal`."""
        if self.signal.shape[1] == 1:
            return [""]
        return [f" for class {code + 1}" for code in self._signal_classes]

    @cached_property
    def _signal_classes(self) -> np.ndarray:
        schema = self.dataset.schema
        if schema.positive is not None:
            return np.array([schema.positive])
        counts = np.bincount(self.target, minlength=len(schema.classes))
        return np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES])

    @cached_property
    def folds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's inner fold, and the (rows, FOLDS + 1) weights that each fold learns with.

        A fold learns from the other groups, or from earlier times. The last column has all rows.
        """
        info, numbers = self.dataset.row_info.take(self.rows), np.arange(FOLDS)
        if info.times is not None:
            folds = np.searchsorted(np.sort(info.times), info.times) * FOLDS // len(self.rows)
            learns = folds[:, None] < numbers
        else:
            units = np.arange(len(self.rows)) if info.groups is None else info.groups
            folds = np.random.default_rng(self.seed).permutation(units.max() + 1)[units] % FOLDS
            learns = folds[:, None] != numbers
        weights = np.ones(len(folds)) if self.weights is None else self.weights
        return folds, np.column_stack([learns * weights[:, None], weights])

    def shared(self, key: object, learn: Callable[[], T]) -> T:
        """What `learn` gives, unless another Candidate has learned it from the same rows."""
        memory, key = self.dataset.learned, (key, self._digest)
        if (found := memory.get(key)) is None:
            if len(memory) >= _MOST_REMEMBERED:
                memory.clear()
            found = memory[key] = learn()
        return found

    @cached_property
    def _digest(self) -> tuple[int, ...]:
        arrays = [self.rows, self.target, *([] if self.weights is None else [self.weights])]
        return (self.seed, *(hash(array.tobytes()) for array in arrays))


class Learned(NamedTuple):
    """An Encoder, with its output for the training rows if that is not what `transform` gives."""

    encoder: "Encoder"
    out_of_fold: np.ndarray | None = None


class Encoder(ABC):
    """Turns some columns into numbers. A subclass is a dataclass of plain values, stored as JSON.

    List it in `preprocessing.ENCODERS`, and every model gets its outputs.
    """

    is_sparse: ClassVar[bool] = False  # `transform` gives a sparse matrix

    @classmethod
    @abstractmethod
    def fit(cls, training: TrainingRows) -> Iterable[Learned]:
        """The Encoders of this kind that the rows call for: often none."""

    @abstractmethod
    def transform(self, inputs: Inputs) -> Any:
        """The (rows, outputs) for any rows."""

    def transform_sparse(self, inputs: Inputs) -> Any:
        """The (rows, outputs) of `transform`, as a sparse matrix if that is far smaller."""
        return self.transform(inputs)

    @abstractmethod
    def outputs(self, schema: Schema) -> list[Output]:
        """What each output is. Raises ValueError or LookupError if it does not suit the Schema."""
