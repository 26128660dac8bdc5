"""Bringing MLflow up to date with a Run. Whatever is there already is not written again."""

from pathlib import Path

from filelock import FileLock, Timeout

from runner._runs.frames import scores_frame, to_csv
from runner._runs.record import RunRecord
from runner._tracking import entries
from runner._tracking.connection import Connection, Entry
from runner._tracking.leaderboard import save_view
from runner._tracking.logged_model import log_model
from runner._tracking.receipt import write_receipt

_SUMMARY_FILES = (
    "report.html",
    "report.md",
    "summary.csv",
    "scores.csv",
    "config.yaml",
    "run.json",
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
        self._runs = connection.runs_of(self._sweep)

    def send(self, run: RunRecord, part: str) -> None:
        {"scores": self._scores, "models": self._models, "summary": self._summary}[part](run)

    def _is_missing(self, key: str) -> bool:
        info = self._runs.get(key)
        return info is None or (info.status == "RUNNING" and info.lifecycle_stage == "active")

    def _write(self, key: str, entry: Entry, files: dict[str, bytes]) -> None:
        self._runs[key] = self._connection.write(entry, files, self._runs.get(key))
        self._added += 1

    def _scores(self, run: RunRecord) -> None:
        keys = [entries.candidate_key(p, c) for p in run.problems for c in p.candidates]
        self._connection.tell(total=sum(map(self._is_missing, keys)))
        config = (run.path / "config.yaml").read_bytes()
        for problem in run.problems:
            by_candidate = scores_frame(run, [problem]).groupby("candidate")
            for candidate in problem.candidates:
                if self._is_missing(key := entries.candidate_key(problem, candidate)):
                    scores = to_csv(by_candidate.get_group(candidate.name)).encode()
                    entry = entries.candidate_entry(run, self._sweep, problem, candidate)
                    self._write(key, entry, {"config.yaml": config, "scores.csv": scores})
                    self._connection.tell(logged=True)

    def _models(self, run: RunRecord) -> None:
        for problem in run.problems:
            if problem.saved_model:
                candidate = problem.candidate(problem.saved_model)
                info = self._runs[entries.candidate_key(problem, candidate)]
                if info.lifecycle_stage == "active":
                    log_model(self._connection, run, problem, info)

    def _summary(self, run: RunRecord) -> None:
        if self._is_missing(entries.SUMMARY_KEY):
            paths = [*(run.path / name for name in _SUMMARY_FILES), *run.path.glob("charts/*")]
            files = {p.relative_to(run.path).as_posix(): p.read_bytes() for p in paths}
            self._write(entries.SUMMARY_KEY, entries.summary_entry(run, self._sweep), files)
        page = save_view(self._connection, run, self._sweep)
        write_receipt(run.path, self._connection.destination, page)
        self._lock.release()
        self._connection.tell(page=page, added=self._added)
