"""Binding an Experiment to its data, which gives its Problems.

This is the one step that sees both the request and the data, and so the place where a run stops.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._checks.duplicates import shared_with_holdout
from runner._checks.leaks import leaking_columns
from runner._checks.neighbours import Neighbours
from runner._checks.structure import FEWEST_ROWS
from runner._checks.unlike_rows import RowWatch
from runner._config.experiment import Experiment, ProblemOptions
from runner._config.keys import MOST_CANDIDATES
from runner._config.model_choice import with_default_models
from runner._config.resolve import resolve_request
from runner._config.saved_config import with_decided
from runner._data.dataset import Dataset
from runner._data.empty_columns import unlearnable_columns
from runner._data.encoders.categories import check_expansion
from runner._data.holdout import append_holdout, holdout_column
from runner._data.loading import LoadedTable, load_table
from runner._data.new_rows import NewRows
from runner._data.splits import make_splits
from runner._errors import ConfigError, DataError, RunnerError, did_you_mean, stop_for
from runner._evaluation.metrics import Metric
from runner._evaluation.scorers import own_metrics
from runner._execution.goal import Goal, goal_for
from runner._execution.problem import Problem, named
from runner._execution.suitability import adapted
from runner._explain.binning import subgroups_of
from runner._io.options import is_address
from runner._keys import spell
from runner._models.candidate import Candidate
from runner._models.fitted import Fitted, fit_candidate
from runner._models.naming import find_name
from runner._notices import Notice
from runner._pipeline.splitting import divide
from runner._postfit.decision import DecisionRule
from runner._secrets import scrub
from runner._text.notices import warnings_unless_unlike
from runner._threads import preparing_with
from runner._wording import abridge, list_setting, quote


@dataclass(frozen=True)
class _Bound:
    """One Problem's data, with its split settled."""

    table: LoadedTable
    dataset: Dataset
    options: ProblemOptions
    holdout: NewRows | None = None


@dataclass(frozen=True)
class _Fitting:
    """How the request fits one Problem's data. `misfits` says why some Candidates do not."""

    bound: _Bound
    scorers: Mapping[str, Metric]
    goal: Goal
    candidates: Sequence[Candidate]
    misfits: Mapping[int, RunnerError]


def bind(
    experiment: Experiment, frame: pd.DataFrame | None = None, checks: bool = True
) -> tuple[Experiment, list[Problem]]:
    """The Problems, and the Experiment with what was decided for them.

    Without `checks`, as for a Run that is reproduced, nothing in the data's content stops it.
    """
    with preparing_with(experiment.engine.workers):
        bound = _bound_tables(experiment, frame, checks)
    if request := with_default_models(experiment.request, [b.dataset.schema.task for b in bound]):
        experiment = resolve_request(request)
    fitting = [_fit_to(each, experiment) for each in bound]
    _refuse_unsuitable_candidates(experiment, fitting)
    problems = [_problem(experiment, each) for each in fitting]
    _check_model_to_save(experiment, problems)
    return replace(experiment, config=_decided_config(experiment, problems)), problems


def _fit_to(bound: _Bound, experiment: Experiment) -> _Fitting:
    scorers = _scorers(experiment, bound)
    goal = goal_for(experiment, scorers, bound.dataset)
    return _Fitting(bound, scorers, goal, *_suited(experiment.candidates, bound.dataset, goal))


def _refuse_unsuitable_candidates(experiment: Experiment, fitting: Sequence[_Fitting]) -> None:
    """Raise for a Candidate that suits no data, if the user named its model and no list did."""
    given, has_portfolio = experiment.given, experiment.search.has_portfolio
    is_listed = has_portfolio and ("model" not in given or "search.portfolio" in given)
    if is_listed or experiment.request.globbed:
        return
    for position, candidate in enumerate(experiment.candidates):
        reasons = [each.misfits.get(position) for each in fitting]
        serves = any(candidate.model.serves(each.bound.dataset.schema.task) for each in fitting)
        if serves and all(isinstance(reason, ConfigError) for reason in reasons):
            raise ConfigError(scrub(str(reasons[0]), experiment.secrets))


def _bound_tables(experiment: Experiment, frame: pd.DataFrame | None, checks: bool) -> list[_Bound]:
    """Each file is read once, and every cause to stop is gathered before any is raised."""
    keeps_frame = bool(experiment.scorers) or any(
        c.encoding == "frame" for c in experiment.candidates
    )
    tables: dict[object, LoadedTable] = {}
    settled: dict[object, _Bound] = {}
    bound: list[_Bound] = []
    stops: list[str] = []
    for options, name in zip(
        experiment.problems, _distinct_names(experiment.problems), strict=True
    ):
        source, split = options.dataset, options.split
        if frame is not None and (source.path or source.builtin):
            raise ConfigError(f"Both data= and dataset={source.name} give the data. Keep one.")
        if frame is None and not (source.path or source.builtin):
            raise ConfigError("There is no data. Name it: dataset=FILE.")
        key = (source, split.column, split.column is not None and split.scheme)
        if key not in tables:
            tables[key] = load_table(replace(source, name=name), split, frame, keeps_frame)
        if (source, split) not in settled:
            settled[source, split] = _with_split(tables[key], options, experiment.given)
            stops += _stops(settled[source, split]) if checks else []
        found = settled[source, split]
        bound.append(replace(found, options=replace(options, split=found.options.split)))
    stop_for(list(dict.fromkeys(stops)))
    return bound


