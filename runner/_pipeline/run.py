"""The main job, from an Experiment to a finished Run. The command line and the API share it."""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import pandas as pd

from runner._config.experiment import Experiment
from runner._errors import StorageError
from runner._execution.cache import Cache
from runner._execution.evaluate import reason_for
from runner._execution.problem import Problem
from runner._execution.results import Results
from runner._files import explained, write_file
from runner._models.naming import find_name
from runner._observer import Observer
from runner._pipeline.assess import assess
from runner._pipeline.bind import load_problems
from runner._pipeline.explain import explanation_files
from runner._pipeline.refit import refit
from runner._pipeline.store import store_results
from runner._search.adaptive import search_for
from runner._search.sweep import require_engine, run_sweep
from runner._secrets import scrub
from runner._store.explanation import importance_frame
from runner._store.folder import make_folder, write_run_json
from runner._store.frames import to_csv
from runner._store.provenance import provenance
from runner._store.record import RunRecord
from runner._text import narration
from runner._text.notices import sentences
from runner._tracking.destination import recorded
from runner._tracking.tracker import Delivery, Tracker


@dataclass(frozen=True)
class Outcome:
    run: RunRecord
    delivery: Delivery | None


def make_run(
    experiment: Experiment,
    command: str,
    observer: Observer,
    tracker: Tracker | None,
    frame: pd.DataFrame | None = None,
) -> Outcome:
    """`tracker` is started by the caller, as early as can be, since importing MLflow is slow."""
    created, start = datetime.now(UTC), time.perf_counter()
    experiment, problems, warnings = understand(experiment, observer, frame)
    _require_writable(experiment)
    if tracker:
        tracker.open()
    cache = Cache(experiment.output_dir) if experiment.cache else None
    spent = (time.perf_counter() - start) / len(problems)
    searches = [(problem, search_for(experiment, spent)) for problem in problems]
    sweep = run_sweep(searches, experiment.engine, cache, observer)
    scores = [results.frame() for results in sweep.results]
    records = [
        assess(index + 1, results, scores[index], experiment)
        for index, results in enumerate(sweep.results)
    ]
    title = experiment.run_name or problems[0].dataset.name
    run = RunRecord(
        path=make_folder(experiment.output_dir, created, title),
        run_name=experiment.run_name,
        status="running",
        created=created.isoformat(timespec="microseconds"),
        command=command,
        seconds=round(time.perf_counter() - start, 3),
        fitted=sweep.fitted,
        reused=sweep.reused,
        warnings=warnings,
        provenance=provenance({candidate.model for candidate in experiment.candidates}),
        tracking=recorded(experiment.tracking) if experiment.tracking else None,
        problems=records,
    )
    run = replace(run, warnings=[*warnings, *_result_warnings(run)])
    store_results(run, experiment.config, sweep.results, scores)
    observer.scored(run)
    return _finish(run, sweep.results, experiment, cache, observer, tracker)


def understand(
    experiment: Experiment, observer: Observer, frame: pd.DataFrame | None = None
) -> tuple[Experiment, list[Problem], list[str]]:
    """Load and validate everything, and say what was made of it. Nothing is fitted or written."""
    require_engine(experiment.engine)
    experiment, problems = load_problems(experiment, frame)
    warnings = sentences(experiment.warnings)
    for text in warnings:
        observer.warn(text)
    described = set()
    for problem in problems:
        if (key := (problem.dataset.name, problem.dataset.fingerprint)) in described:
            continue
        described.add(key)
        observer.understood(problem.dataset.describe())
        for text in sentences(problem.warnings):
            observer.warn(text)
            warnings.append(text if len(problems) == 1 else f"{problem.dataset.name}: {text}")
    return experiment, problems, list(dict.fromkeys(warnings))


def _require_writable(experiment: Experiment) -> None:
    runs = experiment.output_dir / "runs"
    with explained(runs):
        runs.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=runs, buffering=0) as probe:
            probe.write(b"probe")


def _result_warnings(run: RunRecord) -> Iterator[str]:
    for problem in run.problems:
        lead = f"{problem.label}: " if len(run.problems) > 1 else ""
        yield from (lead + text for text in narration.warnings(problem))


def _finish(
    run: RunRecord,
    results: Sequence[Results],
    experiment: Experiment,
    cache: Cache | None,
    observer: Observer,
    tracker: Tracker | None,
) -> Outcome:
    """MLflow is written in another process, each part as soon as the folder holds it."""
    if tracker:
        tracker.send(run.path, "scores")
    run = _explain(run, results, experiment, cache, observer)
    run = _save_models(run, results, experiment, cache, observer)
    if tracker:
        tracker.send(run.path, "models")
    from runner._report.writing import write_report  # slow, so it waits until the table is out

    write_report(run)
    run = replace(run, status="finished")
    write_run_json(run)
    if not tracker:
        return Outcome(run, None)
    tracker.send(run.path, "summary")
    return Outcome(run, tracker.wait(observer))


def _explain(
    run: RunRecord,
    results: Sequence[Results],
    experiment: Experiment,
    cache: Cache | None,
    observer: Observer,
) -> RunRecord:
    warnings: list[str] = []
    for record, own in zip(run.problems, results, strict=True):
        if experiment.explains and record.recommended is not None:
            position = record.candidate(record.recommended).position
            with _noting_failure(warnings, f"{record.recommended} has no importances."):
                files = explanation_files(own, position, experiment.engine.workers, cache, observer)
                for file, content in files.items():
                    write_file(run.problem_folder(record) / file, content)
        own.release_fits()
    if not (importances := importance_frame(run)).empty:
        write_file(run.path / "importance.csv", to_csv(importances))
    return _warned(run, warnings, experiment, observer)


@contextmanager
def _noting_failure(warnings: list[str], consequence: str) -> Iterator[None]:
    """The scores stand, whatever becomes of a further fit."""
    try:
        yield
    except StorageError:
        raise
    except Exception as error:
        warnings.append(f"{consequence} {reason_for(error)}")


def _warned(
    run: RunRecord, warnings: Sequence[str], experiment: Experiment, observer: Observer
) -> RunRecord:
    warnings = [scrub(text, experiment.secrets) for text in warnings]
    for text in warnings:
        observer.warn(text)
    return replace(run, warnings=[*run.warnings, *warnings])


def _save_models(
    run: RunRecord,
    results: Sequence[Results],
    experiment: Experiment,
    cache: Cache | None,
    observer: Observer,
) -> RunRecord:
    records, warnings = [], list[str]()
    for record, own in zip(run.problems, results, strict=True):
        named = find_name(experiment.save_model, [c.name for c in record.candidates])
        if experiment.save_model != "none" and (name := record.expected_for or named):
            chosen = record.candidate(name)
            with _noting_failure(warnings, f"{name} was not saved."):
                files = refit(own, chosen.position, experiment.engine.workers, cache, observer)
                for file, content in files.items():
                    write_file(run.model_folder(record) / file, content)
                news = set(json.loads(files["model.json"])["warnings"]) - set(chosen.warnings)
                warnings += [
                    f"Refitted on all rows, {name} warned: {text}" for text in sorted(news)
                ]
                record = replace(record, saved_model=name)
        records.append(record)
    run = _warned(replace(run, problems=records), warnings, experiment, observer)
    write_run_json(run)
    return run
