"""Fitting a Run again, without the cache, and saying what differs and why."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._config.expand import expand
from runner._config.experiment import Experiment, ProblemOptions
from runner._config.request import read_request
from runner._config.spaces import SearchOptions
from runner._errors import ConfigError, DataError
from runner._evaluation.metrics import METRICS
from runner._execution.job import Proposal
from runner._execution.problem import Problem
from runner._models.candidate import Candidate
from runner._observer import Observer
from runner._pipeline.bind import load_problems
from runner._search.base import Replay
from runner._search.origins import rebuilt
from runner._search.sweep import run_sweep
from runner._store.frames import scores_frame, summary_frame
from runner._store.provenance import provenance
from runner._store.record import ProblemRecord, RunRecord
from runner._store.tables import Tables
from runner._wording import counted

_AS_IF_NEW = ("tracking=none", "engine=local", "cache=false", "save_model=none")


@dataclass
class Reproduction:
    agreements: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    drift: list[str] = field(default_factory=list)


def reproduce(run: RunRecord, keys: Mapping[str, Any], observer: Observer) -> Reproduction:
    """`keys` may hold dataset, dataset.path, split.test_path and engine.workers."""
    experiment = _experiment(run, keys)
    found = Reproduction(drift=list(_environment_drift(run, experiment)))
    try:
        _, problems = load_problems(experiment)
    except DataError as error:
        raise DataError(f"The run's data cannot be read as it was. {error}") from error
    if len(problems) != len(run.problems):
        raise ConfigError(f"{run.path / 'config.yaml'} was edited: it has other problems now.")
    for record, problem in zip(run.problems, problems, strict=True):
        tables = Tables(run.problem_folder(record))
        if problem.dataset.fingerprint != record.fingerprint:
            change = _data_change(record, problem)
            found.differences.append(f"The data of {record.label} is not the run's: {change}.")
            found.drift.insert(0, f"the data: {record.dataset}")
            continue
        problem = replace(problem, splits=tables.rows().splits)
        _replay(found, record, problem, tables.scores(), experiment, observer)
    found.differences += _edited_tables(run)
    return found


def _experiment(run: RunRecord, keys: Mapping[str, Any]) -> Experiment:
    config = run.path / "config.yaml"
    request = (
        read_request(_AS_IF_NEW, config_dir=run.path, config_name="config")
        if config.is_file()
        else None
    )
    if request is None or "seed" not in request.asked:  # every run stores its seed
        raise ConfigError(
            f"{config} is lost or was emptied, so the run cannot be fitted again; its scores and "
            f"model are intact. Restore the file, or repeat its command: {run.command}"
        )
    if (metric := run.problems[0].metric) not in METRICS:
        if "auto" in request.asked.get("decision.threshold", ()):
            raise ConfigError(
                f"This run tuned its threshold for {metric}, a scorer that a run does not store. "
                f"To reproduce it, repeat its call with that scorer: {run.command}"
            )
        request.ask("metric", [None])
    if workers := keys.get("engine.workers"):
        request.ask("engine.workers", [workers])
    experiment = expand(request)
    data, test = keys.get("dataset") or keys.get("dataset.path"), keys.get("split.test_path")
    files = {problem.dataset.path for problem in experiment.problems} - {None}
    if data and len(files) > 1 and not Path(data).is_dir():
        raise ConfigError("This run has several data files. Give their folder: dataset=FOLDER.")
    if test and not any(problem.split.test_path for problem in experiment.problems):
        raise ConfigError("This run has no test file. Leave split.test_path out.")
    if data and all(problem.dataset.builtin for problem in experiment.problems):
        raise ConfigError("This run's data comes with tabular-runner. Leave dataset out.")
    moved = tuple(_moved(problem, data, test) for problem in experiment.problems)
    return replace(experiment, problems=moved)


def _moved(problem: ProblemOptions, data: str | None, test: str | None) -> ProblemOptions:
    dataset, split = problem.dataset, problem.split
    if not (dataset.builtin or dataset.path or data):
        raise ConfigError("This run's data came from a frame. Name a file of it: dataset=FILE.")
    if not dataset.builtin:
        dataset = replace(dataset, path=_find(dataset.path, data, "dataset"))
    if split.test_path:
        beside = data and (data if Path(data).is_dir() else str(Path(data).parent))
        split = replace(split, test_path=_find(split.test_path, test or beside, "split.test_path"))
    return replace(problem, dataset=dataset, split=split)


def _find(recorded: str | None, typed: str | None, key: str) -> str:
    """`typed` is the file, or the folder that now holds it."""
    name = (recorded or "").replace("\\", "/").rpartition("/")[2]
    given = Path(typed or recorded or "").expanduser()
    path = given / name if given.is_dir() else given
    if not path.is_file():
        raise DataError(f"The run's data is not at {path}. Say where it is now: {key}=FILE.")
    return str(path)


def _data_change(record: ProblemRecord, problem: Problem) -> str:
    dataset = problem.dataset
    if len(dataset.target) != record.rows:
        return f"it has {len(dataset.target):,} rows, and had {record.rows:,}"
    if columns := sorted(set(dataset.schema.input_columns) ^ set(record.features)):
        return f"the column {columns[0]} has come or gone"
    return "its fingerprint differs, so at least one cell or the order of the rows has changed"


def _counterparts(
    record: ProblemRecord, problem: Problem, search: SearchOptions
) -> dict[int, Candidate]:
    """The config's Candidate for each position. One whose name has changed keeps its place."""
    fitted = [candidate for candidate in record.candidates if not candidate.members]
    by_name = {candidate.name: candidate for candidate in problem.candidates}
    in_place = dict(enumerate(problem.candidates)) if len(by_name) == len(fitted) else {}
    found = {
        c.position: rebuilt(c.origin, problem, search)
        if c.origin
        else by_name.get(c.name) or in_place.get(c.position)
        for c in fitted
    }
    return {position: candidate for position, candidate in sorted(found.items()) if candidate}


