"""Bringing MLflow up to date with a Run. Whatever is there already is not written again."""

from pathlib import Path

from filelock import FileLock, Timeout

from runner._store.folder import run_json, to_json
from runner._store.frames import scores_frame, summary_frame, to_csv
from runner._store.record import RunRecord
from runner._store.shared import shared_view, without_folders
from runner._tracking import entries
from runner._tracking.bulk import write_like
from runner._tracking.connection import CREATED_TAG, Connection, Entry
from runner._tracking.leaderboard import save_views
from runner._tracking.logged_model import log_model
from runner._tracking.receipt import write_receipt

_SUMMARY_FILES = (
    "report.html",
    "report.md",
    "scores.csv",
    "importance.csv",
    "subgroups.csv",
    "ranks.csv",
    *("comparison.csv", "comparison.md", "comparison.tex"),
)


class SweepLog:
    """Takes the parts of one Run in order: scores, models, summary."""

    def __init__(self, connection: Connection, run: RunRecord) -> None:
        self._connection, self._sweep, self._added = connection, entries.sweep_key(run), 0
        # Identical sweeps started together would each find the runs missing.
        self._lock = FileLock(Path(connection.destination.output_dir, ".locks", self._sweep))
        while not self._lock.is_locked:
            try:
                self._lock.acquire(timeout=1)
            except Timeout:
                connection.check()
                connection.tell(waiting=True)
        found = connection.runs_of(self._sweep)
        self._runs = {key: logged.info for key, logged in found.items()}
        self._unread: dict[str, str] = {}  # the ids of the runs that were written together
        # The tags of runs that were there before, and may still be changed.
        self._earlier = {
            key: logged.data.tags
            for key, logged in found.items()
            if logged.info.lifecycle_stage == "active"
        }

    def send(self, run: RunRecord, part: str) -> None:
        """Send one part, as other people may see it."""
        senders = {"scores": self._scores, "models": self._models, "summary": self._summary}
        senders[part](shared_view(run))

    def _is_missing(self, key: str) -> bool:
        info = self._runs.get(key)
        return info is None or (info.status == "RUNNING" and info.lifecycle_stage == "active")

    def _write(self, key: str, entry: Entry, files: dict[str, bytes]) -> None:
        self._runs[key] = self._connection.write(entry, files, self._runs.get(key))
        self._added += 1

    def _scores(self, run: RunRecord) -> None:
        keys = [
            entries.candidate_key(problem, problem.candidates[rank - 1])
            for problem in run.problems
            for rank in entries.logged_ranks(problem)
        ]
        self._connection.tell(total=sum(map(self._is_missing, keys)))
        config = _shared_config(run)
        for problem in run.problems:
            by_candidate, missing = scores_frame(run, [problem]).groupby("candidate"), {}
            for rank in entries.logged_ranks(problem):
                candidate = problem.candidates[rank - 1]
                entry = entries.candidate_entry(run, self._sweep, problem, rank)
                if self._is_missing(key := entries.candidate_key(problem, candidate)):
                    scores = to_csv(by_candidate.get_group(candidate.name)).encode()
                    missing[key] = entry, {"config.yaml": config, "scores.csv": scores}
            self._write_all(missing)

    def _write_all(self, missing: dict[str, tuple[Entry, dict[str, bytes]]]) -> None:
        """Of one Problem. In our own store, the first serves as the pattern for the others."""
        database = self._connection.own_database
        while missing:
            first = next(iter(missing))
            self._write(first, *missing.pop(first))
            self._connection.tell(logged=1)
            if database and (new := [key for key in missing if key not in self._runs]):
                pattern = self._runs[first].run_id
                self._connection.check()
                ids = write_like(database, pattern, [missing[key] for key in new])
                for key, run_id in zip(new, ids, strict=False):
                    self._unread[key] = run_id
                    del missing[key]
                self._added, database = self._added + len(ids), None
                self._connection.tell(logged=len(ids))

    def _models(self, run: RunRecord) -> None:
        for problem in run.problems:
            if problem.saved_model:
                candidate = problem.candidate(problem.saved_model)
                key = entries.candidate_key(problem, candidate)
                info = (
                    self._runs.get(key) or self._connection.client.get_run(self._unread[key]).info
                )
                if info.lifecycle_stage == "active":
                    was_lacking = log_model(self._connection, run, problem, info)
                    self._added += was_lacking and key in self._earlier

    def _summary(self, run: RunRecord) -> None:
        key, entry = entries.SUMMARY_KEY, entries.summary_entry(run, self._sweep)
        if self._is_missing(key):
            self._write(key, entry, _summary_files(run))
        elif key in self._earlier and int(self._earlier[key].get(CREATED_TAG, 0)) < entry.start:
            # The scores are the same, but the saved model and so the report may not be.
            self._connection.upload(self._runs[key], _summary_files(run))
            # The description stays, since someone may have added to it.
            kept = {name: text for name, text in entry.tags.items() if name != entries.NOTE_TAG}
            self._connection.amend(self._runs[key], entry.metrics, kept)
        pages = save_views(self._connection, run, self._sweep)
        write_receipt(run.path, self._connection.destination, pages)
        self._lock.release()
        self._connection.tell(pages=pages, added=self._added)


def _summary_files(run: RunRecord) -> dict[str, bytes]:
    paths = [*(run.path / name for name in _SUMMARY_FILES), *run.path.glob("charts/*")]
    return {
        **{p.relative_to(run.path).as_posix(): p.read_bytes() for p in paths if p.exists()},
        "config.yaml": _shared_config(run),
        "summary.csv": to_csv(summary_frame(run)).encode(),
        "run.json": to_json(run_json(run)).encode(),
    }


def _shared_config(run: RunRecord) -> bytes:
    return without_folders((run.path / "config.yaml").read_text("utf-8")).encode()
