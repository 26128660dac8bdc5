"""A saved model, loaded and ready to predict raw rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._checks.unlike_rows import Findings, RowWatch
from runner._data.dataset import Inputs
from runner._data.new_rows import NewRows, Wanted, read_frame
from runner._data.plain_rows import MOST_PLAIN_ROWS, PlainRowReader
from runner._errors import ConfigError, DataError, StorageError, did_you_mean
from runner._models.base import Note, Trust
from runner._notices import Notice
from runner._predictions import Predictions
from runner._store.model_files import SEEN_FILE, load_fitted, row_hashes
from runner._store.record import ProblemRecord, RunRecord


class SavedModel:
    """A Fitted that takes and gives the user's own columns and labels.

    `trust` names the types, beyond skops' own list, that may be loaded; True is any.
    """

    def __init__(
        self, folder: Path, trust: Trust = (), threads: int = 1, note: Note = lambda text: None
    ) -> None:
        self.folder, self.fitted, self.threads = folder, load_fitted(folder, trust, note), threads
        self.takes_frame = self.fitted.preprocessor.encoding == "frame"
        schema = self.fitted.schema
        self.schema = schema if self.takes_frame else replace(schema, frame_columns=())
        self.notices = [
            Notice("model_warned", facts={"warning": w}) for w in self.fitted.predictor.warnings
        ]
        self.labels = schema.labels(np.arange(len(schema.classes)))
        self._plain = PlainRowReader(self.schema, self.fitted.used_columns)

    def wanted(self, keep: Sequence[str | int] = (), force: bool = False) -> Wanted:
        """What to read of new rows."""
        return Wanted(self.fitted.used_columns, keep, force)

    def read(self, rows: Any) -> tuple[Inputs, Findings]:
        """The Inputs of a DataFrame, a dict or a list of dicts, and any Notices about them."""
        if isinstance(rows, Mapping):
            rows = [rows]
        if isinstance(rows, pd.DataFrame):
            is_small = len(rows) <= MOST_PLAIN_ROWS and rows.columns.is_unique
            records = (
                [dict(zip(rows.columns, row, strict=True)) for row in rows.to_numpy(object)]
                if is_small
                else []
            )
        elif isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
            records = list(rows)
        else:
            raise DataError(
                "The model takes a pandas DataFrame, a dict or a list of dicts, not "
                f"{type(rows).__name__}."
            )
        if (inputs := self._plain.read(records)) is not None:
            return inputs, Findings([], [*self.notices])
        watch = RowWatch(self.schema)
        new = read_frame(pd.DataFrame(rows), self.schema, self.wanted(force=True))
        watch.add(new)
        return new.inputs, self.judge(watch)

    def judge(self, watch: RowWatch) -> Findings:
        """What is wrong with the rows that were watched, going by this model's predictions."""
        found = watch.conclude(None if self.takes_frame else self.outputs, self.fitted.spread)
        return Findings(found.stops, [*self.notices, *found.warnings])

    def predictions(self, inputs: Inputs) -> Predictions:
        """The answer for rows that have been read."""
        try:
            return self.fitted.predict(inputs, self.threads if len(inputs) > MOST_PLAIN_ROWS else 1)
        except Exception as error:  # a model that takes the raw frame checks the rows itself
            if not self.takes_frame:
                raise
            raise DataError(f"The model cannot predict these rows: {error}") from error

    def outputs(self, inputs: Inputs) -> np.ndarray:
        """The predictions as (rows, classes or 1) numbers."""
        return self.predictions(inputs).outputs

    def table(
        self, inputs: Inputs, predictions: Predictions, level: float | None = None
    ) -> pd.DataFrame:
        """`prediction` in the original labels, then probabilities, or a rate and an interval."""
        if predictions.probabilities is not None:
            by_class = zip(self.schema.classes, predictions.probabilities.T, strict=True)
            chances = {f"probability_{label}": column for label, column in by_class}
            return pd.DataFrame({"prediction": self.labels[predictions.values], **chances})
        columns = {"prediction": predictions.values}
        if inputs.exposure is not None:
            columns["rate"] = self.predictions(
                replace(inputs, exposure=np.ones(len(inputs)))
            ).values
        if level is not None:
            bounds = self.fitted.interval(inputs, predictions.values, level)
            columns["prediction_low"], columns["prediction_high"] = bounds
        return pd.DataFrame(columns)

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

    def row_hashes(self, rows: NewRows) -> np.ndarray:
        """A hash of each row, by which `was_trained_on` knows it."""
        target = np.full(len(rows.inputs), np.nan) if rows.target is None else rows.target
        return row_hashes(self.fitted, rows.inputs.features, target)

    def was_trained_on(self, hashes: np.ndarray) -> np.ndarray:
        """A mask of the rows that equal a training row, unless chance explains that many."""
        path = self.folder / SEEN_FILE
        if not path.exists():
            return np.zeros(len(hashes), bool)
        seen, repeats = np.unique(np.frombuffer(path.read_bytes(), "<u4"), return_counts=True)
        matches, by_chance = np.isin(hashes, seen), repeats[repeats > 1].sum() / repeats.sum()
        noise = math.sqrt(by_chance * (1 - by_chance) * (1 / len(hashes) + 2 / repeats.sum()))
        return matches & (matches.mean() > by_chance + 3 * noise)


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
    """Return the Problem of this number or label, or the Run's only one."""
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
