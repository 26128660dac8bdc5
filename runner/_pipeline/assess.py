"""From a Problem's Results to its record: means, verdicts and checks."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._checks.predictions import few_positives, instability, no_positives
from runner._checks.scores import gap, result_checks
from runner._config.experiment import Experiment, shown_settings
from runner._data.splits import ROW_ORDER, duration_seconds
from runner._digest import digest
from runner._evaluation.baseline import baseline, beats
from runner._evaluation.bootstrap import with_autocorrelation
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._execution.candidate_record import CandidateRecord
from runner._execution.plan import code_versions
from runner._execution.problem import Problem
from runner._execution.results import Results
from runner._io.options import is_address
from runner._models.naming import find_name
from runner._notices import Notice
from runner._pipeline.selection import design_of, mean_of, rank_and_select, scored_candidate
from runner._pipeline.what_if import with_findings
from runner._secrets import scrub
from runner._store.record import ProblemRecord
from runner._store.tables import Rows
from runner._text.notices import sentence, sentences
from runner._wording import counted

_LEADERS = 4  # Candidates whose errors are examined for autocorrelation


def design_for(problem: Problem) -> TestDesign:
    """What the comparison of a Problem's Candidates rests on."""
    dataset, options = problem.dataset, problem.options
    rows = Rows(dataset.target, dataset.row_info, problem.splits)
    classes, positive = dataset.schema.classes, _positive(problem)
    return design_of(rows, problem.metric, options.split.scheme, classes, positive, options.seed)


def _positive(problem: Problem) -> str | None:
    schema = problem.dataset.schema
    return None if schema.positive is None else schema.classes[schema.positive]


def assess(
    number: int, results: Results, scores: pd.DataFrame, experiment: Experiment
) -> ProblemRecord:
    """The record of a Problem, whose `Results.frame` is `scores`."""
    problem = results.problem
    dataset, options, metric = problem.dataset, problem.options, problem.metric
    schema, design = dataset.schema, design_for(problem)
    candidates = _candidates(results, scores, experiment.secrets)
    by_split = results.scores(metric.name)
    scored = {
        c.position: replace(
            scored_candidate(c, results.predictions(c.position), by_split[c.position]),
            training_share=results.training_share(c.position),
        )
        for c in candidates
        if not math.isnan(c.means[metric.name])
    }
    leaders = sorted(
        (each for each in scored.values() if each.is_complete),
        key=lambda each: mean_of(each.scores),
        reverse=metric.higher_is_better,
    )
    design = with_autocorrelation(design, leaders[:_LEADERS])
    baseline_name, trivial = baseline(design, [split.train for split in problem.splits])
    ranking = rank_and_select(
        candidates, scored, design, experiment.margin, trivial, experiment.save_model
    )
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
        positive=_positive(problem),
        label_type=schema.label_type,
        features=list(schema.input_columns),
        description=dataset.describe(shared=True),
        columns=dataset.column_summary(),
        seed=options.seed,
        split=_split(problem),
        splits_digest=digest([split.digest for split in problem.splits]),
        metric=metric.name,
        search=experiment.search.kind,
        budget=experiment.search.budget,
        remarks=sentences(results.remarks),
        baseline_name=baseline_name,
        horizon=_horizon(problem),
        user_metrics=problem.user_metrics,
        notices=sentences(problem.warnings, shared=True),
        **ranking.fields(),
    )
    named = find_name(experiment.save_model, [candidate.name for candidate in candidates])
    if (
        experiment.save_model in ("recommended", "best", "auto") or record.selected == named
    ):  # the run takes this back if the final fit fails
        record = replace(record, saved_model=record.selected)
    record = with_findings(replace(record, explained=record.selected), results, design, scored)
    checks = [
        {"code": notice.code, "message": sentence(notice, shared=True)}
        for notice in _checks(record, design, scored, trivial)
    ]
    is_useless = any(check["code"] == "baseline" for check in checks)
    return replace(record, checks=checks, recommended=None if is_useless else record.recommended)


