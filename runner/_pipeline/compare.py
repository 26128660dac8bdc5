"""Ranking the Candidates of several Runs together, from their stored Results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from runner._config.groups import shipped_config, shipped_defaults
from runner._config.keys import short_name
from runner._errors import ConfigError
from runner._evaluation.baseline import baseline
from runner._evaluation.design import TestDesign
from runner._evaluation.metrics import METRICS, metrics_of
from runner._evaluation.user_metrics import UserMetrics
from runner._execution.candidate_record import CandidateRecord
from runner._keys import spell
from runner._models.naming import candidate_names
from runner._pipeline.selection import design_of, mean_of, rank_and_select, scored_candidate
from runner._store.record import ProblemRecord, RunRecord
from runner._store.tables import Tables, by_split
from runner._wording import counted

Member = tuple[RunRecord, ProblemRecord]


def compare_runs(runs: Sequence[RunRecord], metric: str | None) -> list[ProblemRecord]:
    """A record for each Problem. A Candidate's name ends with the numbers of its Runs."""
    first, *others = runs
    by_problem = [
        [(first, problem), *((other, _counterpart(first, problem, other)) for other in others)]
        for problem in first.problems
    ]
    for other in others:
        for problem in other.problems:  # none may be left out in silence
            _counterpart(other, problem, first)
    return [_merged(members, metric) for members in by_problem]


def _counterpart(run: RunRecord, problem: ProblemRecord, other: RunRecord) -> ProblemRecord:
    nearest = min(other.problems, key=lambda theirs: len(list(_differences(problem, theirs))))
    if problem.fingerprint == nearest.fingerprint and _shared_splits(
        [(run, problem), (other, nearest)]
    ):
        return nearest
    if differences := list(_differences(problem, nearest)):
        raise ConfigError(
            f"{run.name} and {other.name} cannot be compared: {'; '.join(differences)}. "
            "Run both sweeps on the same data, seed and split settings."
        )
    return nearest


def _shared_splits(members: Sequence[Member]) -> int:
    """How many of their first Splits are the same in all these Problems."""
    by_member = [Tables(run.problem_folder(problem)).rows().splits for run, problem in members]
    agree = [len({split.digest for split in same}) == 1 for same in zip(*by_member, strict=False)]
    return [*agree, False].index(False)


def _differences(ours: ProblemRecord, theirs: ProblemRecord) -> Iterator[str]:
    if ours.fingerprint != theirs.fingerprint:
        facts = [
            f"{name} {spell(getattr(ours, name))} against {spell(getattr(theirs, name))}"
            for name in ("dataset", "rows", "target", "task", "positive")
            if getattr(ours, name) != getattr(theirs, name)
        ]
        if columns := sorted(set(ours.features) ^ set(theirs.features)):
            facts.append(f"only one has the column {columns[0]}")
        yield f"the data differ ({', '.join(facts[:2]) or 'same shape, other content'})"
    a, b = (
        {"seed": p.seed, **{f"split.{k}": v for k, v in p.split.items()}} for p in (ours, theirs)
    )
    keys = [key for key in a if a[key] != b.get(key) and not key.endswith(("_rows", ".count"))]
    if ours.splits_digest != theirs.splits_digest and (
        keys or ours.fingerprint == theirs.fingerprint
    ):
        facts = [f"{key}={spell(a[key])} against {spell(b.get(key))}" for key in keys]
        yield f"the splits differ ({', '.join(facts[:2]) or 'other rows'})"


@dataclass
class _Entry:
    """A Candidate with its scores by Split, and the numbers of the Runs that hold it."""

    candidate: CandidateRecord
    tables: Tables
    scores: np.ndarray
    runs: list[int] = field(default_factory=list)


def _merged(members: Sequence[Member], metric: str | None) -> ProblemRecord:
    """One Problem's record, with the Candidates of all the Runs."""
    run, first = members[0]
    problems = [problem for _, problem in members]
    metric = _metric(problems, metric)
    user_metrics = _user_metrics(problems, metric)
    rows, scheme = Tables(run.problem_folder(first)).rows(), first.split["scheme"]
    rows = replace(rows, splits=rows.splits[: _shared_splits(members)])
    is_cut = any(problem.split["count"] > len(rows.splits) for problem in problems)
    remarks = (
        [f"Only the {counted(len(rows.splits), 'split')} that all the runs share are compared."]
        if is_cut
        else []
    )
    first = replace(
        first, split={**first.split, "count": len(rows.splits)}, remarks=remarks, subgroups=[]
    )
    design = design_of(
        rows, user_metrics.metric(metric), scheme, first.classes, first.positive, first.seed
    )
    entries, positions = _distinct_candidates(members, design)
    short_names = candidate_names([(e.candidate.model, e.candidate.spelled) for e in entries])
    names = [f"{name} {spell(e.runs)}" for name, e in zip(short_names, entries, strict=True)]
    candidates, scored = [], {}
    for position, entry in enumerate(entries):
        stored = entry.candidate
        means = {**stored.means, metric: mean_of(entry.scores)}
        if stored.is_judged and not math.isnan(means[metric]):
            predictions = entry.tables.predictions(stored.position)
            scored[position] = scored_candidate(stored, predictions, entry.scores)
        weights = {names[positions[entry.runs[0], n]]: w for n, w in stored.members.items()}
        renamed = replace(stored, name=names[position], position=position, members=weights)
        verdict = None if stored.is_judged else stored.verdict
        candidates.append(
            replace(renamed, means=means, verdict=verdict, low=math.nan, high=math.nan)
        )
    baseline_name, trivial = baseline(design, [split.train for split in rows.splits])
    margin = first.margin if first.margin_within_kind else None
    ranking = rank_and_select(candidates, scored, design, margin, trivial)
    first = replace(first, checks=[], findings=[], saved_model=None, baseline_name=baseline_name)
    return replace(first, metric=metric, user_metrics=user_metrics, **ranking.fields())


