"""The main job, from an Experiment to a finished Run. The command line and the API share it."""

import shlex
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from runner._config.experiment import Experiment
from runner._errors import StorageError
from runner._execution.cache import Cache
from runner._execution.evaluate import reason_for
from runner._execution.local_engine import interruptibly
from runner._execution.problem import Problem
from runner._execution.results import Results
from runner._files import explained, no_wider_than, write_file
from runner._io.formats import local_files
from runner._notices import Notice
from runner._observer import Observer
from runner._pipeline.assess import assess
from runner._pipeline.bind import bind
from runner._pipeline.explain import explanation_files
from runner._pipeline.refit import refit
from runner._pipeline.store import store_results, write_model_tables, write_summary
from runner._search.adaptive import search_for
from runner._search.sweep import require_engine, run_sweep
from runner._secrets import scrub
from runner._store.explanation import read_explanation
from runner._store.folder import make_folder, write_run_json
from runner._store.model_files import read_model_record
from runner._store.provenance import provenance
from runner._store.record import ProblemRecord, RunRecord, not_registered
from runner._text import findings, narration
from runner._text.notices import sentence, sentences
from runner._threads import thread_budget
from runner._tracking.destination import recorded
from runner._tracking.resend import mark_as_own
from runner._tracking.tracker import Delivery, Tracker
from runner._wording import where

_MOST_BYTES_SIDE_BY_SIDE = 1 << 26  # of features


@dataclass(frozen=True)
class Outcome:
    """A finished Run, how sending it to MLflow ended, and what its user must still be told.

    It `succeeded` if no Candidate failed, and every model that was to be saved or registered was.
    """

    run: RunRecord
    delivery: Delivery | None
    notices: list[Notice]
    succeeded: bool


def make_run(
    experiment: Experiment,
    command: str,
    observer: Observer,
    tracker: Tracker | None,
    frame: pd.DataFrame | None = None,
) -> Outcome:
    """Bind, fit, score, save and report.

    The caller starts the `tracker`, as early as it can, since importing MLflow is slow.
    """
    created, start = datetime.now(UTC), time.perf_counter()
    experiment, problems, warnings = understand(experiment, observer, frame)
    _require_writable(experiment)
    with no_wider_than(_data_files(experiment)):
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
            warnings=[*warnings, *_result_warnings(records)],
            notices=sentences(experiment.warnings, shared=True),
            tags=dict(experiment.tags),
            provenance=provenance({candidate.model for candidate in experiment.candidates}),
            tracking=recorded(experiment.tracking) if experiment.tracking else None,
            problems=records,
        )
        store_results(run, experiment.config, sweep.results, scores)
        mark_as_own(run)
        observer.scored(run)
        run = _finish(run, sweep.results, experiment, cache, observer, tracker)
    return _outcome(run, experiment, tracker.wait(observer) if tracker else None)


def understand(
    experiment: Experiment, observer: Observer, frame: pd.DataFrame | None = None
) -> tuple[Experiment, list[Problem], list[str]]:
    """Load and validate everything, and say what was made of it. Nothing is fitted or written."""
    require_engine(experiment.engine)
    experiment, problems = bind(experiment, frame)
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


def _data_files(experiment: Experiment) -> list[Path]:
    paths = [(problem.dataset.path, problem.split.test_path) for problem in experiment.problems]
    return [file for pair in paths for path in pair if path for file in local_files(path)]


def _result_warnings(problems: Sequence[ProblemRecord]) -> Iterator[str]:
    for problem in problems:
        lead = f"{problem.label}: " if len(problems) > 1 else ""
        yield from (lead + text for text in narration.warnings(problem))


