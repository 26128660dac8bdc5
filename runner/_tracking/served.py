"""A saved model behind MLflow's pyfunc interface."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from runner._errors import RunnerError
from runner._store.saved_model import SavedModel
from runner._text.notices import sentences


class _Served:
    def __init__(self, model: SavedModel) -> None:
        self._model = model

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        try:
            table, surprises = self._model.predict(self._as_frame(model_input))
        except RunnerError as error:  # as this, a server answers 400 with the message
            raise MlflowException.invalid_parameter_value(str(error)) from error
        for text in sentences(surprises):
            warnings.warn(text, stacklevel=2)
        return table

    def _as_frame(self, rows: Any) -> pd.DataFrame:
        frame, schema = pd.DataFrame(rows), self._model.schema
        if schema.has_header or not all(str(name).isdecimal() for name in frame):
            return frame
        # JSON turns the numbers of the columns into text, and may change their order.
        frame = frame.rename(columns=int).sort_index(axis="columns")
        if list(frame) == list(range(frame.shape[1])):
            return frame
        return frame.rename(columns="column {}".format)


def load(folder: Path) -> _Served:
    # An MLflow model carries its loader's code, so whoever loads one has chosen to trust it.
    return _Served(SavedModel(folder, trust=True))
