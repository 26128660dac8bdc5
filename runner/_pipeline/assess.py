"""From a Problem's Results to its record: means, verdicts and checks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._analysis.baseline import baseline, beats
from runner._analysis.data_checks import data_checks
from runner._analysis.metrics import METRICS
from runner._analysis.verdict import Entrant, Judgement, Trial, judge
from runner._config.experiment import Candidate, Experiment
from runner._digest import digest
from runner._execution.job import Result
from runner._execution.plan import code_versions, split_digest
from runner._execution.problems import Problem
from runner._execution.sweep import Grid
from runner._runs.record import CandidateRecord, ProblemRecord
from runner._runs.result_checks import result_checks
from runner._runs.tables import HeldOut, Rows
from runner._secrets import scrub


def score_table(problem: Problem, grid: Grid) -> pd.DataFrame:
    """A row for each Candidate and Split. A failed Result's scores are missing."""
    metric = problem.metric
    sources = {name: name for name, other in METRICS.items() if other.task == metric.task}
    sources |= {"train_score": f"train_{metric.name}", "oob_score": f"oob_{metric.name}"}
    sources["fit_time"] = "fit_time"
    results = [result for by_split in grid for result in by_split]
    numbers = [[result.scores.get(key, math.nan) for key in sources.values()] for result in results]
    table = pd.DataFrame(numbers, columns=list(sources))
    table.insert(0, "candidate", np.repeat(np.arange(len(grid)), len(problem.splits)))
    table.insert(1, "split", np.tile(np.arange(len(problem.splits)), len(grid)))
    return table.assign(converged=[result.converged for result in results])


def trial_of(
    rows: Rows, metric: str, scheme: str, classes: Sequence[str], positive: str | None, seed: int
) -> Trial:
    ratio = float(np.mean([len(split.test) / len(split.train) for split in rows.splits]))
    tests = [split.test for split in rows.splits]
    code = None if positive is None else classes.index(positive)
    return Trial(
        METRICS[metric], scheme, rows.target, tests, ratio, rows.groups, len(classes), code, seed
    )


def ranked(
    candidates: Sequence[CandidateRecord],
    entrants: Mapping[int, Entrant],
    trial: Trial,
    margin: float,
) -> dict[str, Any]:
    """The fields of a ProblemRecord that the verdict decides. `entrants` are by position."""
    rest = [candidate for index, candidate in enumerate(candidates) if index not in entrants]
    judgement = judge(trial, list(entrants.values()), margin) if entrants else None
    judged = _judged([candidates[index] for index in entrants], judgement) if judgement else []
    nothing = dict.fromkeys(("estimate", "low", "high"), math.nan)
    return {
        "candidates": [*judged, *rest],
        "method": trial.method,
        "best": judged[0].name if judged else None,
        "recommended": judgement and candidates[list(entrants)[judgement.recommended]].name,
        "selection_score": asdict(judgement.selection_score) if judgement else nothing,
        "more_splits_help": judgement and judgement.more_splits_help,
    }


def _judged(candidates: Sequence[CandidateRecord], judgement: Judgement) -> list[CandidateRecord]:
    return [replace(candidates[i], **asdict(judgement.standings[i])) for i in judgement.ranking]


def assess(
    number: int, problem: Problem, grid: Grid, scores: pd.DataFrame, experiment: Experiment
) -> ProblemRecord:
    dataset, options, metric = problem.dataset, problem.options, problem.metric
    schema = dataset.schema
    positive = None if schema.positive is None else schema.classes[schema.positive]
    rows = Rows(dataset.target, dataset.groups, problem.splits)
    trial = trial_of(
        rows, metric.name, options.split.scheme, schema.classes, positive, options.seed
    )
    candidates = _candidates(problem, grid, scores, experiment.secrets)
    by_split = scores[metric.name].to_numpy().reshape(len(grid), -1)
    entrants = {
        c.position: entrant(c, predictions_of(grid[c.position]), by_split[c.position])
        for c in candidates
        if not math.isnan(c.means[metric.name])
    }
    trivial = baseline(trial, [split.train for split in problem.splits])
    record = ProblemRecord(
        number=number,
        dataset=dataset.name,
        label=problem.label,
        swept=dict(options.swept),
        source=_source(problem),
        fingerprint=dataset.fingerprint,
        rows=len(dataset.target),
        task=schema.task,
        target=schema.target,
        classes=list(schema.classes),
        positive=positive,
        features=list(schema.input_columns),
        description=dataset.describe(),
        columns=dataset.column_summary(),
        seed=options.seed,
        split=_split(problem),
        splits_digest=digest([split_digest(split) for split in problem.splits]),
        metric=metric.name,
        margin=experiment.margin,
        baseline=mean_of(trivial.scores),
        checks=[],
        saved_model=None,
        **ranked(candidates, entrants, trial, experiment.margin),
    )
    checks = list(data_checks(dataset, problem.splits, metric.name))
    if entrants:
        better = beats(trial, entrants[record.candidates[0].position], trivial)
        recommended = record.candidate(record.recommended)
        checks += result_checks(record.candidates, recommended, metric, record.baseline, better)
    return replace(record, checks=[{"code": code, "message": text} for code, text in checks])


