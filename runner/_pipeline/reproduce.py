"""Fitting a Run again, without the cache, and saying what differs and why."""

import glob
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._config.experiment import Experiment, ProblemOptions
from runner._config.keys import adds_up
from runner._config.parse import Request, parse_stored
from runner._config.resolve import resolve_request
from runner._config.spaces import SearchOptions
from runner._config.trust import require_trust
from runner._errors import ConfigError, DataError
from runner._evaluation.metrics import METRICS
from runner._execution.job import Proposal
from runner._execution.problem import Problem
from runner._io.options import is_address
from runner._models.candidate import Candidate
from runner._observer import Observer
from runner._pipeline.bind import bind
from runner._search.base import Replay
from runner._search.origins import rebuilt
from runner._search.sweep import run_sweep
from runner._store.folder import read_json
from runner._store.frames import scores_frame, summary_frame
from runner._store.provenance import provenance
from runner._store.record import ProblemRecord, RunRecord
from runner._store.tables import Tables
from runner._store.upgrades import undecided_keys
from runner._wording import counted

Scores = dict[Any, pd.DataFrame]  # by a Candidate's position, with a row for each Split

_MOST_DIFFERENCES = 5  # listed for one Problem
# Where a Run was fitted, stored and sent decides no score, and is not for its config to say here.
_NOT_REPEATED = ("engine", "tracking", "output_dir", "run_name", "cache", "save_model")


@dataclass
class Reproduction:
    """What agreed with the Run, what differed, and what has changed in the data or environment."""

    agreements: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    drift: list[str] = field(default_factory=list)


def reproduce(
    run: RunRecord, keys: Mapping[str, Any], trust: Collection[str], observer: Observer
) -> Reproduction:
    """Fit the Run's Candidates again on its Splits, and compare every score.

    `keys` may hold dataset, dataset.path, split.test_path and engine.workers. `trust` has the
    classes that its config may run and the variables that it may read.
    """
    request = _stored_request(run)
    require_trust(request, trust)
    for part in request.parts:
        _repeat_here(part, run, keys.get("engine.workers"))
    experiment = _with_moved_files(resolve_request(request), keys)
    reproduction = Reproduction(drift=list(_environment_drift(run, experiment)))
    try:
        _, problems = bind(experiment, checks=False)
    except DataError as error:
        raise DataError(f"The run's data cannot be read as it was. {error}") from error
    if len(problems) != len(run.problems):
        raise ConfigError(f"{run.path / 'config.yaml'} was edited: it has other problems now.")
    for record, problem in zip(run.problems, problems, strict=True):
        if problem.dataset.fingerprint != record.fingerprint:
            change = _data_change(record, problem)
            reproduction.differences.append(
                f"The data of {record.label} is not the run's: {change}."
            )
            reproduction.drift.insert(0, f"the data: {record.dataset}")
            continue
        tables = Tables(run.problem_folder(record))
        problem = replace(problem, splits=tables.rows().splits)
        before = _scores_by_candidate(tables.scores(), record)
        after = _replay(record, problem, before, experiment, observer)
        _compare(record, before, after, reproduction)
    reproduction.differences += _edited_tables(run)
    return reproduction


def _stored_request(run: RunRecord) -> Request:
    """The Request in the Run's config.yaml."""
    config = run.path / "config.yaml"
    request = parse_stored(config) if config.is_file() else None
    if request is None or "seed" not in request.asked:  # every run stores its seed
        raise ConfigError(
            f"{config} is lost or was emptied, so the run cannot be fitted again; its scores and "
            f"model are intact. Restore the file, or repeat its command: {run.command}"
        )
    return request


def _repeat_here(request: Request, run: RunRecord, workers: int | None) -> None:
    """Make the Request one that fits here, decides nothing anew and writes nothing."""
    for key, value in undecided_keys(read_json(run.path / "run.json")).items():
        has_losses = any(c.model_class.has_losses for c in run.problems[0].candidates)
        if (key not in request.asked or adds_up(key)) and (key != "model.loss" or has_losses):
            request.ask(key, [value])
        request.given.add(key)
    if len(metrics := {problem.metric for problem in run.problems}) == 1:
        request.ask("metric", list(metrics))
    for key in list(request.asked):
        if key.partition(".")[0] in _NOT_REPEATED:
            del request.asked[key]
    request.asked.update(tracking=["none"], cache=[False], save_model=["none"])
    if workers:
        request.ask("engine.workers", [workers])
    metric = run.problems[0].metric
    if metric not in METRICS and metric not in (request.asked.get("metrics", [None])[0] or {}):
        if "auto" in request.asked.get("decision.threshold", ()):
            raise ConfigError(
                f"This run tuned its threshold for {metric}, a scorer that a run does not store. "
                f"To reproduce it, repeat its call with that scorer: {run.command}"
            )
        request.ask("metric", [None])