def _with_split(table: LoadedTable, options: ProblemOptions, given: Collection[str]) -> _Bound:
    try:
        if options.split.test_path:
            dataset, tests = append_holdout(
                table, options.split.test_path, bool(options.split.force)
            )
            return _Bound(table, dataset, options, tests)
        dataset, split = divide(table, options.split, given)
    except DataError as error:
        stop_for([*table.stops, str(error)])
        raise
    return _Bound(table, dataset, replace(options, split=split))


def _stops(bound: _Bound) -> Iterator[str]:
    table, dataset = bound.table, bound.dataset
    yield from table.stops
    is_checked = dataset.holdout_start is not None and not bound.options.split.force
    if is_checked and (share := shared_with_holdout(dataset)):
        yield (
            f"{share:.0%} of the rows of split.test_path are also in {dataset.name}, so the model "
            "would be tested on what it learned. Remove them from one of the files, or add "
            "split.force=true if they are different records."
        )
    if dataset.holdout_start is not None:
        dataset = table.dataset  # the test file has no say in what is a leak
    by_name = {
        column.name: table.column(column.position).reference for column in dataset.schema.inputs
    }
    known = {
        table.source.names[position] for position in (*table.roles.kept, *table.roles.dividers)
    }
    if (
        len(dataset.target) >= FEWEST_ROWS
        and not known >= set(by_name)
        and (leaks := leaking_columns(Neighbours(dataset), known))
    ):
        references, they = [by_name[name] for name in leaks], "they are" if leaks[1:] else "it is"
        yield (
            f"{abridge(map(quote, leaks))} nearly {'give' if leaks[1:] else 'gives'} "
            "away the target "
            f"{quote(dataset.schema.target)} of {dataset.name}, which the other columns cannot. "
            f"If {they} not known "
            "before the outcome, that is a leak: add "
            f"{list_setting('drop', references)}. If {they}, add "
            f"{list_setting('keep', references)}."
        )


def _scorers(experiment: Experiment, bound: _Bound) -> dict[str, Metric]:
    """The user's scorers as Metrics. They see every column, the dropped ones too."""
    frame, table = bound.dataset.frame, bound.table
    if not experiment.scorers or frame is None:
        return {}
    if bound.holdout is None:
        names = {
            p: table.source.written_name(p)
            for p in range(len(table.source.names))
            if p != table.roles.target
        }
        others = {name: table.rows[p].to_numpy() for p, name in names.items() if name not in frame}
        frame = frame.assign(**others)
    metrics = own_metrics(
        experiment.user_metrics, experiment.scorers, bound.dataset, frame, experiment.metric
    )
    return {name: metrics[name] for name in experiment.scorers}


def _decided_config(experiment: Experiment, problems: Sequence[Problem]) -> str:
    """The config with the split, the metric and the threshold that all Problems were given."""
    decided: dict[str, Any] = {}
    if len(metrics := {problem.metric.name for problem in problems}) == 1:
        decided["metric"] = metrics.pop()
    if all(c.decision.threshold == "auto" for problem in problems for c in problem.candidates):
        decided["decision.threshold"] = "auto"
    splits = {problem.options.split for problem in problems}
    is_auto = all(options.split.scheme == "auto" for options in experiment.problems)
    split = (
        {k: v for k, v in asdict(splits.pop()).items() if v is not None}
        if is_auto and len(splits) == 1
        else None
    )
    return with_decided(experiment.config, decided, split)


def _distinct_names(problems: Sequence[ProblemOptions]) -> list[str]:
    """Files that share a name are told apart by their paths below the folder that they share."""
    paths: dict[str, set[str]] = {}
    for problem in problems:
        if problem.dataset.path and not is_address(problem.dataset.path):
            paths.setdefault(problem.dataset.name, set()).add(_written_path(problem))
    names = []
    for problem in problems:
        name = problem.dataset.name
        sources = {other.dataset.path for other in problems if other.dataset.name == name}
        if name in paths and len(sources) > 1:
            shared = os.path.commonpath([os.path.dirname(path) for path in paths[name]])
            name = Path(_written_path(problem)).relative_to(shared).as_posix()
        names.append(name)
    return names


