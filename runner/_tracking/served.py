"""A saved model behind MLflow's pyfunc interface."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from runner._errors import RunnerError
from runner._store.saved_model import SavedModel
from runner._text.notices import sentences, warnings_unless_unlike


class _Served:
    def __init__(self, model: SavedModel) -> None:
        self._model = model

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        model, force = self._model, bool((params or {}).get("force"))
        try:
            inputs, findings = model.read(self._as_rows(model_input))
            notices = warnings_unless_unlike(findings, force, 'send "params": {"force": true}')
            table = model.table(inputs, model.predictions(inputs))
        except RunnerError as error:  # as this, a server answers 400 with the message
            raise MlflowException.invalid_parameter_value(str(error)) from error
        for text in sentences(notices):
            warnings.warn(text, stacklevel=2)
        if isinstance(model_input, pd.DataFrame):
            table.index = model_input.index
        # JSON has no NaN, which is what a model without probabilities has for them.
        is_absent = len(table) and model.schema.classes and pd.isna(table.iat[0, 1])
        return table.assign(**dict.fromkeys(table.columns[1:])) if is_absent else table

    def _as_rows(self, rows: Any) -> Any:
        if isinstance(rows, dict) and all(np.ndim(cell) == 0 for cell in rows.values()):
            rows = [{name: np.asarray(cell).item() for name, cell in rows.items()}]
        frame, schema = pd.DataFrame(rows), self._model.schema
        if schema.has_header or not all(str(name).isdecimal() for name in frame):
            return frame
        # JSON turns the numbers of the columns into text, and may change their order.
        frame = frame.rename(columns=int).sort_index(axis="columns")
        if list(frame) == list(range(frame.shape[1])):
            return frame
        return frame.rename(columns="column {}".format)


def load(folder: Path) -> _Served:
    """Return the saved model in this folder, with the `predict` that MLflow calls."""
    # An MLflow model carries its loader's code, so whoever loads one has chosen to trust it.
    return _Served(SavedModel(folder, trust=True))
