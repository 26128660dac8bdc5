"""The selected Candidate: its settings, its scores and its test predictions."""

import math
from collections.abc import Iterator

import numpy as np

from runner._execution.candidate_record import CandidateRecord
from runner._predictions import Predictions
from runner._report.abridging import joined
from runner._report.elements import Block, Paragraph, Row, Table
from runner._report.sections.classification import classification
from runner._report.sections.regression import regression
from runner._store.record import ProblemRecord
from runner._store.tables import Tables
from runner._wording import difference, figure

_OTHER_SCORES = {"train_score": "training", "oob_score": "out-of-bag"}


def performance(problem: ProblemRecord, tables: Tables) -> Iterator[Block]:
    """The selected Candidate's settings and metrics, and charts of its test predictions."""
    candidate = problem.candidate(problem.selected)
    rows = tables.rows()
    tested = np.concatenate([split.test for split in rows.splits])
    truth = rows.target[tested]
    pooled = Predictions.concatenate(list(tables.predictions(candidate.position).values()))
    settings = ", ".join(f"{key}={value}" for key, value in candidate.spelled.items())
    if settings:
        yield Paragraph(f"{candidate.model} with {settings}.")
    yield _scores(problem, candidate)
    if problem.classes:
        given = rows.row_info.weights_of(tested)
        weights = np.ones(len(tested)) if given is None else given / given.mean()
        yield from classification(problem, truth, pooled, weights, np.bincount(tested)[tested])
    else:
        yield from regression(problem, truth, pooled.values)


def _scores(problem: ProblemRecord, candidate: CandidateRecord) -> Table:
    labels = {name: name for name in candidate.means if name not in (*_OTHER_SCORES, "fit_time")}
    labels |= {name: f"{where} {problem.metric}" for name, where in _OTHER_SCORES.items()}
    rows = [
        Row([label, figure(candidate.means[name]), _spread(candidate.stds[name])])
        for name, label in labels.items()
        if not math.isnan(candidate.means[name])
    ]
    caption = joined(
        problem.split["count"] > 1 and "Mean and standard deviation over splits.",
        problem.positive is not None and f"The positive class is {problem.positive}.",
    )
    return Table(["metric", "mean", "std"], rows, [1, 2], "Every metric", caption, "tiles")


def _spread(std: float) -> str:
    return "" if math.isnan(std) else f"± {difference(std)}"
