"""A fitted outside estimator as a Predictor."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._models.arrays import widen
from runner._models.base import FitFailed, Predictor
from runner._models.outside.libraries import Categories, Library, library_of
from runner._models.outside.library_warnings import collected
from runner._predictions import Predictions

if TYPE_CHECKING:
    from runner._data.schema import Schema


_ROWS_FOR_THREADS = 2000  # with fewer, OpenMP's threads only wait for each other


@dataclass
class EstimatorPredictor(Predictor):
    """`present` has the classes that the estimator's own 0, 1, 2... stand for.

    One that `takes_frame` gets the user's columns and labels instead. `supplied` names the
    settings that the runner filled in, and `chosen` has those that stopping early decided.
    """

    estimator: Any
    present: np.ndarray
    schema: Schema
    categories: Categories = ()
    takes_frame: bool = False
    supplied: tuple[str, ...] = ()
    chosen: dict[str, int] = field(default_factory=dict)

    @property
    def library(self) -> Library:
        return library_of(type(self.estimator))

    def note(self, raised: Mapping[str, type[Warning]]) -> None:
        """Keep the library's warnings, but for those about settings that the user never gave."""
        own = [text for text in raised if not any(f"'{name}'" in text for name in self.supplied)]
        self.warnings = tuple(dict.fromkeys([*self.warnings, *own]))
        bases = {base.__name__ for kind in raised.values() for base in kind.__mro__}
        self.converged &= "ConvergenceWarning" not in bases

    def inputs(self, features: np.ndarray) -> Any:
        if self.takes_frame:
            return features.copy()  # a pipeline may change it in place
        return self.library.inputs(features, self.categories)

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        threads = threads if len(features) >= _ROWS_FOR_THREADS else 1
        with contained(threads) as raised:
            predictions = self._predict(self.inputs(features), threads)
        self.note(raised)
        return predictions

    def _predict(self, inputs: Any, threads: int) -> Predictions:
        estimator, width = self.estimator, len(self.schema.classes)
        arguments = self.library.predict_arguments(threads)
        values = np.ravel(estimator.predict(inputs, **arguments))
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise FitFailed("The model predicts values that are not finite. Check its settings.")
        if not width:
            return Predictions(values.astype(float))
        codes = self._codes(values).astype("int16")
        if hasattr(estimator, "predict_proba"):
            own = np.asarray(estimator.predict_proba(inputs, **arguments), dtype=float)
            columns = self._columns()
            return Predictions(codes, widen(own[:, : len(columns)], columns, width))
        unknown = np.full((len(codes), width), np.nan)
        return Predictions(codes, unknown, self._decision_values(inputs))

    def _codes(self, answers: np.ndarray) -> np.ndarray:
        if not self.takes_frame:
            return self.present[answers.astype(int)]
        labels = self.schema.labels(np.arange(len(self.schema.classes))).tolist()
        code_of = {label: code for code, label in enumerate(labels)}
        try:
            return np.array([code_of[answer] for answer in answers.tolist()], dtype=int)
        except KeyError as error:
            raise FitFailed(f"The model predicts {error}, which is not a class.") from error

    def _columns(self) -> np.ndarray:
        """The class of each column of the estimator's probabilities."""
        if not self.takes_frame:
            return self.present
        in_order = getattr(self.estimator, "classes_", None)
        if in_order is None:
            in_order = np.sort(self.schema.labels(self.present))
        return self._codes(np.asarray(in_order))

    def _decision_values(self, inputs: Any) -> np.ndarray | None:
        estimator, columns = self.estimator, self._columns()
        if not hasattr(estimator, "decision_function") or len(columns) < 2:
            return None
        own = np.asarray(estimator.decision_function(inputs), dtype=float)
        if own.size == len(own):
            own = np.column_stack([-own, own])
        elif own.shape[1] != len(columns) or _compares_pairs(estimator):
            return None
        values = np.full((len(own), len(self.schema.classes)), -np.inf)
        values[:, columns] = own
        return values

    def to_bytes(self) -> bytes:
        from runner._models.outside.storage import store

        return store(self)

    def effects(self) -> np.ndarray | None:
        found = np.asarray(getattr(self.estimator, "feature_importances_", ()), dtype=float)
        fits = found.shape == (len(self.categories),)
        return found[None] if fits and not self.takes_frame else None

    def learned(self) -> dict[str, Any]:
        return dict(self.chosen)


def _compares_pairs(estimator: Any) -> bool:
    """With three classes, a column for each pair would pass for a column for each class."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(k.endswith("decision_function_shape") and v == "ovo" for k, v in settings.items())


@contextmanager
def contained(threads: int) -> Iterator[dict[str, type[Warning]]]:
    """Hold a library to these threads, and collect its warnings."""
    from threadpoolctl import threadpool_limits

    # OpenMP's limit, unlike that of BLAS, belongs to the thread that sets it.
    with threadpool_limits(threads, user_api="openmp"), collected() as raised:
        yield raised
