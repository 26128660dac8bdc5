"""A saved model with the methods of a fitted scikit-learn estimator."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from runner._errors import ConfigError, DataError, RunnerWarning
from runner._store.saved_model import SavedModel
from runner._text.notices import sentences


class Estimator:
    """A run's saved model. It takes raw frames, with the columns of the training table."""

    def __init__(self, saved: SavedModel, name: str) -> None:
        self._saved, self._name = saved, name
        schema = saved.schema
        if schema.classes:
            self.classes_ = schema.labels(np.arange(len(schema.classes)))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """A class label or a number for each row, after the decision rule."""
        return self._table(frame)["prediction"].to_numpy()

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """A column for each of `classes_`."""
        shares = self._table(frame).filter(regex="^probability_").to_numpy()
        if not shares.shape[1] or np.isnan(shares).any():
            raise ConfigError(f"{self._name} gives no probabilities. Use predict.")
        return shares

    def _table(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not isinstance(frame, pd.DataFrame):
            raise DataError(f"The model takes a pandas DataFrame, not {type(frame).__name__}.")
        table, notices = self._saved.predict(frame)
        for text in sentences(notices):
            warnings.warn(text, RunnerWarning, stacklevel=3)
        return table

    def __sklearn_tags__(self) -> Any:
        """These let scikit-learn's scorers and displays take it."""
        from sklearn.utils import Tags, TargetTags

        kind = "classifier" if self._saved.schema.classes else "regressor"
        return Tags(kind, TargetTags(required=True), requires_fit=False)

    def __repr__(self) -> str:
        return f"<saved model {self._name}, which predicts {self._saved.schema.target}>"
