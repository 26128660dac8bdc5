"""Ranking the Candidates of several Runs together, from their stored Results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from runner._config.groups import shipped_config, shipped_defaults
from runner._config.keys import short_name
from runner._errors import ConfigError
from runner._evaluation.baseline import baseline
from runner._evaluation.design import TestDesign
from runner._evaluation.metrics import METRICS, metrics_of
from runner._evaluation.user_metrics import UserMetrics
from runner._keys import spell
from runner._models.naming import candidate_names
from runner._pipeline.assess import design_of, entrant, mean_of, ranked
from runner._store.record import CandidateRecord, ProblemRecord, RunRecord
from runner._store.tables import Tables, by_split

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
    if differences := list(_differences(problem, nearest)):
        raise ConfigError(
            f"{run.name} and {other.name} cannot be compared: {'; '.join(differences)}. "
            "Run both sweeps on the same data, seed and split settings."
        )
    return nearest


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


def _merged(members: Sequence[Member], metric: str | None) -> ProblemRecord:
    run, first = members[0]
    metric = _metric([problem for _, problem in members], metric)
    rows, scheme = Tables(run.problem_folder(first)).rows(), first.split["scheme"]
    user_metrics = _user_metrics([problem for _, problem in members], metric)
    design = design_of(
        rows, user_metrics.metric(metric), scheme, first.classes, first.positive, first.seed
    )
    # The same Candidate with the same scores counts once, however many Runs hold it.
    distinct: dict[object, tuple[CandidateRecord, Tables, np.ndarray, list[int]]] = {}
    keys: dict[tuple[int, str], object] = {}
    everyone = [candidate for _, problem in members for candidate in problem.candidates]
    unsaid = _unsaid_defaults(everyone)
    for number, (run, problem) in enumerate(members, start=1):
        tables = Tables(run.problem_folder(problem))
        scores = _scores(tables, problem, design)
        for candidate in problem.candidates:
            own, silent = scores[candidate.position], unsaid[candidate.model]
            said = {
                k: v for k, v in candidate.settings.items() if k not in silent or v != silent[k]
            }
            candidate = replace(candidate, settings=said)
            key = (candidate.model, repr(candidate.spelled), own.round(6).tobytes())
            distinct.setdefault(key, (candidate, tables, own, []))[-1].append(number)
            keys[number, candidate.name] = key
    names = candidate_names([(c.model, c.spelled) for c, *_ in distinct.values()])
    renamed = {
        key: f"{name} {spell(distinct[key][-1])}" for key, name in zip(distinct, names, strict=True)
    }
    candidates, entrants = [], {}
    for position, (same, (candidate, tables, own, numbers)) in enumerate(distinct.items()):
        means = {metric: mean_of(own), **candidate.means}
        if candidate.is_judged and not math.isnan(means[metric]):
            entrants[position] = entrant(candidate, tables.predictions(candidate.position), own)
        verdict = None if candidate.is_judged else candidate.verdict
        unjudged: dict[str, Any] = {"verdict": verdict, "low": math.nan, "high": math.nan}
        weights = {renamed[keys[numbers[0], name]]: w for name, w in candidate.members.items()}
        candidate = replace(candidate, name=renamed[same], position=position, members=weights)
        candidates.append(replace(candidate, means=means, **unjudged))
    trivial = baseline(design, [split.train for split in rows.splits])
    margin = first.margin if first.margin_within_kind else None
    judged = ranked(candidates, entrants, design, margin, trivial)
    unasked: dict[str, Any] = {"checks": [], "findings": [], "user_metrics": user_metrics}
    return replace(first, metric=metric, **unasked, **judged)


def _unsaid_defaults(candidates: Sequence[CandidateRecord]) -> dict[str, dict[str, Any]]:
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
        return by_split(stored, design.metric.name, problem)
    scores = np.full((len(problem.candidates), len(design.tests)), np.nan)
    for position in (c.position for c in problem.candidates if c.is_judged):
        scores[position] = design.scores(list(tables.predictions(position).values()))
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