def _finish(
    run: RunRecord,
    results: Sequence[Results],
    experiment: Experiment,
    cache: Cache | None,
    observer: Observer,
    tracker: Tracker | None,
) -> RunRecord:
    """Explain, save and report. Another process sends MLflow each part once the folder has it."""
    if tracker:
        tracker.send(run.path, "scores")
    records, warnings = [], list(run.warnings)
    for record, problem_results in zip(run.problems, results, strict=True):
        notices = _explain_and_save(run, record, problem_results, experiment, cache, observer)
        unseen = list(findings.unseen_values(record, read_explanation(run.problem_folder(record))))
        for text in unseen:
            observer.found(text)
        record = replace(record, findings=[*record.findings, *unseen])
        if any(notice.code == "final_fit_failed" for notice in notices):
            record = replace(record, saved_model=None)
        remarks = [scrub(sentence(notice), experiment.secrets) for notice in notices]
        for text in remarks:
            observer.warn(text)
        warnings += remarks
        records.append(replace(record, remarks=[*record.remarks, *remarks]))
    planned, run = run, replace(run, problems=records, warnings=warnings)
    write_model_tables(run)
    if [p.saved_model for p in planned.problems] != [p.saved_model for p in run.problems]:
        write_summary(run)
    write_run_json(run)
    if tracker:
        tracker.send(run.path, "models")
    from runner._report.writing import write_report  # slow, so it waits until the table is out

    write_report(run)
    run = replace(run, status="finished")
    write_run_json(run)
    if tracker:
        tracker.send(run.path, "summary")
    return run


def _explain_and_save(
    run: RunRecord,
    record: ProblemRecord,
    results: Results,
    experiment: Experiment,
    cache: Cache | None,
    observer: Observer,
) -> list[Notice]:
    """Side by side where there are cores and memory for it. Neither result depends on that."""
    steps = [partial(step, run, record, results, experiment, cache) for step in (_explain, _save)]
    threads = thread_budget(experiment.engine.workers)
    is_large = results.problem.dataset.features.nbytes > _MOST_BYTES_SIDE_BY_SIDE
    if record.selected:
        results.candidates[record.candidate(record.selected).position].model.prepare(observer.note)
    if threads == 1 or is_large:
        notices = interruptibly(steps[0])
        results.release_fits()
        with threadpool_limits(threads, user_api="blas"):
            return notices + interruptibly(steps[1])
    with threadpool_limits(1, user_api="blas"):
        explaining = ThreadPoolExecutor(1).submit(copy_context().run, steps[0])
        notices = interruptibly(steps[1])
        return interruptibly(explaining.result) + notices


def _explain(
    run: RunRecord,
    record: ProblemRecord,
    results: Results,
    experiment: Experiment,
    cache: Cache | None,
) -> list[Notice]:
    """Store what the selected Candidate relies on. The scores stand, whatever becomes of that."""
    if not experiment.explains or record.selected is None:
        return []
    position = record.candidate(record.selected).position
    try:
        files = explanation_files(results, position, experiment.engine.workers, cache)
    except StorageError:
        raise
    except Exception as error:
        return [Notice("not_explained", record.selected, {"reason": reason_for(error)})]
    for name, content in files.items():
        write_file(run.problem_folder(record) / name, content)
    return []


def _save(
    run: RunRecord,
    record: ProblemRecord,
    results: Results,
    experiment: Experiment,
    cache: Cache | None,
) -> list[Notice]:
    """Fit the selected Candidate on all rows, and store it."""
    if experiment.save_model == "none":
        return []
    if record.saved_model is None:
        asked = experiment.save_model if record.selection else None
        return [Notice("nothing_to_save", record.label, {"asked": asked})]
    selected = record.candidate(record.saved_model)
    try:
        files = refit(results, selected.position, experiment.engine.workers, cache)
    except StorageError:
        raise
    except Exception as error:
        return [Notice("final_fit_failed", selected.name, {"reason": reason_for(error)})]
    for name, content in files.items():
        write_file(run.model_folder(record) / name, content)
    warnings = set(read_model_record(run.model_folder(record)).warnings) - set(selected.warnings)
    return [Notice("final_fit_warned", selected.name, {"warning": w}) for w in sorted(warnings)]


def _outcome(run: RunRecord, experiment: Experiment, delivery: Delivery | None) -> Outcome:
    register = experiment.tracking.register if experiment.tracking else None
    notices = not_registered(run, register) if register else []
    if delivery and delivery.failure:
        command = f"python -m runner sync {shlex.quote(run.name)}{where(experiment.output_dir)}"
        facts = {"reason": delivery.failure, "command": command, "register": register}
        notices.append(Notice("not_logged", facts=facts))
    is_saved = experiment.save_model == "none" or all(p.saved_model for p in run.problems)
    is_registered = not (register and notices)
    return Outcome(run, delivery, notices, is_saved and is_registered and not run.has_failures)
