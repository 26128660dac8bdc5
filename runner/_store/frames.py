"""A Run's summary and scores as frames, and as CSV that is safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd

from runner._execution.candidate_record import CandidateRecord
from runner._keys import spell
from runner._store.record import ProblemRecord, RunRecord
from runner._store.tables import Tables

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Beside the metrics, in summary.csv and scores.csv.
OWN_COLUMNS = (
    *("dataset", "candidate", "model", "split", "train_score", "oob_score", "fit_time", "problem"),
    *("interval_low", "interval_high", "p_value", "verdict", "recommended", "converged", "note"),
    "saved",
)


def summary_frame(run: RunRecord) -> pd.DataFrame:
    """A row for each Candidate, ranked within its Problem."""
    pairs = [(problem, c) for problem in run.problems for c in problem.candidates]
    leading = pd.DataFrame([_identity(problem, c) for problem, c in pairs])
    outcomes = pd.DataFrame([_outcome(problem, c) for problem, c in pairs])
    scores = pd.DataFrame([_scores(candidate) for _, candidate in pairs])
    keys = dict.fromkeys(key for _, candidate in pairs for key in candidate.settings)
    taken = {*leading, *scores, *outcomes}
    settings = {
        f"model.{key}" if key in taken else key: _column([c.settings.get(key) for _, c in pairs])
        for key in keys
    }
    return pd.concat([leading, pd.DataFrame(settings), scores, outcomes], axis=1)


def _identity(problem: ProblemRecord, candidate: CandidateRecord) -> dict[str, Any]:
    named = {"dataset": problem.dataset, "candidate": candidate.name, "model": candidate.model}
    return {**named, **{key: _cell(value) for key, value in problem.swept.items()}}


def _scores(candidate: CandidateRecord) -> dict[str, float]:
    return {**candidate.means, **{f"{name}_std": std for name, std in candidate.stds.items()}}


def _outcome(problem: ProblemRecord, candidate: CandidateRecord) -> dict[str, Any]:
    return {
        "interval_low": candidate.low,
        "interval_high": candidate.high,
        "p_value": candidate.p_value,
        "verdict": candidate.verdict,
        "recommended": candidate.name == problem.recommended,
        "saved": candidate.name == problem.saved_model,
        "converged": candidate.converged,
        "note": candidate.failure or " ".join(candidate.warnings) or None,
        "problem": problem.number,
    }


def _cell(value: Any) -> Any:
    return spell(value) if isinstance(value, list | tuple | dict) else value


def _column(values: list[Any]) -> pd.Series:
    """A setting's column. Whole numbers stay whole beside the blanks of a model that lacks it."""
    whole = all(type(value) is int for value in values if value is not None)
    has_blanks = None in values and any(value is not None for value in values)
    counts = {value for value in values if type(value) is int}
    if counts & {value for value in values if type(value) is float}:  # 1 is not 1.0
        return pd.Series(map(_cell, values), dtype=object)
    return pd.Series(map(_cell, values), dtype="Int64" if whole and has_blanks else None)


def scores_frame(run: RunRecord, problems: list[ProblemRecord] | None = None) -> pd.DataFrame:
    """A row for each Candidate and Split."""
    frames = []
    for problem in problems or run.problems:
        frame = Tables(run.problem_folder(problem)).scores()
        frame["candidate"] = frame["candidate"].map(
            {c.position: c.name for c in problem.candidates}
        )
        frame.insert(0, "dataset", problem.dataset)
        # `split` is this table's own column.
        swept = {"split.scheme" if k == "split" else k: _cell(v) for k, v in problem.swept.items()}
        frames.append(frame.assign(**swept, problem=problem.number))
    return pd.concat(frames, ignore_index=True)


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    for name, kind in frame.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            safe[name] = safe[name].map(_defused, na_action="ignore")
    names = header and [_defused(name) for name in frame]
    return str(safe.to_csv(index=False, header=names, lineterminator="\n"))


def _defused(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def subgroups_frame(run: RunRecord) -> pd.DataFrame:
    """A row for each group of explain.by, as in subgroups.csv."""
    rows = [
        {
            "dataset": problem.label,
            **{name: getattr(group, name) for name in ("column", "value", "rows")},
            problem.metric: group.score,
            "low": group.low,
            "high": group.high,
            **group.rates,
            "differs_in": " ".join(group.differs),
            "too_small": group.is_too_small,
        }
        for problem in run.problems
        for group in problem.subgroups
    ]
    return pd.DataFrame(rows)