def _distinct_candidates(
    members: Sequence[Member], design: TestDesign
) -> tuple[list[_Entry], dict[tuple[int, str], int]]:
    """The Candidates, and the position among them of each Run's number and Candidate's name.

    The same Candidate with the same scores counts once, however many Runs hold it.
    """
    entries: list[_Entry] = []
    by_content: dict[object, int] = {}
    positions = {}
    defaults = _unstated_defaults([c for _, problem in members for c in problem.candidates])
    for number, (run, problem) in enumerate(members, start=1):
        tables = Tables(run.problem_folder(problem))
        all_scores = _scores(tables, problem, design)
        for candidate in problem.candidates:
            scores, unstated = all_scores[candidate.position], defaults[candidate.model].items()
            settings = dict(item for item in candidate.settings.items() if item not in unstated)
            candidate = replace(candidate, settings=settings)
            content = (candidate.model, repr(candidate.spelled), scores.round(6).tobytes())
            if content not in by_content:
                by_content[content] = len(entries)
                entries.append(_Entry(candidate, tables, scores))
            entries[by_content[content]].runs.append(number)
            positions[number, candidate.name] = by_content[content]
    return entries, positions


def _unstated_defaults(candidates: Sequence[CandidateRecord]) -> dict[str, dict[str, Any]]:
    """By model, the default of each setting that some Run leaves out, as one older than it does."""
    found: dict[str, dict[str, Any]] = {}
    for candidate in candidates:
        defaults = {**shipped_config(), **shipped_defaults("model", candidate.kind)}
        found.setdefault(candidate.model, {}).update(
            (short_name(key), value)
            for key, value in defaults.items()
            if short_name(key) not in candidate.settings
        )
    return found


def _scores(tables: Tables, problem: ProblemRecord, design: TestDesign) -> np.ndarray:
    """(candidates, splits). A metric that is newer than the Run comes from its predictions."""
    stored = tables.scores()
    if design.metric.name in stored:
        return by_split(stored, design.metric.name, problem)[:, : len(design.tests)]
    scores = np.full((len(problem.candidates), len(design.tests)), np.nan)
    for position in (c.position for c in problem.candidates if c.is_judged):
        scores[position] = design.scores(
            list(tables.predictions(position).values())[: len(design.tests)]
        )
    return scores


def _metric(problems: Sequence[ProblemRecord], asked: str | None) -> str:
    used = list(dict.fromkeys(problem.metric for problem in problems))
    if asked is None and len(used) > 1:
        raise ConfigError(f"The runs rank by {' and '.join(used)}. Choose with metric={used[0]}.")
    if asked and METRICS[asked].task != problems[0].task:
        raise ConfigError(f"metric={asked} does not suit {problems[0].task}. Try {used[0]}.")
    if (asked or used[0]) not in METRICS:
        raise ConfigError(
            f"{used[0]} was a scorer given in Python, which a run does not store. Choose another, "
            f"such as metric={metrics_of(problems[0].task)[0].name}."
        )
    return asked or used[0]


def _user_metrics(problems: Sequence[ProblemRecord], metric: str) -> UserMetrics:
    """Those of the Runs that define the metric, which must agree. They score the others too."""
    key = METRICS[metric].needs
    if METRICS[metric].on_request:
        return replace(problems[0].user_metrics, deviance=metric)
    defining = [
        problem.user_metrics for problem in problems if metric in problem.user_metrics.metrics
    ]
    values = list(dict.fromkeys(spell(getattr(s, key.partition(".")[2])) for s in defining))
    if key and len(values) != 1:
        found = f"they have {' and '.join(values)}" if values else "none of them has it"
        raise ConfigError(
            f"metric={metric} needs one {key} for all the runs, and {found}. Choose another "
            "metric, or run the sweeps again with one value; their fits are reused."
        )
    return defining[0] if defining else UserMetrics()
