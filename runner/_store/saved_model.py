"""A saved model, loaded and ready to predict raw rows."""

import math
from dataclasses import replace
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from runner._checks.unseen_values import UnseenValues
from runner._data.new_rows import NewRows, encode_frame
from runner._errors import ConfigError, DataError, StorageError, did_you_mean
from runner._models.base import Note, Trust
from runner._predictions import Predictions
from runner._store.model_files import load_fitted
from runner._store.record import ProblemRecord, RunRecord


class SavedModel:
    """A Fitted that takes and gives the user's own columns and labels.

    `trust` names the types, beyond skops' own list, that may be loaded; True is any.
    """

    def __init__(
        self, folder: Path, trust: Trust = (), threads: int = 1, note: Note = lambda text: None
    ) -> None:
        self.fitted, self._threads = load_fitted(folder, trust, note), threads
        self.takes_frame = self.fitted.preprocessor.encoding == "frame"
        schema = self.fitted.schema
        self.schema = schema if self.takes_frame else replace(schema, frame_columns=())
        self.warnings = list(self.fitted.predictor.warnings)

    def predictions(self, rows: NewRows) -> Predictions:
        try:
            return self.fitted.predict(
                rows.inputs(self.fitted.preprocessor.encoding), self._threads
            )
        except Exception as error:  # a model that takes the raw frame checks the rows itself
            if not self.takes_frame:
                raise
            raise DataError(f"The model cannot predict these rows: {error}") from error

    def unseen_values(self) -> UnseenValues:
        return UnseenValues(is_silent=self.takes_frame)

    def table(self, predictions: Predictions) -> pd.DataFrame:
        """`prediction` in the original labels, then `probability_<class>` for each class."""
        if predictions.probabilities is None:
            return pd.DataFrame({"prediction": predictions.values})
        by_class = zip(self.schema.classes, predictions.probabilities.T, strict=True)
        return pd.DataFrame(
            {
                "prediction": self.schema.labels(predictions.values),
                **{f"probability_{label}": column for label, column in by_class},
            }
        )

    def check_level(self, level: float) -> None:
        """Raises ConfigError unless this model has intervals that hold this share of rows."""
        asked, conformal = f"--interval {level} (in Python, interval=)", self.fitted.conformal
        if self.schema.classes:
            raise ConfigError(
                f"{asked} needs a numeric target, but '{self.schema.target}' has classes. Leave it "
                "out: their probabilities say how sure a prediction is."
            )
        if not (isinstance(level, Real) and 0 < level < 1):
            raise ConfigError(f"{asked} is not valid. Give a share between 0 and 1, such as 0.9.")
        if conformal is None:
            raise ConfigError(
                f"{asked} needs a model newer than release 1.0.0. Run its sweep again."
            )
        if level > conformal.highest_level:
            highest = math.floor(1000 * conformal.highest_level) / 1000
            raise ConfigError(
                f"{asked} is more than the test rows can promise. Use at most {highest}."
            )

    def bounds(
        self, rows: NewRows, predictions: Predictions, level: float | None
    ) -> dict[str, np.ndarray]:
        """The columns of an interval, if one is asked for."""
        if level is None:
            return {}
        low, high = self.fitted.interval(rows.features, predictions.values, level)
        return {"prediction_low": low, "prediction_high": high}

    def predict(
        self, frame: pd.DataFrame, level: float | None = None
    ) -> tuple[pd.DataFrame, list[str]]:
        """The table, with the frame's index, and warnings about the model and these rows."""
        rows, unseen = encode_frame(frame, self.schema), self.unseen_values()
        unseen.add(rows)
        said = self.predictions(rows)
        table = self.table(said).assign(**self.bounds(rows, said, level)).set_axis(frame.index)
        return table, [*self.warnings, *rows.warnings, *unseen.warnings()]


def saved_model_folder(run: RunRecord, which: str | int | None) -> Path:
    """`which` is a Problem's number or label. A Run with one Problem needs neither."""
    problem = choose_problem(run, which)
    if problem.saved_model is None:
        raise StorageError(
            f"The run {run.name} has no saved model for {problem.label}. "
            "Run the sweep again with save_model=recommended; cached results are reused."
        )
    return run.model_folder(problem)


def choose_problem(run: RunRecord, which: str | int | None) -> ProblemRecord:
    if which is None and len(run.problems) == 1:
        return run.problems[0]
    for problem in run.problems:
        if str(which) in (str(problem.number), problem.label):
            return problem
    listing = "; ".join(f"{problem.number} is {problem.label}" for problem in run.problems[:20])
    hint = did_you_mean(str(which), [problem.label for problem in run.problems])
    raise ConfigError(
        f"Choose one of this run's problems with --problem (in Python, problem=): {listing}.{hint}"
    )
