"""Finding Run folders, and reading and writing their JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from runner._errors import StorageError, did_you_mean
from runner._execution.candidate_record import CandidateRecord
from runner._files import explained, folder_mode, write_file
from runner._records import read_record, to_document
from runner._store.record import FORMAT, ProblemRecord, RunRecord
from runner._store.upgrades import upgrade_run


def make_folder(output_dir: Path, created: datetime, dataset: str) -> Path:
    """Create a Run's folder, named by its time and its data."""
    words = "-".join(re.findall(r"\w+", dataset))[:24]
    stem = f"{created.astimezone():%Y%m%d-%H%M%S}-{words}".rstrip("-")
    names = (stem if attempt == 1 else f"{stem}-{attempt}" for attempt in count(1))
    with explained(output_dir / "runs"):
        while True:
            with suppress(FileExistsError):
                folder = output_dir / "runs" / next(names)
                folder.mkdir(folder_mode())
                return folder


def to_json(value: Any, ascii_only: bool = False) -> str:
    """A record, or anything that holds records, as JSON."""
    return json.dumps(to_document(value), indent=1, ensure_ascii=ascii_only) + "\n"


def run_json(run: RunRecord) -> dict[str, Any]:
    """The content of run.json."""
    problems = [
        {**_without(problem, "candidates"), "expected_score": problem.expected_score}
        for problem in run.problems
    ]
    return {"format": FORMAT, "name": run.name, **_without(run, "path"), "problems": problems}


def _without(record: Any, left_out: str) -> dict[str, Any]:
    return {f.name: getattr(record, f.name) for f in fields(record) if f.name != left_out}


def write_run_json(run: RunRecord) -> None:
    """Write run.json, or replace it."""
    write_file(run.path / "run.json", to_json(run_json(run)))


def write_candidates(run: RunRecord, problem: ProblemRecord) -> None:
    """Write a Problem's candidates.json."""
    write_file(run.problem_folder(problem) / "candidates.json", to_json(problem.candidates))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a missing or damaged file into a message."""
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise StorageError(
            f"{path} is missing or damaged ({type(error).__name__}: {error}). "
            "Restore it from a copy, or run the sweep again."
        ) from error


def read_json(path: Path) -> Any:
    """The content of a JSON file, or a StorageError that says what is wrong with it."""
    with reading(path):
        return json.loads(path.read_bytes())


def require_format(found: Any, supported: int, path: Path) -> None:
    """Refuse a file that a newer release wrote."""
    if found > supported:
        raise StorageError(
            f"{path} has format {found}, written by a newer tabular-runner; this one reads up to "
            f"format {supported}. Upgrade tabular-runner to open it."
        )


def read_run(folder: Path, *, unfinished: bool = False) -> RunRecord:
    """The Run in a folder. One that is `unfinished` is refused unless asked for."""
    path = folder / "run.json"
    stored = read_json(path)
    with reading(path):
        require_format(stored["format"], FORMAT, path)
        if stored["status"] != "finished" and not unfinished:
            raise StorageError(
                f"The run {folder.name} is unfinished: it was stopped, or is still going. "
                f"To finish the work, run its command again: {stored['command']}"
            )
        run = read_record(RunRecord, {**upgrade_run(stored, folder), "path": folder})
    return replace(run, problems=[_with_candidates(run, problem) for problem in run.problems])


def _with_candidates(run: RunRecord, problem: ProblemRecord) -> ProblemRecord:
    path = run.problem_folder(problem) / "candidates.json"
    with reading(path):
        return replace(problem, candidates=read_record(list[CandidateRecord], read_json(path)))


def finished_runs(output_dir: Path) -> list[Path]:
    """The folders of the finished Runs, oldest first. A damaged one goes by its file's time."""
    created = {}
    for path in (output_dir / "runs").glob("*/run.json"):
        try:
            stored = json.loads(path.read_bytes())
            if stored["status"] == "finished":
                created[path.parent] = datetime.fromisoformat(stored["created"]).timestamp()
        except (OSError, ValueError, KeyError, TypeError):
            created[path.parent] = path.lstat().st_mtime
    return sorted(created, key=created.__getitem__)


def find_run(name: str | Path, output_dir: Path) -> Path:
    """A Run's folder, from that folder, its name, `latest`, or a run_name: the latest with it."""
    if name == "latest":
        if found := finished_runs(output_dir):
            return found[-1].absolute()
        raise StorageError(
            f"There is no finished run in {output_dir}. Run a sweep first, or set output_dir."
        )
    places = [Path(name).expanduser(), output_dir / "runs" / name]
    for folder in places:
        if (folder / "run.json").is_file():
            return folder.resolve()
    labelled = {_label(folder): folder for folder in finished_runs(output_dir)}
    if name and str(name) in labelled:
        return labelled[str(name)].absolute()
    if any(folder.is_dir() for folder in places):
        raise StorageError(f"{name} has no run.json: it is an unfinished run, or not a run at all.")
    names = [*filter(None, labelled), *(path.name for path in (output_dir / "runs").glob("*"))]
    hint = did_you_mean(str(name), names)
    raise StorageError(
        f"There is no run '{name}' in {output_dir}. Give its folder, its name or `latest`.{hint}"
    )


def _label(folder: Path) -> str | None:
    """Its run_name, if it has one and can be read."""
    with suppress(StorageError, KeyError, TypeError):
        return str(read_json(folder / "run.json")["run_name"] or "")
    return None
