"""Streaming a file through a saved model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from runner._data.new_rows import NewRows, read_new_rows
from runner._data.schema import Schema
from runner._evaluation.metrics import score
from runner._io.options import DatasetOptions
from runner._predictions import Predictions
from runner._store.frames import to_csv
from runner._store.saved_model import SavedModel
from runner._wording import counted

_MOST_SCORED_NUMBERS = 10_000_000  # ranking metrics need all their rows in memory at once


@dataclass(frozen=True)
class PredictionSummary:
    rows: int
    scored_rows: int
    scores: dict[str, float]
    warnings: list[str]


def predict_file(
    model: SavedModel,
    path: Path,
    options: DatasetOptions,
    keep: Sequence[str],
    write: Callable[[bytes], object],
    level: float | None = None,
) -> PredictionSummary:
    """Predict every row of a file. `write` takes the CSV in pieces; `level` asks for intervals."""
    count = 0
    warnings = list(model.warnings)
    unseen, scorer = model.unseen_values(), _Scorer(model.schema)
    for rows in read_new_rows(path, model.schema, options, keep):
        predictions = model.predictions(rows)
        table = model.table(predictions).assign(**model.bounds(rows, predictions, level))
        kept = rows.kept.rename(columns={name: f"input_{name}" for name in table})
        write(to_csv(pd.concat([kept, table], axis=1), header=count == 0).encode())
        count += len(table)
        warnings += rows.warnings
        unseen.add(rows)
        scorer.add(rows, predictions)
    warnings += [*unseen.warnings(), *scorer.warnings()]
    return PredictionSummary(count, sum(map(len, scorer.truths)), scorer.scores(), warnings)


class _Scorer:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.truths: list[np.ndarray] = []
        self._predictions: list[Predictions] = []
        self._room = _MOST_SCORED_NUMBERS // max(len(schema.classes), 2)
        self._unknown = self._beyond = 0

    def add(self, rows: NewRows, predictions: Predictions) -> None:
        if rows.target is None:
            return
        unknown = (rows.target < 0) & bool(self.schema.classes)
        usable = np.flatnonzero(~np.isnan(rows.target) & ~unknown)
        taken = usable[: self._room]
        self._room -= len(taken)
        self._unknown += int(unknown.sum())
        self._beyond += len(usable) - len(taken)
        self.truths.append(rows.target[taken])
        self._predictions.append(predictions[taken])

    def scores(self) -> dict[str, float]:
        if not sum(map(len, self.truths)):
            return {}
        classes = len(self.schema.classes)
        truth = np.concatenate(self.truths).astype(int if classes else float)
        predictions = Predictions.concatenate(self._predictions)[None]
        scores = score(truth, predictions, n_classes=classes, positive=self.schema.positive)
        return {name: float(values[0]) for name, values in scores.items()}

    def warnings(self) -> list[str]:
        left_out = {
            "whose class training never saw": self._unknown,
            "at the end of the file, to bound memory": self._beyond,
        }
        return [
            f"The scores leave out {counted(count, 'row')} {why}."
            for why, count in left_out.items()
            if count
        ]
