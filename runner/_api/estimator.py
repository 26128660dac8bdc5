"""A saved model with the methods of a fitted scikit-learn estimator."""

import math
import warnings
from typing import Any

import numpy as np

from runner._data.dataset import Inputs
from runner._errors import ConfigError, RunnerWarning
from runner._store.saved_model import SavedModel
from runner._text.notices import sentences, warnings_unless_unlike


def checked_inputs(model: SavedModel, rows: Any, force: bool) -> Inputs:
    """The Inputs of a frame or of dicts. It raises or warns if they are unlike training's."""
    inputs, findings = model.read(rows)
    if findings.stops or findings.warnings:
        for text in sentences(warnings_unless_unlike(findings, force, "pass force=True")):
            warnings.warn(text, RunnerWarning, stacklevel=3)
    return inputs


class Estimator:
    """A run's saved model. It takes a raw frame, a dict or a list of dicts of rows."""

    def __init__(self, saved: SavedModel, name: str, force: bool = False) -> None:
        self._saved, self._name, self._force = saved, name, force
        if saved.schema.classes:
            self.classes_ = saved.labels

    def predict(self, frame: Any, force: bool = False) -> np.ndarray:
        """A class label or a number for each row, after the decision rule."""
        saved = self._saved
        values = saved.predictions(checked_inputs(saved, frame, force or self._force)).values
        return saved.labels[values] if saved.schema.classes else values

    def predict_proba(self, frame: Any, force: bool = False) -> np.ndarray:
        """A column for each of `classes_`."""
        inputs = checked_inputs(self._saved, frame, force or self._force)
        chances = self._saved.predictions(inputs).probabilities
        if chances is None or (len(chances) and math.isnan(chances[0, 0])):
            raise ConfigError(f"{self._name} gives no probabilities. Use predict.")
        return chances

    def __sklearn_tags__(self) -> Any:
        """These let scikit-learn's scorers and displays take it."""
        from sklearn.utils import Tags, TargetTags

        kind = "classifier" if self._saved.schema.classes else "regressor"
        return Tags(kind, TargetTags(required=True), requires_fit=False)

    def __repr__(self) -> str:
        return f"<saved model {self._name}, which predicts {self._saved.schema.target}>"
