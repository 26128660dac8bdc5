"""A Candidate's stored test predictions, by the rows and labels of the user's table."""

import numpy as np
import pandas as pd

from runner._data.schema import typed_labels
from runner._errors import ConfigError, did_you_mean
from runner._execution.candidate_record import CandidateRecord
from runner._models.naming import find_name
from runner._predictions import Predictions
from runner._store.record import ProblemRecord, RunRecord
from runner._store.tables import Tables


def predictions_frame(run: RunRecord, problem: ProblemRecord, name: str | None) -> pd.DataFrame:
    """A row for each test row of each Split. Without a `name`, the selected Candidate's."""
    tables = Tables(run.problem_folder(problem))
    by_split, stored = tables.predictions(_candidate(problem, name).position), tables.rows()
    tests = [stored.splits[split].test for split in by_split]
    rows, pooled = np.concatenate(tests), Predictions.concatenate(list(by_split.values()))
    actual, predicted = stored.target[rows], pooled.values
    if problem.classes:
        labels = typed_labels(problem.classes, problem.label_type or "text")
        actual, predicted = labels[actual], labels[predicted]
    columns = {
        "row": tables.source_rows()[rows],
        "split": np.repeat(list(by_split), list(map(len, tests))),
        "actual": actual,
        "prediction": predicted,
    }
    for kind, table in ("probability", pooled.probabilities), ("decision", pooled.decision_values):
        if table is not None:
            columns |= {
                f"{kind}_{c}": values for c, values in zip(problem.classes, table.T, strict=True)
            }
    return pd.DataFrame(columns)


def _candidate(problem: ProblemRecord, name: str | None) -> CandidateRecord:
    names = [candidate.name for candidate in problem.candidates]
    roles = {"recommended": problem.recommended or names[0], "best": names[0]}
    if name is None:
        name = problem.selected or names[0]
    found = find_name(str(name), names) or roles.get(name)
    if found is None:
        hint = did_you_mean(str(name), names) or f" One is '{names[0]}'; `summary` has them all."
        raise ConfigError(f"This run has no candidate '{name}'.{hint}")
    candidate = problem.candidate(found)
    if candidate.failure:
        raise ConfigError(f"{found} failed, so it has no predictions. {candidate.failure}")
    return candidate
