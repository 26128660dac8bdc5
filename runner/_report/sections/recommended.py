"""The recommended Candidate: its settings and scores, its test predictions and its effects."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from runner._analysis.metrics import METRICS
from runner._predictions import Predictions
from runner._report.abridging import fitted, sentences
from runner._report.elements import Block, Paragraph, Row, Span, Table
from runner._report.sections.classification import classification
from runner._report.sections.regression import regression
from runner._runs import narration
from runner._runs.record import CandidateRecord, ProblemRecord
from runner._runs.tables import Tables

_MOST_EFFECTS = 15
_ROOM = {"column": 70, "class": 24}
_OTHER_SCORES = {"train_score": "training", "oob_score": "out-of-bag"}


def recommended(problem: ProblemRecord, tables: Tables) -> Iterator[Block]:
    candidate = problem.candidate(problem.recommended)
    rows = tables.rows()
    truth = np.concatenate([rows.target[split.test] for split in rows.splits])
    pooled = Predictions.concatenate(list(tables.predictions(candidate.position).values()))
    settings = ", ".join(f"{key}={value}" for key, value in candidate.spelled.items())
    yield Paragraph(f"{candidate.model} with {settings}." if settings else candidate.model)
    yield _scores(problem, candidate)
    if len(rows.splits) > 1:
        yield Paragraph(
            f"The figures below pool its {len(truth):,} test predictions from all splits, so a "
            "row counts each time that it was tested."
        )
    if problem.classes:
        yield from classification(problem, truth, pooled)
    else:
        yield from regression(problem, truth, pooled.values)


def effects(problem: ProblemRecord, tables: Tables) -> Iterator[Block]:
    """The recommended Candidate's own coefficients or importances, if it has any."""
    stored = tables.effects()
    if stored is not None and stored["mean"].notna().any():
        yield _effects(
            problem, problem.candidate(problem.recommended), stored.dropna(subset="mean")
        )


def _scores(problem: ProblemRecord, candidate: CandidateRecord) -> Table:
    labels = {name: name for name in candidate.means if name in METRICS}
    labels |= {name: f"{where} {problem.metric}" for name, where in _OTHER_SCORES.items()}
    rows = [
        Row([label, narration.figure(candidate.means[name]), _spread(candidate.stds[name])])
        for name, label in labels.items()
        if not math.isnan(candidate.means[name])
    ]
    caption = sentences(
        problem.split["count"] > 1 and "Mean and standard deviation over splits.",
        problem.positive is not None and f"The positive class is {problem.positive}.",
    )
    return Table(["metric", "mean", "std"], rows, [1, 2], "Every metric", caption, "tiles")


def _spread(std: float) -> str:
    return "" if math.isnan(std) else f"± {narration.figure(std)}"


def _effects(problem: ProblemRecord, candidate: CandidateRecord, effects: pd.DataFrame) -> Table:
    largest = effects.iloc[np.argsort(-effects["mean"].abs().to_numpy(), kind="stable")]
    shown = largest.head(_MOST_EFFECTS)
    names = ["column", "class"] if (shown["class"] != "").any() else ["column"]
    start, end = min(0, shown["low"].min()), max(0, shown["high"].max())
    rows = []
    for effect in shown.to_dict("records"):
        ends = (effect["low"], effect["mean"], effect["high"], 0)
        span = Span(*((value - start) / ((end - start) or 1) for value in ends))
        numbers = [
            narration.figure(effect["mean"]),
            narration.interval(effect["low"], effect["high"]),
        ]
        style = "negative" if effect["mean"] < 0 else ""
        rows.append(
            Row([*(fitted(effect[name], _ROOM[name]) for name in names), *numbers], style, span)
        )
    model = candidate.model_class
    caption = sentences(
        model.effects_meaning(candidate.settings, problem.positive, bool(problem.classes)),
        "Columns that are correlated share their effect, and none of it shows a cause.",
        len(shown) < len(effects) and f"Abridged to the largest {len(shown)} of {len(effects):,}.",
    )
    header = [*names, "mean", "range over splits"]
    return Table(header, rows, [len(names)], model.effects_title, caption, "effects compact")
