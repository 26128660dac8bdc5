"""What MLflow is told of a Run: one flat run for each Candidate, and a summary run."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag

from runner._digest import digest
from runner._keys import spell
from runner._runs import narration
from runner._runs.record import CandidateRecord, ProblemRecord, RunRecord
from runner._tracking.connection import KEY_TAG, Entry

SUMMARY_KEY = "summary"
_MARKDOWN_SIGN = re.compile(r"[!-/:-@\[-`{-~]")


def sweep_key(run: RunRecord) -> str:
    """Equal for Runs that ask the same question of the same data and code."""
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
    return digest(asked)[:12]


def candidate_key(problem: ProblemRecord, candidate: CandidateRecord) -> str:
    return digest(problem.number, candidate.name)


def candidate_entry(
    run: RunRecord, sweep: str, problem: ProblemRecord, candidate: CandidateRecord
) -> Entry:
    tags = {
        KEY_TAG: candidate_key(problem, candidate),
        "sweep": sweep,
        "run": run.name,
        "verdict": candidate.verdict or "none",
        "recommended": spell(candidate.name == problem.recommended),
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
    metrics = {
        **candidate.means,
        **{f"{name}_std": std for name, std in candidate.stds.items()},
        "interval_low": candidate.low,
        "interval_high": candidate.high,
    }
    inputs = [dataset_input(problem)]
    return Entry(
        candidate.name, tags, as_params(params), defined(metrics), inputs, bool(candidate.failure)
    )


def summary_entry(run: RunRecord, sweep: str) -> Entry:
    answers = [
        f"{p.label}. {narration.headline(p)}. {' '.join(narration.explanation(p))}"
        for p in run.problems[:10]
    ]
    tags = {
        KEY_TAG: SUMMARY_KEY,
        "sweep": sweep,
        "run": run.name,
        "mlflow.note.content": "\n\n".join(_MARKDOWN_SIGN.sub(r"\\\g<0>", a) for a in answers),
        **_source_tags(run),
    }
    metrics = {}
    for problem in run.problems:
        suffix = f"_{problem.number}" if len(run.problems) > 1 else ""
        metrics[f"selection_score{suffix}"] = problem.selection_score["estimate"]
        metrics[f"baseline{suffix}"] = problem.baseline
    inputs = {problem.fingerprint: dataset_input(problem) for problem in run.problems}
    return Entry("summary", tags, {}, defined(metrics), list(inputs.values()))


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
    return {key: spell(value) for key, value in settings.items()}


def defined(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if math.isfinite(value)}


def _source_tags(run: RunRecord) -> dict[str, str]:
    commit = (run.provenance["git"] or {}).get("commit")
    from_git = {"mlflow.source.git.commit": commit} if commit else {}
    return {"mlflow.source.name": "tabular-runner", **from_git}
