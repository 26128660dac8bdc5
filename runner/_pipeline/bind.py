"""Binding an Experiment to its data, which gives its Problems.

This is the one step that sees both the request and the data, and so the place where a run stops.
"""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from runner._config.expand import expand
from runner._config.experiment import Experiment, ProblemOptions
from runner._config.keys import MOST_CANDIDATES
from runner._config.model_choice import with_default_models
from runner._data.dataset import Dataset
from runner._data.empty_columns import unlearnable_columns
from runner._data.loading import load_dataset
from runner._data.preprocessing import check_expansion
from runner._data.splits import make_splits
from runner._errors import ConfigError, DataError, RunnerError, did_you_mean
from runner._evaluation.scorers import own_metrics
from runner._execution.problem import Problem, named
from runner._execution.suitability import adapted, metric_for
from runner._keys import spell
from runner._models.candidate import Candidate
from runner._models.naming import find_name
from runner._notices import Notice
from runner._secrets import scrub
from runner._threads import preparing_with


def load_problems(
    experiment: Experiment, frame: pd.DataFrame | None = None
) -> tuple[Experiment, list[Problem]]:
    """The Experiment, with the default models of its data if it names none, and its Problems."""
    with preparing_with(experiment.engine.workers):
        keeps_frame = bool(experiment.user_metrics.scorers) or any(
            candidate.model.encoding == "frame" for candidate in experiment.candidates
        )
        datasets = _load_datasets(experiment.problems, frame, keeps_frame)
    if request := with_default_models(experiment.request, [d.schema.task for d in datasets]):
        experiment = expand(request)
    suited = [_suited(experiment.candidates, dataset) for dataset in datasets]
    for position, candidate in enumerate(experiment.candidates):
        reasons = [found.get(position) for _, found in suited]
        serves = any(candidate.model.serves(data.schema.task) for data in datasets)
        is_mistake = all(isinstance(reason, ConfigError) for reason in reasons)
        if serves and is_mistake and not experiment.request.globbed:
            raise ConfigError(scrub(str(reasons[0]), experiment.secrets))
    problems = [
        _problem(experiment, options, dataset, *outcome)
        for options, dataset, outcome in zip(experiment.problems, datasets, suited, strict=True)
    ]
    _check_model_to_save(experiment, problems)
    return experiment, problems


def _load_datasets(
    problems: Sequence[ProblemOptions], frame: pd.DataFrame | None, keeps_frame: bool
) -> list[Dataset]:
    loaded: dict[object, Dataset] = {}
    datasets = []
    for options, name in zip(problems, _distinct_names(problems), strict=True):
        source, split = options.dataset, options.split
        if frame is not None and (source.path or source.builtin):
            raise ConfigError(f"Both data= and dataset={source.name} give the data. Keep one.")
        if frame is None and not (source.path or source.builtin):
            raise ConfigError("There is no data. Name it: dataset=FILE.")
        key = (source, split.column, split.test_path, split.column is not None and split.scheme)
        if key not in loaded:
            loaded[key] = load_dataset(replace(source, name=name), split, frame, keeps_frame)
        datasets.append(loaded[key])
    return datasets


def _distinct_names(problems: Sequence[ProblemOptions]) -> list[str]:
    """Files that share a name are told apart by their paths below the folder that they share."""
    paths: dict[str, set[str]] = {}
    for problem in problems:
        if problem.dataset.path:
            paths.setdefault(problem.dataset.name, set()).add(_written_path(problem))
    names = []
    for problem in problems:
        name = problem.dataset.name
        sources = {other.dataset.path for other in problems if other.dataset.name == name}
        if problem.dataset.path and len(sources) > 1:
            shared = os.path.commonpath([os.path.dirname(path) for path in paths[name]])
            name = Path(_written_path(problem)).relative_to(shared).as_posix()
        names.append(name)
    return names


def _written_path(problem: ProblemOptions) -> str:
    """With any reference to the environment unresolved."""
    return os.path.abspath(problem.written.get("dataset.path", problem.dataset.path or ""))


def _suited(
    candidates: Sequence[Candidate], dataset: Dataset
) -> tuple[list[Candidate], dict[int, RunnerError]]:
    """The Candidates as they are on this data, and why each that does not suit it does not."""
    suited: dict[str, Candidate] = {}
    reasons: dict[int, RunnerError] = {}
    too_wide = None
    try:
        if any(candidate.model.encoding == "onehot" for candidate in candidates):
            check_expansion(dataset)
    except DataError as error:
        too_wide = error
    for position, candidate in enumerate(candidates):
        if too_wide and candidate.model.encoding == "onehot":
            reasons[position] = too_wide
            continue
        try:
            for variant in adapted(candidate, dataset):
                suited.setdefault(variant.identity, variant)
        except ConfigError as error:
            reasons[position] = error
    if len(suited) > MOST_CANDIDATES:
        raise ConfigError(
            f"prepare.without=each makes {len(suited):,} candidates on {dataset.name}, and the "
            f"limit is {MOST_CANDIDATES:,}. Name the columns, or sweep fewer settings."
        )
    return list(suited.values()), reasons


def _problem(
    experiment: Experiment,
    options: ProblemOptions,
    dataset: Dataset,
    candidates: Sequence[Candidate],
    misfits: Mapping[int, RunnerError],
) -> Problem:
    if not candidates:
        raise misfits[0]
    if experiment.search.has_portfolio:  # it lists models for either task
        task, asked = dataset.schema.task, experiment.candidates
        misfits = {at: why for at, why in misfits.items() if asked[at].model.serves(task)}
    reasons = Counter(scrub(str(reason), experiment.secrets) for reason in misfits.values())
    left_out = (
        Notice("candidates_left_out", facts={"count": count, "reason": reason})
        for reason, count in reasons.items()
    )
    metrics = own_metrics(experiment.user_metrics, experiment.request.scorers, dataset)
    splits = make_splits(dataset, options.split, options.seed)
    return Problem(
        options,
        " ".join([dataset.name, *(f"{k}={spell(v)}" for k, v in options.swept.items())]),
        dataset,
        splits,
        tuple(named(candidates)),
        metric_for(experiment.metric, metrics, dataset, candidates),
        (*dataset.warnings, *unlearnable_columns(dataset, splits), *left_out),
        experiment.user_metrics,
        metrics,
    )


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