def _written_path(problem: ProblemOptions) -> str:
    """With any reference to the environment unresolved."""
    return os.path.abspath(problem.written.get("dataset.path", problem.dataset.path or ""))


def _suited(
    candidates: Sequence[Candidate], dataset: Dataset, goal: Goal
) -> tuple[list[Candidate], dict[int, RunnerError]]:
    """The Candidates as they are on this data, and why each that does not suit it does not."""
    suited: dict[str, Candidate] = {}
    reasons: dict[int, RunnerError] = {}
    too_wide = None
    try:
        if any(map(_is_dense, candidates)):
            check_expansion(dataset)
    except DataError as error:
        too_wide = error
    for position, candidate in enumerate(candidates):
        if too_wide and _is_dense(candidate):
            reasons[position] = too_wide
            continue
        try:
            for variant in adapted(candidate, dataset, goal):
                suited.setdefault(variant.identity, variant)
        except ConfigError as error:
            reasons[position] = error
    if len(suited) > MOST_CANDIDATES:
        raise ConfigError(
            f"prepare.without=each makes {len(suited):,} candidates on {dataset.name}, and the "
            f"limit is {MOST_CANDIDATES:,}. Name the columns, or sweep fewer settings."
        )
    return list(suited.values()), reasons


def _problem(experiment: Experiment, fitting: _Fitting) -> Problem:
    bound, candidates, misfits = fitting.bound, fitting.candidates, fitting.misfits
    if not candidates:
        task = bound.dataset.schema.task
        serving = [at for at in misfits if experiment.candidates[at].model.serves(task)]
        raise misfits[serving[0] if serving else 0]
    dataset, options = bound.dataset, bound.options
    if experiment.search.has_portfolio:  # it lists models for either task
        task, asked = dataset.schema.task, experiment.candidates
        misfits = {at: why for at, why in misfits.items() if asked[at].model.serves(task)}
    reasons = Counter(scrub(str(reason), experiment.secrets) for reason in misfits.values())
    left_out = (
        Notice("candidates_left_out", facts={"count": count, "reason": reason})
        for reason, count in reasons.items()
    )
    unlike = _unlike_holdout(bound, candidates[0]) if bound.holdout else []
    splits = make_splits(dataset, options.split, options.seed)
    return Problem(
        options,
        " ".join([dataset.name, *(f"{k}={spell(v)}" for k, v in options.swept.items())]),
        dataset,
        splits,
        tuple(named(candidates)),
        fitting.goal,
        (*dataset.warnings, *unlike, *unlearnable_columns(dataset, splits), *left_out),
        {**fitting.goal.user_metrics.metrics, **fitting.scorers},
        _subgroups(bound, experiment.explains_by),
    )


def _is_dense(candidate: Candidate) -> bool:
    return candidate.encoding == "onehot" and not candidate.model.takes_sparse


def _unlike_holdout(bound: _Bound, candidate: Candidate) -> list[Notice]:
    """Raise if the test file is so unlike training that it spoils these predictions."""
    assert bound.holdout is not None
    training = bound.table.dataset

    @cache
    def fitted() -> Fitted:
        plain = replace(
            candidate,
            preparation=replace(candidate.preparation, without=()),
            decision=DecisionRule(),
        )
        return fit_candidate(training, np.arange(len(training.target)), plain, 0, 1)

    watch = RowWatch(training.schema)
    watch.add(bound.holdout)
    predict = (
        None if candidate.encoding == "frame" else lambda inputs: fitted().predict(inputs).outputs
    )
    return warnings_unless_unlike(
        watch.conclude(predict, None), bool(bound.options.split.force), "add split.force=true"
    )


def _subgroups(bound: _Bound, columns: Sequence[str | int]) -> dict[str, pd.Categorical]:
    if not columns:
        return {}
    table, split = bound.table, bound.options.split
    raw = [table.column(table.source.find(column, "explain.by")) for column in columns]
    if split.test_path:
        raw = [holdout_column(table, bound.dataset, split.test_path, column) for column in raw]
    return {column.name: subgroups_of(column) for column in raw}


def _check_model_to_save(experiment: Experiment, problems: Sequence[Problem]) -> None:
    choice, search = experiment.save_model, experiment.search
    for problem in problems:
        valid = ["recommended", "best", "auto", "none"]
        if search.ensemble:
            valid.append("ensemble")
        if search.samples and choice not in valid:
            raise ConfigError(
                f"save_model={choice} is not valid: before a search has sampled its candidates, "
                f"save_model must be one of {', '.join(valid)}.{did_you_mean(choice, valid)}"
            )
        valid += [candidate.name for candidate in problem.candidates]
        if find_name(choice, valid) is None:
            raise ConfigError(
                f"save_model={choice} is not valid: save_model must be recommended, best, auto, "
                f"none or a candidate's name, such as '{valid[-1]}'.{did_you_mean(choice, valid)}"
            )
