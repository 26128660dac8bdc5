"""From an Experiment to its Problems: loading the data and checking the grid against it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from runner._analysis.metrics import METRICS, Metric
from runner._config.experiment import Experiment, ProblemOptions, shown_settings
from runner._data.dataset import Dataset
from runner._data.loading import load_dataset
from runner._data.preprocessing import check_expansion
from runner._data.splits import Split, make_splits
from runner._errors import ConfigError, did_you_mean
from runner._keys import spell
from runner._models.candidate import Candidate
from runner._runs.naming import candidate_names, find_name
from runner._secrets import scrub
from runner._threads import preparing_with


@dataclass(frozen=True)
class Problem:
    """A Dataset and its Splits, with the Candidates of the typed grid that suit it."""

    options: ProblemOptions
    label: str
    dataset: Dataset
    splits: Sequence[Split]
    candidates: tuple[Candidate, ...]
    metric: Metric
    warnings: tuple[str, ...]


def load_problems(experiment: Experiment, frame: pd.DataFrame | None = None) -> list[Problem]:
    with preparing_with(experiment.engine.workers):
        datasets = _load_datasets(experiment.problems, frame)
    misfits = [_misfits(experiment.candidates, dataset) for dataset in datasets]
    for position, candidate in enumerate(experiment.candidates):
        reasons = [found.get(position) for found in misfits]
        if all(reasons) and any(candidate.model.serves(data.schema.task) for data in datasets):
            raise ConfigError(scrub(str(reasons[0]), experiment.secrets))
    problems = [
        _problem(experiment, options, dataset, left_out)
        for options, dataset, left_out in zip(experiment.problems, datasets, misfits, strict=True)
    ]
    _check_model_to_save(experiment.save_model, problems)
    return problems


def _load_datasets(problems: Sequence[ProblemOptions], frame: pd.DataFrame | None) -> list[Dataset]:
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
            loaded[key] = load_dataset(replace(source, name=name), split, frame)
        datasets.append(loaded[key])
    return datasets


def _distinct_names(problems: Sequence[ProblemOptions]) -> list[str]:
    """Files that share a name are told apart by their paths."""
    sources = {(p.dataset.name, p.dataset.path) for p in problems}
    uses = Counter(name for name, _ in sources)
    return [
        Path(p.written.get("dataset.path", p.dataset.path)).as_posix()
        if p.dataset.path and uses[p.dataset.name] > 1
        else p.dataset.name
        for p in problems
    ]


def _misfits(candidates: Sequence[Candidate], dataset: Dataset) -> dict[int, str]:
    """Why each Candidate that does not suit the data does not."""
    schema, reasons = dataset.schema, {}
    for position, candidate in enumerate(candidates):
        if not candidate.model.serves(schema.task):
            reasons[position] = (
                f"model={candidate.model.name} cannot do {schema.task}, the task of "
                f"'{schema.target}' in {dataset.name}. Use model=forest, or set dataset.task."
            )
            continue
        try:
            candidate.model.adapt(candidate.settings, schema)
        except ConfigError as error:
            reasons[position] = str(error)
    return reasons


def _problem(
    experiment: Experiment, options: ProblemOptions, dataset: Dataset, misfits: Mapping[int, str]
) -> Problem:
    suited: dict[str, Candidate] = {}
    for position, candidate in enumerate(experiment.candidates):
        if position not in misfits:
            settings = candidate.model.adapt(candidate.settings, dataset.schema)
            adapted = replace(candidate, settings=settings)
            suited.setdefault(adapted.identity, adapted)
    if not suited:
        raise ConfigError(scrub(misfits[0], experiment.secrets))
    candidates = list(suited.values())
    if any(candidate.model.encoding == "onehot" for candidate in candidates):
        check_expansion(dataset)
    left_out = (
        f"{count} Candidate{'s are' if count > 1 else ' is'} left out: {reason}"
        for reason, count in Counter(scrub(r, experiment.secrets) for r in misfits.values()).items()
    )
    return Problem(
        options,
        " ".join([dataset.name, *(f"{k}={spell(v)}" for k, v in options.swept.items())]),
        dataset,
        make_splits(dataset, options.split, options.seed),
        tuple(named(candidates)),
        _metric(experiment.metric, dataset),
        (*dataset.warnings, *left_out),
    )


def named(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The Candidates, each named by its model and the settings in which it differs."""
    described = [
        (c.model.name, {key: c.model.spell(value) for key, value in shown_settings(c).items()})
        for c in candidates
    ]
    names = candidate_names(described)
    return [replace(c, name=name) for c, name in zip(candidates, names, strict=True)]


def _metric(name: str | None, dataset: Dataset) -> Metric:
    task = dataset.schema.task
    metric = METRICS[name or ("accuracy" if task == "classification" else "rmse")]
    if metric.task != task:
        suitable = ", ".join(other.name for other in METRICS.values() if other.task == task)
        raise ConfigError(
            f"metric={name} does not suit {task}, the task of {dataset.name}. Use {suitable}."
        )
    return metric


def _check_model_to_save(choice: str, problems: Sequence[Problem]) -> None:
    for problem in problems:
        valid = ["recommended", "best", "none", *(c.name for c in problem.candidates)]
        if find_name(choice, valid) is None:
            raise ConfigError(
                f"save_model={choice} is not valid: save_model must be recommended, best, none or "
                f"a Candidate's name, such as '{valid[-1]}'.{did_you_mean(choice, valid)}"
            )
