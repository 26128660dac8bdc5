"""From a Problem's Results to its record: means, verdicts and checks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._config.experiment import Experiment, shown_settings
from runner._data.splits import SCHEMES
from runner._digest import digest
from runner._evaluation.baseline import baseline, unskilled
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.intervals import Estimate
from runner._evaluation.metrics import Metric
from runner._evaluation.verdict import DEFAULT_MARGIN, Verdict
from runner._execution.plan import code_versions
from runner._execution.problem import Problem
from runner._execution.results import Results
from runner._models.naming import find_name
from runner._pipeline.checking import all_checks
from runner._pipeline.what_if import with_findings
from runner._predictions import Predictions
from runner._secrets import scrub
from runner._store.record import CandidateRecord, ProblemRecord
from runner._store.tables import Rows
from runner._text.notices import sentences


def design_of(
    rows: Rows, metric: Metric, scheme: str, classes: Sequence[str], positive: str | None, seed: int
) -> TestDesign:
    return TestDesign(
        metric,
        SCHEMES[scheme],
        rows.target,
        [split.test for split in rows.splits],
        float(np.mean([len(split.test) / len(split.train) for split in rows.splits])),
        rows.row_info,
        len(classes),
        None if positive is None else classes.index(positive),
        seed,
    )


def design_for(problem: Problem) -> TestDesign:
    dataset, options = problem.dataset, problem.options
    rows = Rows(dataset.target, dataset.row_info, problem.splits)
    classes, positive = dataset.schema.classes, _positive(problem)
    return design_of(rows, problem.metric, options.split.scheme, classes, positive, options.seed)


def _positive(problem: Problem) -> str | None:
    schema = problem.dataset.schema
    return None if schema.positive is None else schema.classes[schema.positive]


def ranked(
    candidates: Sequence[CandidateRecord],
    entrants: Mapping[int, ScoredCandidate],
    design: TestDesign,
    margin: float | None,
    trivial: ScoredCandidate,
    save_model: str = "recommended",
) -> dict[str, Any]:
    """The fields of a ProblemRecord that the verdict decides. `entrants` are by position."""
    fields: dict[str, Any] = {
        "method": design.method,
        "margin": DEFAULT_MARGIN if margin is None else margin,
        "margin_within_kind": margin is not None,
        "baseline": mean_of(trivial.scores),
        "candidates": [c for c in candidates if c.position not in entrants or not c.is_judged],
        **dict.fromkeys(("best", "recommended", "expected_for", "more_splits_help")),
        **dict.fromkeys(("expected_score", "selection_score"), asdict(Estimate())),
    }
    sign, name = -1 if design.metric.higher_is_better else 1, design.metric.name
    fields["candidates"].sort(
        key=lambda c: (-(c.splits or 0), sign * c.means[name]) if c.verdict == "dropped" else (1, 0)
    )
    if not any(entrant.is_complete for entrant in entrants.values()):
        return fields
    field, records = list(entrants.values()), [candidates[position] for position in entrants]
    judgement = Verdict(design, field, margin)
    judged = [replace(records[i], **asdict(judgement.standings[i])) for i in judgement.ranking]
    # With no model to save, the score to expect is that of the recommended one.
    places: dict[str | None, int] = {records[i].name: i for i in judgement.ranking}
    choices = {"best": judgement.ranking[0], "recommended": judgement.recommended}
    # The best mean is partly luck, and a cross-fitted ensemble's is not: a tied one does better.
    blends = [places[c.name] for c in judged if len(c.members) > 1 and c.verdict == "tied"]
    choices["auto"] = blends[0] if blends else choices["best"]
    named = places.get(find_name(save_model, [candidate.name for candidate in candidates]))
    saved = choices.get("recommended" if save_model == "none" else save_model, named)
    if saved is not None:
        floor = mean_of(unskilled(design, field[saved], trivial).scores)
        fields["expected_for"] = records[saved].name
        fields["expected_score"] = asdict(judgement.expected_score(saved, floor))
    return fields | {
        "candidates": [*judged, *fields["candidates"]],
        "best": judged[0].name,
        "recommended": records[judgement.recommended].name,
        "selection_score": asdict(judgement.selection_score),
        "more_splits_help": judgement.more_splits_help,
    }


def assess(
    number: int, results: Results, scores: pd.DataFrame, experiment: Experiment
) -> ProblemRecord:
    """The record of a Problem, whose `Results.frame` is `scores`."""
    problem = results.problem
    dataset, options, metric = problem.dataset, problem.options, problem.metric
    schema, design = dataset.schema, design_for(problem)
    candidates = _candidates(results, scores, experiment.secrets)
    by_split = results.scores(metric.name)
    entrants = {
        c.position: replace(
            entrant(c, results.predictions(c.position), by_split[c.position]),
            training_share=results.training_share(c.position),
        )
        for c in candidates
        if not math.isnan(c.means[metric.name])
    }
    trivial = baseline(design, [split.train for split in problem.splits])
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
        description=dataset.describe(),
        columns=dataset.column_summary(),
        seed=options.seed,
        split=_split(problem),
        splits_digest=digest([split.digest for split in problem.splits]),
        metric=metric.name,
        search=experiment.search.kind,
        budget=experiment.search.budget,
        remarks=sentences(results.remarks),
        user_metrics=problem.user_metrics,
        **ranked(candidates, entrants, design, experiment.margin, trivial, experiment.save_model),
    )
    record = with_findings(record, results, design, entrants)
    checks = all_checks(record, problem, design, entrants, trivial, experiment.save_model)
    return replace(record, checks=[{"code": code, "message": text} for code, text in checks])


def _candidates(
    results: Results, scores: pd.DataFrame, secrets: Mapping[str, str]
) -> list[CandidateRecord]:
    by_candidate = scores.drop(columns=["split", "converged"]).groupby("candidate")
    means, stds = by_candidate.mean().to_dict("index"), by_candidate.std().to_dict("index")
    codes = {model: digest(code_versions(model)) for model in {c.model for c in results.candidates}}
    records = []
    for position, candidate in enumerate(results.candidates):
        own, failure = results.of(position).values(), results.failure(position)
        members = results.members.get(position, {})
        # The warning of a fit that did not converge comes first, as the checks quote it.
        in_order = sorted(own, key=lambda result: result.converged)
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
            converged=bool(failure) or all(result.converged for result in own),
            warnings=[scrub(text, secrets) for text in list(warnings)[:5]],
            failure=failure and scrub(failure, secrets),
            splits=len(own),
            origin=dict(candidate.origin),
            members={results.candidates[member].name: weight for member, weight in members.items()},
            work=None if members or not candidate.origin else results.work[candidate.identity],
        )
        records.append(record)
    return records


def mean_of(scores: np.ndarray) -> float:
    """The mean over the Splits where the score is defined."""
    return float(pd.Series(scores).mean())


def entrant(
    candidate: CandidateRecord, predictions: Mapping[int, Predictions], scores: np.ndarray
) -> ScoredCandidate:
    return ScoredCandidate(
        scores,
        [predictions.get(split) for split in range(len(scores))],
        tuple(candidate.complexity),
        candidate.converged,
        candidate.means.get("train_score", math.nan),
        sampled="space" in candidate.origin,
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