def _candidates(
    problem: Problem, grid: Grid, scores: pd.DataFrame, secrets: Mapping[str, str]
) -> list[CandidateRecord]:
    by_candidate = scores.drop(columns=["split", "converged"]).groupby("candidate")
    means, stds = by_candidate.mean().to_dict("index"), by_candidate.std().to_dict("index")
    codes = {model: digest(code_versions(model)) for model in {c.model for c in problem.candidates}}
    records = []
    for position, (candidate, results) in enumerate(zip(problem.candidates, grid, strict=True)):
        failure = next((result.failure for result in results if result.failure), None)
        # The warning of a fit that did not converge comes first, as the checks quote it.
        in_order = sorted(results, key=lambda result: result.converged)
        warnings = dict.fromkeys(text for result in in_order for text in result.warnings)
        # A mean over the Splits that happened to succeed could not be compared with the others.
        nothing = dict.fromkeys(means[position], math.nan)
        record = CandidateRecord(
            position=position,
            name=candidate.name,
            model=candidate.model.name,
            kind=candidate.model.kind,
            settings=candidate.shown,
            complexity=_complexity(candidate),
            code=codes[candidate.model],
            verdict="failed" if failure else None,
            means=nothing if failure else means[position],
            stds=nothing if failure else stds[position],
            low=math.nan,
            high=math.nan,
            p_value=math.nan,
            converged=bool(failure) or all(result.converged for result in results),
            warnings=[scrub(text, secrets) for text in list(warnings)[:5]],
            failure=failure and scrub(failure, secrets),
        )
        records.append(record)
    return records


def _complexity(candidate: Candidate) -> list[float]:
    """It is stored, so a value from the environment must not show through it."""
    hidden = [candidate.settings.get(key) for key in candidate.written]
    kind, *sizes = candidate.model.complexity(candidate.settings)
    return [kind, *(0 if abs(size) in hidden else size for size in sizes)]


def mean_of(scores: np.ndarray) -> float:
    """Over the Splits where the score is defined."""
    return float(pd.Series(scores).mean())


def predictions_of(results: Sequence[Result]) -> HeldOut:
    values = [result.values for result in results if result.values is not None]
    shares = [result.probabilities for result in results if result.probabilities is not None]
    return HeldOut(values, shares or None)


def entrant(candidate: CandidateRecord, predicted: HeldOut, scores: np.ndarray) -> Entrant:
    complexity = tuple(candidate.complexity)
    return Entrant(
        scores, predicted.values, predicted.probabilities, complexity, candidate.converged
    )


def _source(problem: Problem) -> dict[str, Any]:
    """Where the data came from. Only config.yaml holds whole paths."""
    source, written = problem.options.dataset, problem.options.written
    file = source.path and Path(written.get("dataset.path", source.path)).name
    return {"builtin": source.builtin, "file": file}


def _split(problem: Problem) -> dict[str, Any]:
    options, written = problem.options.split, problem.options.written
    given = {k: written.get(f"split.{k}", v) for k, v in asdict(options).items() if v is not None}
    if "test_path" in given:
        given["test_path"] = Path(given["test_path"]).name
    return {
        **given,
        "count": len(problem.splits),
        "train_rows": float(np.mean([len(split.train) for split in problem.splits])),
        "test_rows": float(np.mean([len(split.test) for split in problem.splits])),
    }
