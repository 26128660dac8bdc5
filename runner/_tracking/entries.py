"""What MLflow is told of a Run: one flat run for each Candidate, and a summary run."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag

from runner._digest import digest
from runner._execution.candidate_record import CandidateRecord
from runner._keys import spell
from runner._store.folder import read_json
from runner._store.record import ProblemRecord, RunRecord
from runner._text import narration
from runner._text.search_narration import shortlist
from runner._tracking.connection import CREATED_TAG, KEY_TAG, Entry
from runner._tracking.destination import LONGEST_NAME
from runner._wording import listed

SUMMARY_KEY = "summary"
NOTE_TAG = "mlflow.note.content"
PROBLEMS_TAG = "tabular_runner.problems"
_LEADERS_ONLY = " Only the leaders are logged; summary.csv has all."
_OUR_TAGS = ("sweep", "run", "verdict", "recommended", "saved", "fingerprint", "failure", "warning")
_MOST_SAMPLES = 50
_ROWS_IN_SIGHT = 8  # on a laptop's screen
# Markup, and what starts a link, an emoji, a mention or a list.
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>&~|#@]|:(?=\S)|(?<=www)\.|^[-+=\d\s]|\n", re.I)


def sweep_key(run: RunRecord) -> str:
    """Equal for Runs that ask the same of the same data and code, and get the same answer."""
    asked = [
        [
            [problem.label, problem.fingerprint, problem.splits_digest, problem.seed],
            [problem.metric, problem.margin],
            sorted(
                [c.name, spell(c.settings), c.code, c.failure or ""] for c in problem.candidates
            ),
        ]
        for problem in run.problems
    ]
    stored = read_json(run.path / "run.json")  # an older Run's key is in stores already
    if stored["format"] == 1:
        return digest(asked)[:12]
    # A search with a larger budget, or another scorer, may give the same Candidates other scores.
    answered = [
        [c.name, c.verdict, {k: f"{mean:.6g}" for k, mean in c.means.items() if k != "fit_time"}]
        for problem in run.problems
        for c in problem.candidates
    ]
    chosen = [
        [problem.margin_within_kind, document.get("expected_for", problem.selected)]
        for problem, document in zip(run.problems, stored["problems"], strict=True)
    ]
    return digest(asked, answered, chosen, *filter(None, [run.run_name, run.tags]))[:12]


def candidate_key(problem: ProblemRecord, candidate: CandidateRecord) -> str:
    """Return the key by which a Candidate's MLflow run is found again."""
    return digest(problem.number, candidate.name)


def logged_ranks(problem: ProblemRecord) -> list[int]:
    """Every Candidate's, but of a long sample only the leaders' and each model's best."""
    shown = {candidate.name for candidate in shortlist(problem, 0)}
    most = _MOST_SAMPLES if problem.is_sampled else len(problem.candidates)
    return [rank for rank, c in enumerate(problem.candidates, 1) if rank <= most or c.name in shown]


def created(run: RunRecord) -> int:
    """MLflow's runs take the Run's time, so that one which is sent late is not the latest."""
    return int(datetime.fromisoformat(run.created).timestamp() * 1000)


def problem_filter(problem: ProblemRecord) -> str:
    """Finds a Problem's runs and the summary, since MLflow's queries have no OR."""
    return f"tags.`{PROBLEMS_TAG}` LIKE '%{_problems_tag([problem])}%'"


def _problems_tag(problems: Sequence[ProblemRecord]) -> str:
    return "".join(f"-{problem.number}" for problem in problems) + "-"


def candidate_entry(run: RunRecord, sweep: str, problem: ProblemRecord, rank: int) -> Entry:
    """`rank` is the Candidate's place in the terminal's table, from 1."""
    candidate = problem.candidates[rank - 1]
    tags = {
        KEY_TAG: candidate_key(problem, candidate),
        PROBLEMS_TAG: _problems_tag([problem]),
        "sweep": sweep,
        "run": run.name,
        "verdict": candidate.verdict or "none",
        "recommended": spell(candidate.name == problem.recommended),
        "saved": spell(candidate.name == problem.saved_model),
        "fingerprint": problem.fingerprint,
        **_source_tags(run),
    }
    if remark := candidate.failure or " ".join(candidate.warnings):
        tags["failure" if candidate.failure else "warning"] = remark
    split = {
        "split" if key == "scheme" else f"split.{key}": value
        for key, value in problem.split.items()
        if key not in ("count", "train_rows", "test_rows")
    }
    params = {
        **candidate.spelled,
        "model": candidate.model,
        "dataset": problem.dataset,
        "seed": problem.seed,
        **split,
        **problem.swept,
    }
    scores = {**candidate.means, **{f"{name}_std": std for name, std in candidate.stds.items()}}
    partial = "partial_" * (candidate.verdict == "dropped")  # so that no sorting mixes them up
    metrics = {
        **{partial + name: score for name, score in scores.items()},
        "interval_low": candidate.low,
        "interval_high": candidate.high,
        "baseline": problem.baseline,
        "rank": rank,
        # Shared views ignore pins, so a run that would be out of sight is sorted to the top.
        "order": -1 if candidate.name == problem.selected and rank > _ROWS_IN_SIGHT else rank,
        **(expected_metrics(problem) if candidate.name == problem.selected else {}),
    }
    return Entry(
        candidate.name[:LONGEST_NAME],
        tags,
        as_params(params),
        defined(metrics),
        [dataset_input(problem)],
        start=created(run) - rank,  # MLflow puts the latest first, also among equal scores
        end=_finished(run),
        failed=bool(candidate.failure),
    )