def _checks(
    record: ProblemRecord,
    design: TestDesign,
    scored: Mapping[int, ScoredCandidate],
    trivial: ScoredCandidate,
) -> Iterator[Notice]:
    """The checks of the test predictions and of the scores. Those of the data came earlier."""
    metric = design.metric
    yield from few_positives(design, record.classes)
    if record.selection is None:
        return
    judged = [c for c in record.candidates if c.is_judged and c.position in scored]
    selected = record.candidate(record.selected)
    tested = scored[selected.position]
    yield from no_positives(design, tested, selected.name, record.classes)
    unbeaten = None if beats(design, tested, trivial) else record.baseline_name
    yield from result_checks(record.candidates, metric, unbeaten)
    yield from gap(selected, judged, metric, record.baseline, instability(design, tested))


def _candidates(
    results: Results, scores: pd.DataFrame, secrets: Mapping[str, str]
) -> list[CandidateRecord]:
    by_candidate = scores.drop(columns=["split", "converged"]).groupby("candidate")
    means, stds = by_candidate.mean().to_dict("index"), by_candidate.std().to_dict("index")
    codes = {model: digest(code_versions(model)) for model in {c.model for c in results.candidates}}
    records = []
    for position, candidate in enumerate(results.candidates):
        fits, failure = results.of(position).values(), results.failure(position)
        members = results.members.get(position, {})
        # The warning of a fit that did not converge comes first, as the checks quote it.
        in_order = sorted(fits, key=lambda result: result.converged)
        warnings = dict.fromkeys(text for result in in_order for text in result.warnings)
        # A mean over the Splits that happened to succeed could not be compared with the others.
        nothing = dict.fromkeys(means[position], math.nan)
        record = CandidateRecord(
            position=position,
            name=candidate.name,
            model=candidate.model.name,
            kind=candidate.model.kind,
            settings=shown_settings(candidate),
            complexity=list(candidate.complexity),
            code=codes[candidate.model],
            verdict="failed" if failure else None if results.is_complete(position) else "dropped",
            means=nothing if failure else means[position],
            stds=nothing if failure else stds[position],
            converged=bool(failure) or all(result.converged for result in fits),
            warnings=[scrub(text, secrets) for text in list(warnings)[:5]],
            failure=failure and scrub(failure, secrets),
            splits=len(fits),
            origin=dict(candidate.origin),
            members={results.candidates[member].name: weight for member, weight in members.items()},
            work=None if members or not candidate.origin else results.work[candidate.identity],
        )
        records.append(record)
    return records


def _horizon(problem: Problem) -> str | None:
    """How far past its training rows a test window reaches, under a split by time."""
    times, dates = problem.dataset.row_info.times, problem.dataset.dates
    if times is None:
        return None
    ends = np.array(
        [(times[split.train].max(), times[split.test].max()) for split in problem.splits]
    )
    if dates is None:
        column = problem.options.split.columns[-1]
        steps = round(float(np.median(np.diff(ends))))
        return (
            counted(steps, "row")
            if column == ROW_ORDER
            else f"{counted(steps, 'step')} of {column}"
        )
    seconds = float(np.median(np.diff(dates[ends])))
    for unit, noun in ("y", "year"), ("mo", "month"), ("w", "week"), ("d", "day"), ("h", "hour"):
        if (count := seconds / duration_seconds(f"1{unit}")) >= (3.5 if unit == "mo" else 2):
            return counted(round(count), noun)
    return counted(round(seconds / 60), "minute")


def _source(problem: Problem) -> dict[str, Any]:
    """Where the data came from. Only config.yaml holds whole paths."""
    source, written = problem.options.dataset, problem.options.written
    file = source.path and written.get("dataset.path", source.path)
    file = file and (source.name if is_address(file) else Path(file).name)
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
