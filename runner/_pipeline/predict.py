"""Streaming a file through a saved model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from runner._checks.unlike_rows import RowWatch
from runner._data.new_rows import read_new_rows
from runner._explain.reasons import reasons
from runner._explain.shapley import shapley_values
from runner._io.options import DatasetOptions
from runner._notices import Notice
from runner._pipeline.scored_rows import ScoredRows
from runner._store.record import ProblemRecord
from runner._store.saved_model import SavedModel
from runner._text.notices import warnings_unless_unlike


@dataclass(frozen=True)
class Extras:
    """What is asked beside the predictions: columns to copy, an interval's level, and reasons."""

    keep: Sequence[str] = ()
    level: float | None = None
    reasons: int = 0
    force: bool = False


@dataclass(frozen=True)
class PredictionSummary:
    """How many rows were predicted, and the scores of those that had a target."""

    rows: int
    scored_rows: int
    scores: dict[str, float]
    warnings: list[Notice]


def predict_file(
    model: SavedModel,
    problem: ProblemRecord,
    location: str,
    options: DatasetOptions,
    extras: Extras,
    write: Callable[[pd.DataFrame], object],
) -> PredictionSummary:
    """Predict every row, and give `write` the table in pieces.

    It raises DataError at the end if the rows are unlike training's, so the caller must hold the
    pieces back until it returns.
    """
    watch, outcomes = RowWatch(model.schema), ScoredRows(model.schema)
    for rows in read_new_rows(
        location, model.schema, options, model.wanted(extras.keep, extras.force)
    ):
        predictions = model.predictions(rows.inputs)
        table = model.table(rows.inputs, predictions, extras.level)
        if extras.reasons:
            values = shapley_values(model.fitted, rows.inputs, model.threads)
            table = table.assign(**reasons(model.schema, rows.inputs, values, extras.reasons))
        write(
            pd.concat(
                [rows.kept.rename(columns={name: f"input_{name}" for name in table}), table], axis=1
            )
        )
        watch.add(rows)
        outcomes.add(rows.target, predictions, rows.weights)
    warnings = warnings_unless_unlike(model.judge(watch), extras.force, "add --force")
    scores = outcomes.scores(problem.metric, problem.user_metrics)
    return PredictionSummary(watch.rows, outcomes.rows, scores, [*warnings, *outcomes.notices()])
