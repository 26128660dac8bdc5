"""A saved model behind MLflow's pyfunc interface."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from runner._errors import RunnerError
from runner._runs.saved_model import SavedModel


class _Served:
    def __init__(self, model: SavedModel) -> None:
        self._model = model

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        try:
            table, surprises = self._model.predict(pd.DataFrame(model_input))
        except RunnerError as error:  # as this, a server answers 400 with the message
            raise MlflowException.invalid_parameter_value(str(error)) from error
        for text in surprises:
            warnings.warn(text, stacklevel=2)
        return table


def load(folder: Path) -> _Served:
    # An MLflow model carries its loader's code, so whoever loads one has chosen to trust it.
    return _Served(SavedModel(folder, trust=True))