def _replay(
    found: Reproduction,
    record: ProblemRecord,
    problem: Problem,
    stored: pd.DataFrame,
    experiment: Experiment,
    observer: Observer,
) -> None:
    """Fit each Candidate on the Splits that it ran on, and compare the scores."""
    again = _counterparts(record, problem, experiment.search)
    unchecked = {"candidate", "split", "fit_time", "converged", *record.user_metrics.scorers}
    if record.metric in record.user_metrics.scorers:
        unchecked |= {"train_score", "oob_score"}
    names = [name for name in stored if name not in unchecked]
    before = dict(list(stored.set_index("split").groupby("candidate")[names]))
    proposals = [Proposal(c, before[position].index.tolist()) for position, c in again.items()]
    ensemble = next((candidate for candidate in record.candidates if candidate.members), None)
    replay = Replay(proposals, bool(ensemble), ensemble.origin["unblended"] if ensemble else [])
    (results,) = run_sweep([(problem, replay)], experiment.engine, None, observer).results
    if ensemble and results.members:
        again[ensemble.position] = results.candidates[-1]
    after = dict(list(results.frame().set_index("split").groupby("candidate")[names]))
    differences, largest = [], 0.0
    for candidate in record.candidates:
        if candidate.position not in again:
            differences.append(f"{candidate.name} is not in the run's config.yaml any more.")
            continue
        then = before[candidate.position]
        now = after[results.enter(again[candidate.position])].loc[then.index]
        gaps = _gaps(then.to_numpy(), now.to_numpy())
        largest = max(largest, gaps.max())
        if gaps.max() > candidate.model_class.tolerance:
            row, column = np.unravel_index(gaps.argmax(), gaps.shape)
            differences.append(
                f"{candidate.name}: {names[column]} on split {then.index[row]} is "
                f"{now.iat[row, column]:.10g}, and was {then.iat[row, column]:.10g}."
            )
    if len(differences) > 5:
        differences[5:] = [f"So do {len(differences) - 5:,} more candidates differ."]
    found.differences += differences
    if not differences:
        count = counted(int(np.isfinite(stored[names].to_numpy()).sum()), "score")
        allowed = max(candidate.model_class.tolerance for candidate in record.candidates)
        within = f"agree within {largest:.1g} (solvers may differ by {allowed:g})"
        found.agreements.append(
            f"{record.label}: all {count} {'are identical' if largest == 0 else within}."
        )
        found.agreements += [
            f"{name} was not checked: it is a scorer, which a run does not store."
            for name in record.user_metrics.scorers
        ]


def _gaps(then: np.ndarray, now: np.ndarray) -> np.ndarray:
    """The differences, relative for scores above 1. Two undefined scores agree."""
    gaps = np.abs(then - now) / np.maximum(1, np.abs(then))
    return np.where((then == now) | (np.isnan(then) & np.isnan(now)), 0, np.nan_to_num(gaps, nan=1))


def _edited_tables(run: RunRecord) -> Iterator[str]:
    """The CSV files are what people read, so they must still say what was compared."""
    for name, stored in (("scores.csv", scores_frame(run)), ("summary.csv", summary_frame(run))):
        metrics = [metric for metric in METRICS if metric in stored]
        try:
            published = pd.read_csv(run.path / name)[metrics].to_numpy(float)
            same = np.allclose(published, stored[metrics], rtol=1e-9, atol=0, equal_nan=True)
        except (OSError, ValueError, KeyError):
            same = False
        if not same:
            yield f"{name} was edited or lost: it does not hold the run's scores."


def _environment_drift(run: RunRecord, experiment: Experiment) -> Iterator[str]:
    then, now = run.provenance, provenance({c.model for c in experiment.candidates})
    for kind, title in (("packages", "the package"), ("classes", "the code of")):
        for name, version in then[kind].items():
            if version != (current := now[kind].get(name)):
                yield f"{title} {name}: {version}, now {current}"
    if then["code"] != now["code"]:
        before, after = (f"{facts['version']} ({facts['code'][:8]})" for facts in (then, now))
        yield f"the code of tabular-runner: {before}, now {after}"
    for key in ("python", "platform"):
        if then[key] != now[key]:
            yield f"{key}: {then[key]}, now {now[key]}"