def _with_moved_files(experiment: Experiment, keys: Mapping[str, Any]) -> Experiment:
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
    if is_address(typed or recorded or ""):
        return typed or recorded or ""
    given = Path(typed or recorded or "").expanduser()
    if given.is_dir() and not name:
        raise ConfigError(f"The run was made from a DataFrame. Name a file of it: {key}=FILE.")
    path = given / name if given.is_dir() and any(given.glob(name)) else given
    if not (path.exists() or glob.glob(str(path), recursive=True)):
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
    counterparts = {}
    for stored in sorted(fitted, key=lambda candidate: candidate.position):
        if stored.origin:
            counterpart = rebuilt(stored.origin, problem, search)
        else:
            counterpart = by_name.get(stored.name) or in_place.get(stored.position)
        if counterpart:
            counterparts[stored.position] = counterpart
    return counterparts


def _scores_by_candidate(scores: pd.DataFrame, record: ProblemRecord) -> Scores:
    """The scores that can be checked. Those of a Python scorer cannot, since it is not stored."""
    unchecked = {"candidate", "split", "fit_time", "converged", *record.user_metrics.scorers}
    if record.metric in record.user_metrics.scorers:
        unchecked |= {"train_score", "oob_score"}
    names = [name for name in scores if name not in unchecked]
    return dict(list(scores.set_index("split").groupby("candidate")[names]))


def _replay(
    record: ProblemRecord,
    problem: Problem,
    before: Scores,
    experiment: Experiment,
    observer: Observer,
) -> Scores:
    """The scores of each Candidate that the config still has, on the Splits that it ran on."""
    candidates = _counterparts(record, problem, experiment.search)
    proposals = [
        Proposal(candidate, before[position].index.tolist())
        for position, candidate in candidates.items()
    ]
    ensemble = next((candidate for candidate in record.candidates if candidate.members), None)
    replay = Replay(proposals, bool(ensemble), ensemble.origin["unblended"] if ensemble else [])
    (results,) = run_sweep([(problem, replay)], experiment.engine, None, observer).results
    if ensemble and results.members:
        candidates[ensemble.position] = results.candidates[-1]
    scores = _scores_by_candidate(results.frame(), record)
    return {position: scores[results.enter(each)] for position, each in candidates.items()}


def _compare(
    record: ProblemRecord, before: Scores, after: Scores, reproduction: Reproduction
) -> None:
    """Add each Candidate's largest difference to the Reproduction, or else that all agree."""
    differences, largest = [], 0.0
    for candidate in record.candidates:
        if candidate.position not in after:
            differences.append(f"{candidate.name} is not in the run's config.yaml any more.")
            continue
        then = before[candidate.position]
        now = after[candidate.position].loc[then.index, then.columns]
        gaps = _gaps(then.to_numpy(), now.to_numpy())
        largest = max(largest, gaps.max())
        if gaps.max() > candidate.model_class.tolerance:
            row, column = np.unravel_index(gaps.argmax(), gaps.shape)
            differences.append(
                f"{candidate.name}: {then.columns[int(column)]} on split {then.index[row]} is "
                f"{now.iat[row, column]:.10g}, and was {then.iat[row, column]:.10g}."
            )
    reproduction.differences += differences[:_MOST_DIFFERENCES]
    if unlisted := differences[_MOST_DIFFERENCES:]:
        reproduction.differences.append(f"So do {len(unlisted):,} more candidates differ.")
    if differences:
        return
    count = sum(int(np.isfinite(scores.to_numpy()).sum()) for scores in before.values())
    allowed = max(candidate.model_class.tolerance for candidate in record.candidates)
    within = f"agree within {largest:.1g} (solvers may differ by {allowed:g})"
    verdict = "are identical" if largest == 0 else within
    reproduction.agreements.append(f"{record.label}: all {counted(count, 'score')} {verdict}.")
    reproduction.agreements += [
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