def summary_entry(run: RunRecord, sweep: str) -> Entry:
    """Return the MLflow run that sums up a sweep."""
    answers = [
        f"{p.label}. {narration.headline(p)} {' '.join(narration.explanation(p))}"
        + (_LEADERS_ONLY if len(logged_ranks(p)) < len(p.candidates) else "")
        for p in run.problems[:10]
    ]
    tags = {
        KEY_TAG: SUMMARY_KEY,
        PROBLEMS_TAG: _problems_tag(run.problems),
        CREATED_TAG: str(created(run)),
        "sweep": sweep,
        "run": run.name,
        NOTE_TAG: "\n\n".join(map(_as_markdown, answers)),
        **_source_tags(run),
    }
    is_long = any(len(problem.candidates) > _ROWS_IN_SIGHT for problem in run.problems)
    metrics = {"order": 0.0} if is_long else {}
    for problem in run.problems:
        suffix = f"_{problem.number}" if len(run.problems) > 1 else ""
        metrics |= {f"{key}{suffix}": value for key, value in expected_metrics(problem).items()}
        metrics[f"baseline{suffix}"] = problem.baseline
    inputs = {problem.fingerprint: dataset_input(problem) for problem in run.problems}
    times = created(run), _finished(run)
    datasets = listed(list(dict.fromkeys(problem.dataset for problem in run.problems)))
    name = run.run_name or f"summary: {datasets}, {run.name[:15]}"[:LONGEST_NAME]
    return Entry(name, tags, {}, defined(metrics), list(inputs.values()), *times)


def _finished(run: RunRecord) -> int:
    return created(run) + int(run.seconds * 1000)


def _as_markdown(text: str) -> str:
    """As character references: MLflow's UI shows the backslash of most other escapes."""
    return _MARKDOWN_SIGN.sub(lambda sign: f"&#{ord(sign[0])};", text)


def expected_metrics(problem: ProblemRecord) -> dict[str, float]:
    """Return the expected score and its interval, under their names in MLflow."""
    keys = {"estimate": "expected_score", "low": "expected_low", "high": "expected_high"}
    return {key: problem.expected_score[part] for part, key in keys.items()}


def dataset_input(problem: ProblemRecord) -> DatasetInput:
    """Built by hand: MLflow's own digest is slow and reads only the first 10,000 rows."""
    columns = [
        {"name": column["name"], "type": "double" if column["kind"] == "number" else "string"}
        for column in problem.columns[:200]
    ]
    dataset = Dataset(
        name=problem.dataset[:500],
        digest=problem.fingerprint[:32],
        source_type="local",
        source=json.dumps({"uri": problem.source["file"] or problem.dataset}),
        schema=json.dumps({"mlflow_colspec": columns}),
        profile=json.dumps({"num_rows": problem.rows}),
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])


def as_params(settings: Mapping[str, Any]) -> dict[str, str]:
    """Return settings as MLflow's params, which are texts."""
    return {key: spell(value) for key, value in settings.items()}


def defined(metrics: Mapping[str, float]) -> dict[str, float]:
    """Return the metrics whose value is finite."""
    return {name: value for name, value in metrics.items() if math.isfinite(value)}


def _source_tags(run: RunRecord) -> dict[str, str]:
    commit = (run.provenance["git"] or {}).get("commit")
    from_git = {"mlflow.source.git.commit": commit} if commit else {}
    label = {"run_name": run.run_name} if run.run_name else {}
    notes = {f"note.{name}" if name in _OUR_TAGS else name: text for name, text in run.tags.items()}
    return {"mlflow.source.name": "tabular-runner", **notes, **from_git, **label}
