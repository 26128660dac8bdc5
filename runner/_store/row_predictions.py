"""A Candidate's stored test predictions, by the rows and labels of the user's table."""

import numpy as np
import pandas as pd

from runner._data.schema import typed_labels
from runner._errors import ConfigError, did_you_mean
from runner._models.naming import find_name
from runner._predictions import Predictions
from runner._store.model_files import read_model_record
from runner._store.record import CandidateRecord, ProblemRecord, RunRecord
from runner._store.tables import Tables


def predictions_frame(run: RunRecord, problem: ProblemRecord, name: str | None) -> pd.DataFrame:
    """A row for each test row of each Split. Without a `name`, the recommended Candidate's."""
    tables = Tables(run.problem_folder(problem))
    said, stored = tables.predictions(_candidate(problem, name).position), tables.rows()
    tests = [stored.splits[split].test for split in said]
    rows, pooled = np.concatenate(tests), Predictions.concatenate(list(said.values()))
    actual, predicted = stored.target[rows], pooled.values
    if problem.classes:
        labels = typed_labels(problem.classes, _label_type(run, problem))
        actual, predicted = labels[actual], labels[predicted]
    columns = {
        "row": tables.source_rows()[rows],
        "split": np.repeat(list(said), list(map(len, tests))),
        "actual": actual,
        "prediction": predicted,
    }
    for kind, table in ("probability", pooled.probabilities), ("decision", pooled.decision_values):
        if table is not None:
            columns |= {f"{kind}_{c}": own for c, own in zip(problem.classes, table.T, strict=True)}
    return pd.DataFrame(columns)


def _candidate(problem: ProblemRecord, name: str | None) -> CandidateRecord:
    names = [candidate.name for candidate in problem.candidates]
    roles = {"recommended": problem.recommended or names[0], "best": names[0]}
    found = find_name(str(name), names) if name is not None else None
    found = found or roles.get(name or "recommended")
    if found is None:
        hint = did_you_mean(str(name), names) or f" One is '{names[0]}'; `summary` has them all."
        raise ConfigError(f"This run has no candidate '{name}'.{hint}")
    candidate = problem.candidate(found)
    if candidate.failure:
        raise ConfigError(f"{found} failed, so it has no predictions. {candidate.failure}")
    return candidate


def _label_type(run: RunRecord, problem: ProblemRecord) -> str:
    """A Run of format 1 has it in its saved model alone."""
    if problem.label_type is None and problem.saved_model:
        return str(read_model_record(run.model_folder(problem)).schema["label_type"])
    return problem.label_type or "text"
